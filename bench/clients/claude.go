package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"codemode/bench/tokens"
	"codemode/e2e/clients"
)

// savedTo finds the file to which Claude Code moved a long result.
var savedTo = regexp.MustCompile(`saved to:? (/\S+\.(?:txt|json))`)

// useClaudeAlone loads exactly the tools that the task needs, in one turn, and calls them directly.
func (m *model) useClaudeAlone(preloaded bool) error {
	if named := strings.Count(m.Last().Content().Text, "\nmcp__"); named != m.size {
		return fmt.Errorf("the model is told of %d tools", named)
	}
	if !preloaded {
		var names []string
		for _, id := range m.task.Tools() {
			names = append(names, mcpName(id))
		}
		if _, err := m.call("ToolSearch", map[string]string{"query": "select:" + strings.Join(names, ",")}); err != nil {
			return err
		}
	}
	kept := map[string]string{}
	for _, calls := range m.task.Turns {
		for polls := 0; len(calls) > 0; polls++ {
			if polls == tokens.MostPolls {
				return fmt.Errorf("%s never answered with %q", calls[0].Call, calls[0].Until)
			}
			var err error
			if calls, err = m.directTurn(calls, kept); err != nil {
				return err
			}
		}
	}
	return nil
}

// directTurn returns the calls that must be repeated.
func (m *model) directTurn(calls []tokens.Call, kept map[string]string) (again []tokens.Call, err error) {
	sent := make([]clients.Call, len(calls))
	for i, call := range calls {
		if sent[i].Tool, err = m.Last().Tool(mcpName(call.Call)); err != nil {
			return nil, err
		}
		if sent[i].Input, err = tokens.FillArguments(call.Args, kept); err != nil {
			return nil, err
		}
	}
	results, err := m.Call(sent...)
	if err != nil {
		return nil, err
	}
	for i, call := range calls {
		text, err := whole(results[i])
		if err != nil {
			return nil, err
		}
		kept[call.As] = text
		m.seen.WriteString(text + "\n")
		if !strings.Contains(text, call.Until) {
			again = append(again, call)
		}
	}
	return again, nil
}

// whole reads a result that went to a file. The turns and tokens that this takes are not charged,
// since they depend on how cleverly a model reads it.
func whole(result string) (string, error) {
	path := savedTo.FindStringSubmatch(result)
	if path == nil {
		return result, nil
	}
	data, err := os.ReadFile(path[1])
	if text := gjson.GetBytes(data, "0.text"); text.Exists() {
		return text.Str, err
	}
	return string(data), err
}

// mcpName is what both clients call the tool with this id.
func mcpName(id string) string { return "mcp__" + strings.Replace(id, "/", "__", 1) }
