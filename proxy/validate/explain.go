package validate

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/tidwall/gjson"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	// maxProblems are named in a message.
	maxProblems = 5
	// maxExplained bounds how many are put into words at each level, of which those are the first by name.
	maxExplained = 50
)

func joinProblems(problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	slices.Sort(problems)
	problems = slices.Compact(problems)
	if len(problems) > maxProblems {
		rest := fmt.Sprintf("and %d more", len(problems)-maxProblems)
		if len(problems) >= maxWrongItems {
			rest = "and many more" // the check may have stopped early
		}
		problems = append(problems[:maxProblems], rest)
	}
	return errors.New(strings.Join(problems, "; "))
}

// explain words each fault in a tree of errors.
func (s *Schema) explain(e *jsonschema.ValidationError) (problems []string) {
	switch fault := e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			if len(problems) < maxExplained {
				problems = append(problems, s.explain(cause)...)
			}
		}
	case *kind.AnyOf, *kind.OneOf:
		return s.explainUnion(e)
	case *kind.Required:
		for _, name := range fault.Missing {
			problems = append(problems, missing(path(e.InstanceLocation, name)))
		}
	case *kind.AdditionalProperties:
		for _, name := range fault.Properties[:min(len(fault.Properties), maxExplained)] {
			problems = append(problems, unknownField(path(e.InstanceLocation, name)))
		}
	case *kind.Type:
		problems = append(problems, wrongType(path(e.InstanceLocation), fault.Got, fault.Want))
	default:
		text := demand(fault)
		if s.Redact != nil {
			text = s.Redact(text)
		}
		problems = append(problems, fmt.Sprintf("%s %.400s", path(e.InstanceLocation), text))
	}
	return problems
}

// explainUnion speaks of the branches that the value has the type for. A value that fits several
// branches of a oneOf has no causes and passes, since such schemas nearly always mean anyOf.
func (s *Schema) explainUnion(e *jsonschema.ValidationError) []string {
	var got string
	var wanted []string
	var branches, ofOtherKinds [][]string
	for _, cause := range e.Causes {
		leaf := cause
		for len(leaf.Causes) == 1 {
			leaf = leaf.Causes[0]
		}
		if fault, ok := leaf.ErrorKind.(*kind.Type); ok && len(leaf.InstanceLocation) == len(e.InstanceLocation) {
			got = fault.Got
			wanted = append(wanted, fault.Want...)
			continue
		}
		problems := s.explain(cause)
		if len(problems) == 0 {
			return nil
		}
		if isOfOtherKind(cause, len(e.InstanceLocation)) {
			ofOtherKinds = append(ofOtherKinds, problems)
		} else {
			branches = append(branches, problems)
		}
	}
	// The branch that the caller meant may have the most problems, so it is not chosen by their number alone.
	for _, group := range [][][]string{branches, ofOtherKinds} {
		slices.SortStableFunc(group, func(a, b []string) int { return len(a) - len(b) })
	}
	branches = append(branches, ofOtherKinds...)
	switch {
	case len(branches) == 1:
		return branches[0]
	case len(branches) > 1:
		return []string{fmt.Sprintf("%s fits none of its forms (%.300s; or %.300s)", path(e.InstanceLocation), joinProblems(branches[0]), joinProblems(branches[1]))}
	case len(wanted) > 0:
		return []string{wrongType(path(e.InstanceLocation), got, wanted)}
	}
	return nil
}

// isOfOtherKind reports whether a branch wants another value in a field such as "type" of the object at depth.
func isOfOtherKind(e *jsonschema.ValidationError, depth int) bool {
	switch e.ErrorKind.(type) {
	case *kind.Enum, *kind.Const:
		return len(e.InstanceLocation) == depth+1
	}
	return slices.ContainsFunc(e.Causes, func(cause *jsonschema.ValidationError) bool { return isOfOtherKind(cause, depth) })
}

func demand(fault jsonschema.ErrorKind) string {
	switch fault := fault.(type) {
	case *kind.Minimum:
		return outOfRange("at least", fault.Want, fault.Got)
	case *kind.Maximum:
		return outOfRange("at most", fault.Want, fault.Got)
	case *kind.ExclusiveMinimum:
		return outOfRange("more than", fault.Want, fault.Got)
	case *kind.ExclusiveMaximum:
		return outOfRange("less than", fault.Want, fault.Got)
	case *kind.Pattern:
		return fmt.Sprintf("must match /%s/, and %.60q does not", fault.Want, fault.Got)
	case *kind.FalseSchema:
		return "is not allowed"
	}
	return "is wrong: " + fault.LocalizedString(message.NewPrinter(language.English))
}

func outOfRange(relation string, limit, got *big.Rat) string {
	decimal := func(r *big.Rat) string {
		digits, _ := r.FloatPrec()
		return r.FloatString(digits)
	}
	return fmt.Sprintf("must be %s %s, not %s", relation, decimal(limit), decimal(got))
}

func unknownField(field string) string { return field + " is not a known field" }

func missing(field string) string { return field + " is required" }

func wrongType(field, got string, wanted []string) string {
	var names []string
	for _, name := range wanted {
		if !slices.Contains(names, withArticle(name)) {
			names = append(names, withArticle(name))
		}
	}
	problem := fmt.Sprintf("%s must be %s, not %s", field, strings.Join(names, " or "), withArticle(got))
	if slices.Contains(wanted, "string") && (got == "object" || got == "array") {
		problem += " (to pass on a tool's result exactly as it was sent, get it with server.tool.text(args); for a value of your own, use JSON.stringify)"
	}
	return problem
}

func withArticle(typeName string) string {
	switch typeName {
	case "null":
		return typeName
	case "object", "array", "integer":
		return "an " + typeName
	}
	return "a " + typeName
}

func typeName(first jsontext.Kind) string {
	switch first {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// path writes a location as a script would: items[0].name.
func path(location []string, more ...string) string {
	var text strings.Builder
	for i, step := range slices.Concat(location, more) {
		if _, err := strconv.Atoi(step); err == nil && i > 0 {
			text.WriteString("[" + step + "]")
		} else {
			fmt.Fprintf(&text, ".%.80s", step)
		}
	}
	if text.Len() == 0 {
		return "the argument"
	}
	return text.String()[1:]
}

// outline checks the top level alone, without decoding any value.
func outline(root *jsonschema.Schema, args []byte) (problems []string) {
	absent := slices.Clone(root.Required)
	for key, value := range gjson.ParseBytes(args).ForEach {
		absent = slices.DeleteFunc(absent, func(name string) bool { return name == key.Str })
		property := root.Properties[key.Str]
		if property == nil || property.Types == nil {
			continue
		}
		got, wanted := typeName(jsontext.Kind(value.Raw[0])), property.Types.ToStrings()
		if !slices.Contains(wanted, got) && (got != "number" || !slices.Contains(wanted, "integer")) {
			problems = append(problems, wrongType(path(nil, key.Str), got, wanted))
		}
	}
	for _, name := range absent {
		problems = append(problems, missing(path(nil, name)))
	}
	return problems
}
