package toolset

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/catalog"
	"codemode/catalog/texts"
)

// maxToolName leaves room, in the 64 characters that the common model APIs accept, for the longest
// prefix that a client adds.
const maxToolName = 64 - len("mcp__codemode__")

// PinnedName is the MCP name of one of the pinned tools: server_tool, with a hash of the id after
// it when that is too long or would be another's name too.
func PinnedName(id string, pinned []string) string {
	name := plainName(id)
	clashes := slices.ContainsFunc(pinned, func(other string) bool { return other != id && plainName(other) == name })
	if !clashes && len(name) <= maxToolName {
		return name
	}
	sum := sha256.Sum256([]byte(id))
	suffix := fmt.Sprintf("_%x", sum[:4])
	return name[:min(len(name), maxToolName-len(suffix))] + suffix
}

func plainName(id string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, id)
}

func pinnedTool(known *catalog.Catalog, tool *catalog.Tool, pinned []string) mcp.Tool {
	var rules string
	for _, rule := range known.Rules() {
		if catalog.MatchAny(rule.Tools, tool.ID()) {
			rules += "\n" + rule.Text
		}
	}
	// A client would cut the end, where the rules are.
	description := texts.Clip(tool.Description, max(maxText-len(rules)-len(texts.Ellipsis), maxText/2)) + rules
	// No output schema is declared, since an answer that was cut to its budget would break it.
	listed := newTool(PinnedName(tool.ID(), pinned), description, ObjectSchema(tool.InputSchema))
	listed.Annotations = mcp.ToolAnnotation{Title: tool.Title, ReadOnlyHint: new(tool.ReadOnly)}
	if tool.Destructive {
		listed.Annotations.DestructiveHint = new(true)
	}
	return listed
}

// ObjectSchema adds the type that some servers leave out. Clients refuse a whole list without it.
func ObjectSchema(schema json.RawMessage) json.RawMessage {
	var keywords map[string]json.RawMessage
	if json.Unmarshal(schema, &keywords) != nil || keywords == nil {
		return json.RawMessage(`{"type":"object"}`)
	}
	if string(keywords["type"]) == `"object"` {
		return schema
	}
	keywords["type"] = json.RawMessage(`"object"`)
	return json.RawMessage(compact(keywords))
}
