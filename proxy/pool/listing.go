package pool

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
	"codemode/proxy/openapi"
	"codemode/proxy/policy"
	"codemode/proxy/redact"
	"codemode/proxy/validate"
)

// Listing is a server's tools, without secrets. It never changes. Servers that say the same share
// one, with all that is derived from it.
type Listing struct {
	downstream.Listing
	All *ToolSet
	// unredacted holds, by tool, each input schema that had a secret. Calls are checked against it.
	// It is never stored, and need not be: a call takes the live list.
	unredacted map[string][]byte
	redactor   *redact.Redactor
	// schemas holds a func() *validate.Schema for each schemaKey that has been called.
	schemas sync.Map
}

type schemaKey struct {
	tool      *catalog.Tool
	keepTypes bool
}

// Schema returns what the arguments of one of the tools are checked against. It compiles it once.
// keepTypes is as in openapi.Loosen.
func (l *Listing) Schema(tool *catalog.Tool, keepTypes bool) *validate.Schema {
	compiled, _ := l.schemas.LoadOrStore(schemaKey{tool, keepTypes}, sync.OnceValue(func() *validate.Schema {
		original := *tool
		unredacted, hadSecret := l.unredacted[tool.Name]
		if hadSecret {
			original.InputSchema = unredacted
		}
		schema := validate.Compile(openapi.Loosen(&original, keepTypes))
		if hadSecret && schema != nil {
			schema.Redact = l.redactor.Text
		}
		return schema
	}))
	return compiled.(func() *validate.Schema)()
}

// ToolSet finds tools by name. Its maps are built on first use.
type ToolSet struct {
	Tools     []*catalog.Tool
	Spellings func() *catalog.Names
	byName    func() map[string]*catalog.Tool
}

// NewToolSet takes over tools.
func NewToolSet(tools []*catalog.Tool) *ToolSet {
	set := &ToolSet{Tools: tools}
	set.Spellings = sync.OnceValue(func() *catalog.Names { return catalog.NewNames(set.Names()) })
	set.byName = sync.OnceValue(func() map[string]*catalog.Tool {
		byName := make(map[string]*catalog.Tool, len(tools))
		for _, tool := range tools {
			byName[tool.Name] = tool
		}
		return byName
	})
	return set
}

// Tool returns the one with exactly this name, or nil.
func (s *ToolSet) Tool(name string) *catalog.Tool { return s.byName()[name] }

// Names returns a new list of the tools' names.
func (s *ToolSet) Names() []string {
	names := make([]string, len(s.Tools))
	for i, tool := range s.Tools {
		names[i] = tool.Name
	}
	return names
}

// listings finds a Listing by its JSON for as long as anyone uses it.
type listings struct {
	mu       sync.Mutex
	byDigest map[digest]weak.Pointer[Listing]
}

type digest = [sha256.Size]byte

// decode returns the Listing whose JSON the store has kept.
func (ls *listings) decode(encoded []byte) (*Listing, error) {
	key := sha256.Sum256(encoded)
	if known := ls.share(key, nil); known != nil {
		return known, nil
	}
	listing := new(Listing)
	if err := json.Unmarshal(encoded, &listing.Listing, downstream.Lenient()); err != nil {
		return nil, err
	}
	lookalikes := policy.Lookalikes(listing.Tools)
	for _, tool := range listing.Tools {
		tool.HasLookalike = lookalikes[tool.Name]
	}
	return ls.share(key, listing), nil
}

// adopt makes a server's answer a Listing, and returns its JSON too. Tools that did not change since
// previous keep their pointers, which spares the index its work on them.
func (ls *listings) adopt(server string, answer *downstream.Listing, previous *Listing, redactor *redact.Redactor) (*Listing, []byte, error) {
	l := &Listing{Listing: *answer, unredacted: map[string][]byte{}, redactor: redactor}
	for _, text := range []*string{&l.Version, &l.Description, &l.Instructions} {
		*text = redactor.Text(*text)
	}
	l.Flaws = nil
	for _, flaw := range answer.Flaws {
		l.Flaws = append(l.Flaws, redactor.Text(flaw))
	}
	l.SomeResources = nil
	for _, resource := range answer.SomeResources {
		resource.URI, resource.About = redactor.Text(resource.URI), redactor.Text(resource.About)
		l.SomeResources = append(l.SomeResources, resource)
	}
	l.Tools = make([]*catalog.Tool, len(answer.Tools))
	lookalikes := policy.Lookalikes(answer.Tools)
	for i, given := range answer.Tools {
		tool := redactTool(*given, redactor)
		tool.Server = server
		tool.HasLookalike = lookalikes[tool.Name]
		if !bytes.Equal(tool.InputSchema, given.InputSchema) {
			l.unredacted[tool.Name] = given.InputSchema
		}
		if previous != nil && reflect.DeepEqual(previous.All.Tool(tool.Name), tool) {
			tool = previous.All.Tool(tool.Name)
		}
		l.Tools[i] = tool
	}
	encoded, err := json.Marshal(&l.Listing, downstream.Lenient())
	if err != nil {
		return nil, nil, fmt.Errorf("the list of tools is not valid JSON: %w", err)
	}
	content := encoded
	if len(l.unredacted) > 0 {
		// Lists that differ only in their secrets accept different calls.
		content = []byte(policy.Hash(encoded, l.unredacted))
	}
	return ls.share(sha256.Sum256(content), l), encoded, nil
}

func redactTool(tool catalog.Tool, redactor *redact.Redactor) *catalog.Tool {
	tool.Title = redactor.Text(tool.Title)
	tool.Description = redactor.Text(tool.Description)
	tool.InputSchema = redactor.JSON(tool.InputSchema)
	tool.OutputSchema = redactor.JSON(tool.OutputSchema)
	return &tool
}

// share returns the Listing that has this digest. If there is none, that is now fresh, which may be nil.
func (ls *listings) share(key digest, fresh *Listing) *Listing {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if known := ls.byDigest[key].Value(); known != nil || fresh == nil {
		return known
	}
	if ls.byDigest == nil {
		ls.byDigest = map[digest]weak.Pointer[Listing]{}
	}
	fresh.All = NewToolSet(fresh.Tools)
	ls.byDigest[key] = weak.Make(fresh)
	runtime.AddCleanup(fresh, ls.forget, key)
	return fresh
}

func (ls *listings) forget(key digest) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.byDigest[key].Value() == nil {
		delete(ls.byDigest, key)
	}
}
