package tokens

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"codemode/runtime"
)

// references lists the results that the arguments use.
func references(args map[string]any) (names []string) {
	substitute(args, func(reference string) any {
		name, _, _ := strings.Cut(reference, ".")
		names = append(names, name)
		return ""
	})
	return names
}

// FillArguments returns the arguments as the model would write them, having read the results.
func FillArguments(args map[string]any, results map[string]string) (string, error) {
	var problems error
	filled := substitute(args, func(reference string) any {
		name, path, _ := strings.Cut(reference, ".")
		if path == "" {
			return results[name]
		}
		field := gjson.Get(results[name], path)
		if !field.Exists() {
			problems = errors.Join(problems, fmt.Errorf("the result kept as %s has no %s", name, path))
		}
		if field.Type == gjson.String {
			return field.Str
		}
		return json.RawMessage(field.Raw)
	})
	if problems != nil {
		return "", problems
	}
	return runtime.CompactJSON(filled)
}

// substitute copies a value with each {{reference}} replaced. One that is a whole string keeps its type.
func substitute(value any, resolve func(reference string) any) any {
	switch value := value.(type) {
	case map[string]any:
		copied := map[string]any{}
		for key, item := range value {
			copied[key] = substitute(item, resolve)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = substitute(item, resolve)
		}
		return copied
	case string:
		var text strings.Builder
		for {
			before, rest, opened := strings.Cut(value, "{{")
			reference, after, closed := strings.Cut(rest, "}}")
			if !opened || !closed {
				return text.String() + value
			}
			if text.Len() == 0 && before == "" && after == "" {
				return resolve(reference)
			}
			fmt.Fprintf(&text, "%s%s", before, resolve(reference))
			value = after
		}
	}
	return value
}
