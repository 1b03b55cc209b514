package toolset

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/catalog"
)

// maxText is the length at which Claude Code cuts a tool's description.
const maxText = 4096

// MaxAnswer is the longest answer that Claude Code is asked to pass on, in characters. Without
// being asked, it moves one of over 50,000 to a file, whatever limits.output allows.
const MaxAnswer = 200_000

// page is a draft of what is always on, with the room that it has.
type page struct {
	instructions, servers, skills string
	signatures                    []signature
	// tools is the size of the catalog.
	tools  int
	tokens int
	count  func(string) int
}

// descriptions puts the signatures after execute's manual, and those that would be cut there after
// the directory.
func (p page) descriptions() (search, execute string) {
	title := someToolsTitle
	if len(p.signatures) == p.tools {
		title = allToolsTitle
	}
	var first, more []string
	length := len(executeManual) + 1 + len(title)
	for _, s := range p.signatures {
		length += 1 + len(s.text)
		if length <= maxText {
			first = append(first, s.text)
		} else {
			more = append(more, s.text)
		}
	}
	return lines(searchManual, p.servers, p.skills, titled(moreToolsTitle, more)), lines(executeManual, titled(title, first))
}

func (p page) listing() Listing {
	searchText, executeText := p.descriptions()
	search := newTool(Search, searchText, json.RawMessage(searchSchema))
	search.Annotations = mcp.ToolAnnotation{ReadOnlyHint: new(true), OpenWorldHint: new(false)}
	return Listing{p.instructions, []mcp.Tool{search, newTool(Execute, executeText, json.RawMessage(executeSchema))}, p.signatures}
}

// newTool makes a tool that Claude Code offers at once, with no turn spent on loading it.
func newTool(name, description string, schema json.RawMessage) mcp.Tool {
	tool := mcp.NewToolWithRawSchema(name, description, schema)
	tool.Meta = &mcp.Meta{AdditionalFields: map[string]any{"anthropic/alwaysLoad": true, "anthropic/maxResultSizeChars": MaxAnswer}}
	return tool
}

func (p page) fits() bool {
	search, _ := p.descriptions()
	return len(search) <= maxText && p.count(p.listing().Text()) <= p.tokens
}

// room is what can still be added.
func (p page) room() size {
	// The titles are not there yet, and the end of execute's description may be too short for a line.
	titles := lines(allToolsTitle, moreToolsTitle)
	search, execute := p.descriptions()
	return size{
		tokens: p.tokens - p.count(p.listing().Text()) - p.cost(titles),
		bytes:  2*maxText - len(search) - len(execute) - len(titles) - longestSignature,
	}
}

// cost is the tokens that a line adds. It reaches the model in a JSON string, where escapes cost more.
func (p page) cost(line string) int {
	if line == "" {
		return 0
	}
	// Tokens part inside the \n between two lines, so each line is counted with its halves.
	quoted := compact(line)
	return p.count("n" + quoted[1:len(quoted)-1] + `\`)
}

// serverDirectory returns the fullest list of the servers that fits on the page.
func (p page) serverDirectory(known *catalog.Catalog) string {
	shown := map[string][]string{}
	for _, s := range p.signatures {
		shown[s.server] = append(shown[s.server], s.tool)
	}
	return known.ServerDirectory(shown, func(text string) bool {
		p.servers = text
		return p.fits()
	})
}

// size is the measure of a text against both limits.
type size struct{ tokens, bytes int }

func titled(title string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return title + "\n" + strings.Join(items, "\n")
}

// lines joins the parts that are not empty.
func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}
