package scripts

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"codemode/catalog"
)

var (
	// leadingComment may follow a shebang, line comments and plain block comments, such as a licence.
	leadingComment = regexp.MustCompile(`^(?:\s|#!.*\n|//.*\n|/\*[^*](?s:.*?)\*/)*?/\*\*((?s:.*?))\*/`)
	margin         = regexp.MustCompile(`(?m)^[ \t]*\*? ?`)
	tagStart       = regexp.MustCompile(`(?m)^[ \t]*@|[ \t]@(?:param|returns?|readOnly|destructive)\b`)
	// parameterName is "name", "[name]" or "[name=default]", and then the description.
	parameterName = regexp.MustCompile(`^\s*(?:\[\s*([\p{L}\p{N}_$.]+)\s*(?:=((?:[^\[\]]|\[[^\]]*\])*))?\]|([\p{L}\p{N}_$.]+))(?:\s+(?:-\s+)?((?s:.*)))?$`)
)

// describe reads a script's description and signature from its leading comment.
func describe(source string) (tool catalog.Tool, err error) {
	found := leadingComment.FindStringSubmatchIndex(source)
	if found == nil {
		return tool, errors.New("it needs a comment at its top, between /** and */, that says what it does and has a @param line for each argument")
	}
	comment := margin.ReplaceAllString(source[found[2]:found[3]], "")
	starts := tagStart.FindAllStringIndex(comment, -1)
	starts = append(starts, []int{len(comment)})
	tool.Description = strings.TrimSpace(comment[:starts[0][0]])
	arguments := newObject()
	for i, start := range starts[:len(starts)-1] {
		if err := readTag(&tool, arguments, strings.TrimSpace(comment[start[0]:starts[i+1][0]])); err != nil {
			line := 1 + strings.Count(source[:found[2]], "\n") + strings.Count(comment[:start[1]], "\n")
			return tool, fmt.Errorf("line %d: %w", line, err)
		}
	}
	if tool.Description == "" {
		return tool, errors.New("its comment does not say what it does; begin it with a sentence that an agent would search for")
	}
	code := source[found[1]:]
	arguments = unwrapped(arguments, code)
	if first := firstParameter.FindStringSubmatch(comments.ReplaceAllString(code, "")); first != nil && arguments.member(first[1]) != nil {
		return tool, fmt.Errorf("its function gets all the arguments as one object, so write its parameters in braces, as ({%s})", first[1])
	}
	tool.InputSchema = arguments.encode()
	return tool, nil
}

// firstParameter finds that of the function which a call runs, unless it is in braces.
var firstParameter = regexp.MustCompile(`(?:(?:^|\bexport\s+default|\bmodule\.exports\s*=)\s*(?:async\s*)?\(` +
	`|(?:\bexport\s+default|\bmodule\.exports\s*=)\s*(?:async\s+)?function\s*[\w$]*\s*\(` +
	`|\bexport\s+default\s+(?:async\s+)?)\s*([\p{L}\p{N}_$]+)\s*[,):=?]`)

var tagName = regexp.MustCompile(`^@(\w*)\s*`)

// readTag ignores the tags that say nothing about a tool, such as @author.
func readTag(tool *catalog.Tool, arguments *schema, text string) error {
	name := tagName.FindStringSubmatch(text)
	rest := text[len(name[0]):]
	switch strings.ToLower(name[1]) {
	case "param", "arg", "argument":
		return addParameter(arguments, rest)
	case "return", "returns":
		// A result's type only informs, so one that cannot be read is left out.
		if result, _, err := parseType(rest); err == nil && result.Type != "" {
			tool.OutputSchema = result.encode()
		}
	case "readonly":
		tool.ReadOnly = true
	case "destructive":
		tool.Destructive = true
	case "description":
		tool.Description = strings.TrimSpace(tool.Description + "\n" + rest)
	case "deprecated":
		tool.Description = strings.TrimSpace("Deprecated. " + tool.Description + " " + rest)
	}
	return nil
}

func addParameter(arguments *schema, text string) error {
	value, rest, err := parseType(text)
	if err != nil {
		return err
	}
	parts := parameterName.FindStringSubmatch(rest)
	if parts == nil {
		return errors.New("write an argument as @param {string} name, or as @param {string} [name] if it is optional")
	}
	optionalName, fallback, requiredName := parts[1], strings.TrimSpace(parts[2]), parts[3]
	value.Description = strings.Join(strings.Fields(parts[4]), " ")
	if fallback != "" {
		value.Description = strings.TrimSpace(value.Description + " Default: " + fallback)
	}
	path := strings.Split(optionalName+requiredName, ".")
	parent := arguments
	for _, name := range path[:len(path)-1] {
		if parent.member(name) == nil {
			parent.add(name, newObject(), true)
		}
		parent = parent.member(name)
	}
	name := path[len(path)-1]
	if parent.member(name) != nil {
		return fmt.Errorf("the argument %s is declared twice", name)
	}
	parent.add(name, value, requiredName != "" && !value.optional)
	return nil
}

// unwrapped reads JSDoc's way of describing one object of arguments, "@param {object} options" and
// then "@param {string} options.name". Code that takes "options" out of its arguments means it literally.
func unwrapped(arguments *schema, code string) *schema {
	if len(arguments.Properties) != 1 || len(arguments.Properties[0].Properties) == 0 {
		return arguments
	}
	only := arguments.Properties[0]
	name := regexp.QuoteMeta(only.name)
	if regexp.MustCompile(`\bargs\.` + name + `\b|export\s+default[^(]*\(\s*\{[^}]*\b` + name + `\b`).MatchString(code) {
		return arguments
	}
	return only.schema
}
