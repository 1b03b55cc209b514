package scripts

import (
	"fmt"
	"regexp"
	"strings"

	"codemode/catalog"
	"codemode/catalog/texts"
)

var (
	comments = regexp.MustCompile(`(?m)/\*(?s:.*?)\*/|(?:^|\s)//.*`)
	// toolCall is server.tool(…) or codemode.call("server/tool"), with the word that comes before it.
	toolCall = regexp.MustCompile(`(await\s+|return\s+|[^.\w$]|^)([A-Za-z_$][\w$]*)\.([\w$]+)(?:\.(?:text|raw|unchecked))?\((?:\s*["']([^"'/]+)/([^"']+)["'])?`)
)

// MissingTools says which of the tools that a script plainly calls are not in a catalog.
func MissingTools(source string, known *catalog.Catalog) (problems []string) {
	code := comments.ReplaceAllStringFunc(source, func(comment string) string { return strings.Repeat("\n", strings.Count(comment, "\n")) })
	variables := map[string]bool{}
	isDeclared := func(name string) bool { // Each name costs a pass over the script.
		if _, seen := variables[name]; !seen {
			variables[name] = isVariable(code, name)
		}
		return variables[name]
	}
	for number, line := range strings.Split(code, "\n") {
		for _, call := range toolCall.FindAllStringSubmatch(line, -1) {
			global, tool := call[2], call[3]
			byID := global == "codemode" && tool == "call" && call[4] != ""
			if byID {
				global, tool = call[4], call[5]
			}
			server, awaited := known.Server(global), len(call[1]) > 1
			switch {
			case !byID && (catalog.Reserved(global) || global == "args" || isDeclared(global)):
			case server == nil && (byID || awaited && global == strings.ToLower(global)):
				problems = append(problems, fmt.Sprintf("line %d: calls %s.%s, and there is no such server, or it is off", number+1, global, tool))
			case server != nil && server.Unavailable == "" && known.Tool(server.Name, tool) == nil:
				problem := fmt.Sprintf("line %d: calls %s.%s, which is gone or switched off", number+1, global, tool)
				if nearest := texts.Nearest(tool, server.ToolNames()); len(nearest) > 0 {
					problem += "; did you mean " + nearest[0] + "?"
				}
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

// isVariable reports whether a name stands anywhere with no dot after it, as a declared one must.
func isVariable(code, name string) bool {
	return regexp.MustCompile(`(?:^|[^.\w$"'/])` + regexp.QuoteMeta(name) + `(?:[^.\w$/\[]|$)`).MatchString(code)
}
