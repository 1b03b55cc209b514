// Package toolset builds what an agent is shown before its first message: the instructions, search,
// execute and the pinned tools. These texts are the whole manual that a model gets.
package toolset

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/catalog"
	"codemode/proxy"
	"codemode/runtime"
)

// What may be always on, in o200k_base tokens. Pinned tools come on top.
const (
	DefaultTokens = 1500
	// LeastTokens holds the manual and a few names.
	LeastTokens = 700
	// SkillTokens are added for a caller who has skills.
	SkillTokens = 500
)

// DirectoryWait is how long a client's tools/list waits for servers that are still starting.
const DirectoryWait = 2 * time.Second

// Options say what a conversation is shown.
type Options struct {
	// Tokens bounds what is always on, without skills. Zero means DefaultTokens.
	Tokens int
	// Used lists the ids of the caller's tools, the most used first.
	Used []string
	// Count counts tokens.
	Count func(string) int
}

// Conversation holds the signatures that one conversation is shown. They stay as they are, since a
// change costs the client its prompt cache. It is safe for concurrent use.
type Conversation struct {
	options Options

	mu           sync.Mutex
	instructions string
	chosen       []signature
	// considered holds the servers whose tools were known when signatures were chosen.
	considered map[string]bool
}

// NewConversation does no work: the signatures are chosen with the first list of tools.
func NewConversation(options Options) *Conversation {
	options.Tokens = cmp.Or(options.Tokens, DefaultTokens)
	return &Conversation{options: options, considered: map[string]bool{}}
}

// Listing is what a client is given.
type Listing struct {
	Instructions string
	Tools        []mcp.Tool
	signatures   []signature
}

// Signatures yields the id and the line of each tool that the descriptions show.
func (l Listing) Signatures(yield func(id, line string) bool) {
	for _, s := range l.signatures {
		if !yield(s.server+"/"+s.tool, s.text) {
			return
		}
	}
}

// List waits for the servers of pinned tools, and until wait has passed for the others.
func (c *Conversation) List(ctx context.Context, view *proxy.View, wait time.Duration) Listing {
	start := time.Now()
	pinned := view.Pinned(ctx)
	known := view.Catalog(ctx, max(0, wait-time.Since(start)))
	ids := view.PinnedIDs()
	listing := c.Own(known, ids)
	for _, tool := range pinned {
		listing.Tools = append(listing.Tools, pinnedTool(known, tool, ids))
	}
	return listing
}

// Own lists search and execute, with no signature for the pinned ids. Room goes first to the skills'
// own share and the servers' names, then to signatures, then to saying more about servers and skills.
func (c *Conversation) Own(known *catalog.Catalog, pinned []string) Listing {
	p := page{instructions: c.givenInstructions(known), tokens: c.options.Tokens, count: c.options.Count, tools: len(known.Tools())}
	p.skills = known.SkillDirectory(func(text string) bool { return len(text) <= maxText/2 && p.cost(text) <= SkillTokens })
	p.tokens += p.cost(p.skills)
	p.signatures = c.signatures(known, p, pinned)
	p.servers = p.serverDirectory(known)
	if len(known.Skills()) > 0 {
		p.tokens = c.options.Tokens + SkillTokens
		p.skills = known.SkillDirectory(func(text string) bool {
			p.skills = text
			return p.fits()
		})
	}
	return p.listing()
}

// Text is what a client puts into the model's context, as compact JSON.
func (l Listing) Text() string {
	definitions := make([]*catalog.Tool, len(l.Tools))
	for i, tool := range l.Tools {
		definitions[i] = &catalog.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.RawInputSchema}
	}
	return "[" + compact(l.Instructions) + "," + runtime.FlatList(definitions) + "]"
}

// compact encodes strings and valid JSON, which cannot fail.
func compact(value any) string {
	text, _ := runtime.CompactJSON(value)
	return text
}

func splitID(id string) (server, tool string) {
	server, tool, _ = strings.Cut(id, "/")
	return server, tool
}
