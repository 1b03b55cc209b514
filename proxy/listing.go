package proxy

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"weak"

	"github.com/go-json-experiment/json"

	"codemode/catalog"
	"codemode/proxy/downstream"
	"codemode/proxy/validate"
)

// listing is a server's tools. Sources whose servers say the same share one, with all that is
// derived from it.
type listing struct {
	downstream.Listing
	all *toolSet
	// unredacted holds, by tool, each input schema that had a secret. Calls are checked against it.
	// It is never stored, and need not be: a call takes the live list.
	unredacted map[string][]byte
	// schemas holds a func() *validate.Schema for each *catalog.Tool that has been called.
	schemas sync.Map
}

func newListing(listed downstream.Listing) *listing {
	return &listing{Listing: listed, all: newToolSet(listed.Tools)}
}

func (l *listing) schema(tool *catalog.Tool, redact func(string) string) *validate.Schema {
	compiled, _ := l.schemas.LoadOrStore(tool, sync.OnceValue(func() *validate.Schema {
		original, ok := l.unredacted[tool.Name]
		if !ok {
			return validate.Compile(tool.InputSchema)
		}
		schema := validate.Compile(original)
		if schema != nil {
			schema.Redact = redact
		}
		return schema
	}))
	return compiled.(func() *validate.Schema)()
}

// toolSet finds tools by any spelling. Its maps are built on first use.
type toolSet struct {
	tools  []*catalog.Tool
	byName func() map[string]*catalog.Tool
	names  func() *catalog.Names
}

func newToolSet(tools []*catalog.Tool) *toolSet {
	return &toolSet{
		tools: tools,
		names: sync.OnceValue(func() *catalog.Names { return catalog.NewNames(toolNames(tools)) }),
		byName: sync.OnceValue(func() map[string]*catalog.Tool {
			byName := make(map[string]*catalog.Tool, len(tools))
			for _, tool := range tools {
				byName[tool.Name] = tool
			}
			return byName
		}),
	}
}

func toolNames(tools []*catalog.Tool) []string {
	names := make([]string, len(tools))
	for i, tool := range tools {
		names[i] = tool.Name
	}
	return names
}

// listingPool finds a listing by its JSON for as long as anyone uses it.
type listingPool struct {
	mu       sync.Mutex
	listings map[[sha256.Size]byte]weak.Pointer[listing]
}

// share returns the listing that has this JSON, and calls build only when there is none.
func (p *listingPool) share(encoded []byte, build func() (*listing, error)) (*listing, error) {
	digest := sha256.Sum256(encoded)
	p.mu.Lock()
	found := p.listings[digest].Value()
	p.mu.Unlock()
	if found != nil {
		return found, nil
	}
	built, err := build()
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if found := p.listings[digest].Value(); found != nil {
		return found, nil
	}
	if p.listings == nil {
		p.listings = map[[sha256.Size]byte]weak.Pointer[listing]{}
	}
	p.listings[digest] = weak.Make(built)
	runtime.AddCleanup(built, p.forget, digest)
	return built, nil
}

func (p *listingPool) forget(digest [sha256.Size]byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.listings[digest].Value() == nil {
		delete(p.listings, digest)
	}
}

// adopt makes a server's answer ours, and returns its JSON too. Tools that did not change keep their
// pointers, which spares the index its work on them.
func (h *Hub) adopt(server string, answer *downstream.Listing, previous *listing) (*listing, []byte, error) {
	listed := *answer
	listed.Version, listed.Description, listed.Instructions = h.Redact(listed.Version), h.Redact(listed.Description), h.Redact(listed.Instructions)
	listed.Flaws, listed.Tools = nil, make([]*catalog.Tool, len(answer.Tools))
	for _, flaw := range answer.Flaws {
		listed.Flaws = append(listed.Flaws, h.Redact(flaw))
	}
	unredacted := map[string][]byte{}
	for i, given := range answer.Tools {
		tool := *given
		tool.Server, tool.Title, tool.Description = server, h.Redact(tool.Title), h.Redact(tool.Description)
		tool.InputSchema, tool.OutputSchema = h.redactor.JSON(tool.InputSchema), h.redactor.JSON(tool.OutputSchema)
		if !bytes.Equal(tool.InputSchema, given.InputSchema) {
			unredacted[tool.Name] = given.InputSchema
		}
		listed.Tools[i] = &tool
		if previous != nil && reflect.DeepEqual(previous.all.byName()[tool.Name], &tool) {
			listed.Tools[i] = previous.all.byName()[tool.Name]
		}
	}
	encoded, err := json.Marshal(&listed, downstream.Lenient())
	if err != nil {
		return nil, nil, fmt.Errorf("the list of tools is not valid JSON: %w", err)
	}
	content := encoded
	if len(unredacted) > 0 {
		// Lists that differ only in their secrets accept different calls.
		content = []byte(hashOf(encoded, unredacted))
	}
	shared, err := h.listings.share(content, func() (*listing, error) {
		built := newListing(listed)
		built.unredacted = unredacted
		return built, nil
	})
	return shared, encoded, err
}

// standIn returns the listing of the source's probe, or nil.
func (s *source) standIn() *listing {
	if s.probe == nil {
		return nil
	}
	return s.probe.latest()
}

func (s *source) latest() *listing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listing
}
