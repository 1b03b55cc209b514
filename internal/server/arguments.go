package server

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

// arguments are those of search or execute: strings, and limit.
type arguments struct {
	text  map[string]string
	limit int
}

// readArguments takes null and "" as absent, since some models fill in every field.
func readArguments(call mcp.CallToolRequest, names ...string) (arguments, error) {
	args := arguments{text: map[string]string{}}
	for name, value := range call.GetArguments() {
		if value == nil || value == "" {
			continue
		}
		if !slices.Contains(names, name) {
			return args, fmt.Errorf("%s has no argument %.40q; it takes %s", call.Params.Name, name, strings.Join(names, ", "))
		}
		if name == "limit" {
			args.limit = call.GetInt(name, -1)
			if args.limit < 0 {
				return args, fmt.Errorf("limit is %.40s; give a number of tools, such as 10", fmt.Sprint(value))
			}
			continue
		}
		text, ok := value.(string)
		if !ok {
			return args, fmt.Errorf("%s must be a string, not %.40s", name, fmt.Sprint(value))
		}
		args.text[name] = text
	}
	return args, nil
}
