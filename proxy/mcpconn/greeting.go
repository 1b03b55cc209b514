package mcpconn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

// greeting is what a server says of itself in the handshake.
type greeting struct {
	version, description, instructions string

	hasTools, hasResources bool
	// announces says that the server tells of changes to its tools.
	announces bool
	// takesTasks says that a tool call may be a task of 2025-11-25.
	takesTasks bool
}

// parseGreeting reads the result of initialize or server/discover. It takes a member of the wrong
// type for an empty one: PHP, for one, writes {} as [].
func parseGreeting(result gjson.Result) greeting {
	info := result.Get("serverInfo")
	if !info.IsObject() {
		info = result.Get("_meta." + gjson.Escape(mcp.MetaKeyServerInfo))
	}
	offers := func(capability string) bool {
		value := result.Get("capabilities." + capability)
		return value.Type != gjson.Null && value.Type != gjson.False
	}
	return greeting{
		version:      text(info.Get("version")),
		description:  cmp.Or(text(info.Get("description")), text(info.Get("title"))),
		instructions: text(result.Get("instructions")),
		hasTools:     offers("tools"),
		hasResources: offers("resources"),
		announces:    offers("tools.listChanged"),
		takesTasks:   offers("tasks.requests.tools.call"),
	}
}

// revisionsOnly cuts a handshake's result down to what mcp-go's client needs, since that fails on
// any member of the wrong type.
func revisionsOnly(method string, result gjson.Result) []byte {
	if method == string(mcp.MethodServerDiscover) {
		return fmt.Appendf(nil, `{"capabilities":{},"supportedVersions":%s}`, cmp.Or(result.Get("supportedVersions").Raw, "null"))
	}
	return fmt.Appendf(nil, `{"protocolVersion":%s}`, quote(knownRevision(result.Get("protocolVersion").String())))
}

// knownRevision takes a draft or a date between revisions for the revision before it, and anything
// earlier for the first. It returns a later revision as it is.
func knownRevision(named string) string {
	if named >= mcp.ProtocolVersion20260728 && strings.HasPrefix(named, "20") {
		return named
	}
	for _, known := range mcp.LegacyProtocolVersions() { // newest first
		if known <= named {
			return known
		}
	}
	return mcp.ProtocolVersion20241105
}

// olderRevision returns the revision to offer to a server that refused the one offered: the newest
// that the refusal names, or else the next. It returns "" if the refusal is not about that.
func olderRevision(offered string, refused error) string {
	older := slices.DeleteFunc(mcp.LegacyProtocolVersions(), func(known string) bool { return known >= offered })
	words := strings.ToLower(refused.Error())
	if at := slices.IndexFunc(older, func(known string) bool { return strings.Contains(words, known) }); at >= 0 {
		return older[at]
	}
	if len(older) > 0 && (strings.Contains(words, "version") || strings.Contains(words, offered)) {
		return older[0]
	}
	return ""
}
