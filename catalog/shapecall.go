package catalog

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"codemode/catalog/texts"
)

// LearnFromCall is Learn for a call's result, of which it keeps only what may hold for the next call.
// It also counts the result.
func LearnFromCall(old *Shape, tool *Tool, args, result []byte) (shape *Shape, changed bool) {
	if isFailure(result) || passesContentOn(tool, args) {
		return old, false
	}
	observed := observe(result)
	if observed == nil {
		return old, false
	}
	if query := queryIn(args); query != "" {
		observed = envelopeOf(observed, query)
	}
	shape, changed = widen(old, observed)
	if shape.Seen >= shapeSure {
		return shape, changed
	}
	counted := *shape
	counted.Seen++
	return &counted, true
}

// isFailure recognises the body of an error that the tool returned as a success.
func isFailure(result []byte) bool {
	const longest = 4 << 10
	if len(result) > longest {
		return false
	}
	var failed, explained, identified bool
	for key, value := range gjson.ParseBytes(result).ForEach {
		switch texts.Fold(key.Str) {
		case "error", "errors", "errormessage", "errormessages", "exception":
			failed = failed || value.Str != "" || value.Type == gjson.True || value.IsObject() && len(value.Map()) > 0 || value.Get("0").Exists()
		case "ok", "success":
			failed = failed || value.Type == gjson.False
		case "status", "statuscode", "code", "httpstatus":
			failed = failed || value.Int() >= 400 && value.Int() < 600 || strings.EqualFold(value.Str, "error")
		case "message", "detail", "msg":
			explained = notFound().MatchString(value.Str)
		case "id":
			identified = true // a record, such as a job's, that tells of a failure
		}
	}
	return (failed || explained) && !identified
}

var (
	notFound = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(40\d )?(\w+ )?(not found|unauthorized|forbidden|bad credentials)\.?$`)
	})
	queryLanguage = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^\s*(select\s|(with|show|describe|explain|pragma|insert|update|delete|match)[\s(]|(query|mutation)\b[^{]*\{|\{\s*\w|--)`)
	})
)

// passesContentOn reports whether the caller chooses the whole result, as with a file, a page or code.
func passesContentOn(tool *Tool, args []byte) bool {
	words := texts.Words(tool.Name)
	has := func(list string) bool {
		return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(words, word) })
	}
	var choosers string
	switch {
	case tool.Operation != nil || has("info metadata list search create write"):
		return false
	case has("eval evaluate"):
		return true
	case has("read cat fetch download request curl http api") || has("get") && has("file url"):
		choosers = "url uri path file filepath filename endpoint"
	case has("run exec execute"):
		choosers = "code script expression function"
	default:
		return false
	}
	for key := range gjson.ParseBytes(args).ForEach {
		if slices.Contains(strings.Fields(choosers), texts.Fold(key.Str)) {
			return true
		}
	}
	return false
}

// queryIn returns the argument that chooses the result's columns, in SQL, GraphQL or the like.
func queryIn(args []byte) string {
	for key, value := range gjson.ParseBytes(args).ForEach {
		switch texts.Fold(key.Str) {
		case "sql", "sqlquery", "statement", "soql", "cypher", "graphql", "pipeline", "table", "tablename", "collection":
			return value.String()
		case "query", "q":
			if queryLanguage().MatchString(value.Str) {
				return value.Str
			}
		}
	}
	return ""
}

// envelopeOf forgets the keys of a query's rows. It keeps the object round them, as in {rows, rowCount}.
func envelopeOf(s *Shape, query string) *Shape {
	holdsRows := func(f Field) bool { return f.Shape.Kinds&(kindArray|kindObject) != 0 }
	asked := func(f Field) bool { return slices.Contains(strings.FieldsFunc(query, isNoNamePart), f.Name) }
	if !slices.ContainsFunc(s.Fields, holdsRows) || slices.ContainsFunc(s.Fields, asked) {
		return withoutKeys(s)
	}
	envelope := &Shape{Kinds: s.Kinds}
	for _, field := range s.Fields {
		envelope.Fields = append(envelope.Fields, Field{Name: field.Name, Shape: withoutKeys(field.Shape)})
	}
	return envelope
}

func isNoNamePart(r rune) bool { return strings.ContainsRune(" \t\r\n,.(){}\"`;", r) }

func withoutKeys(s *Shape) *Shape {
	bare := &Shape{Kinds: s.Kinds}
	if s.Items != nil && s.Items.Kinds&(kindArray|kindObject) != 0 {
		bare.Items = withoutKeys(s.Items)
	}
	if s.Kinds&kindObject != 0 {
		bare.Values = &Shape{}
	}
	return bare
}

// provenance says how far a shape can be trusted.
func (s *Shape) provenance() string {
	switch s.Seen {
	case 1:
		return "Result type observed in one call only, not declared; others may differ."
	case 2:
		return "Result type observed in two calls only, not declared."
	}
	return "Result type observed in earlier calls, not declared."
}
