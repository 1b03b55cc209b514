package catalog

import (
	"sync"

	"codemode/catalog/internal/rank"
	"codemode/catalog/internal/typescript"
	"codemode/catalog/meaning"
	"codemode/catalog/texts"
)

// Source is what one caller may see. Nothing in it may be changed after New.
type Source struct {
	Servers []*Server
	Skills  []*Skill
	Rules   []Rule
	// Observed returns the learnt shape of a tool's results, or nil. It is asked each time a
	// signature is shown, so a new shape needs no new catalog. It may be nil.
	Observed func(toolID string) *Shape
	// Index lets catalogs share the work of indexing: pass the same one to every catalog of a
	// process, of whatever tenant. With nil, the catalog indexes all its tools itself.
	Index *Index
	// Viewer names the line of catalogs that this one continues, such as a tenant's. Index keeps
	// each viewer's last index, and searches use it while a large change is being indexed.
	Viewer string
}

// Catalog answers questions about one Source. It is safe for concurrent use.
type Catalog struct {
	source  Source
	servers map[string]*serverTools
	names   *Names
	skills  map[string]*Skill
	base    *Catalog

	// These compute their result once, on first need.
	tools         func() []*Tool
	looseServers  func() map[string]*Server
	serversByTerm func() map[string][]*serverTools
	toolsByName   func() map[string][]*Tool
	skillsByTool  func() map[*Tool][]string
	skillsByCode  func() map[string]string
	collection    func() *rank.Collection
	// meanings is nil when the index has no model.
	meanings *meaning.List
	// largeTypes caches the folded types of tools with large schemas.
	largeTypes *sync.Map
}

// serverTools finds one server's tools by name. Its maps are built on first use.
type serverTools struct {
	*Server
	// first is the position of its first tool among all.
	first     int
	once      sync.Once
	names     *Names
	byName    map[string]*Tool
	rulesOnce sync.Once
	rules     []Rule
	// routine is the result of routineParameters.
	routineOnce sync.Once
	routine     map[string]bool
	// words are the most frequent in the names of its tools.
	wordsOnce sync.Once
	words     []string

	resourcesOnce    sync.Once
	wordsOfResources []map[string]bool
}

func (s *serverTools) load() *serverTools {
	s.once.Do(func() {
		s.byName = make(map[string]*Tool, len(s.Tools))
		for _, tool := range s.Tools {
			s.byName[tool.Name] = tool
		}
		s.names = NewNames(s.ToolNames())
	})
	return s
}

// ToolNames returns the names of the server's tools.
func (s *Server) ToolNames() []string {
	names := make([]string, len(s.Tools))
	for i, tool := range s.Tools {
		names[i] = tool.Name
	}
	return names
}

// New returns the catalog of a source. Its cost does not depend on the number of tools: they are
// indexed on first need.
func New(source Source) *Catalog {
	c := &Catalog{source: source, servers: map[string]*serverTools{}, skills: map[string]*Skill{}, largeTypes: &sync.Map{}}
	first := 0
	for _, server := range source.Servers {
		c.servers[server.Name] = &serverTools{Server: server, first: first}
		first += len(server.Tools)
	}
	for _, skill := range source.Skills {
		c.skills[skill.Name] = skill
	}
	c.names = NewServerNames(c.serverNames())
	c.tools = sync.OnceValue(func() (tools []*Tool) {
		for _, server := range source.Servers {
			tools = append(tools, server.Tools...)
		}
		return tools
	})
	c.looseServers = sync.OnceValue(c.findLooseServers)
	c.serversByTerm = sync.OnceValue(c.findServersByTerm)
	c.toolsByName = sync.OnceValue(c.findToolsByName)
	c.skillsByTool = sync.OnceValue(c.findSkillsByTool)
	c.skillsByCode = sync.OnceValue(c.findSkillsByCode)
	c.collection = sync.OnceValue(c.openCollection)
	if source.Index != nil && source.Index.Model != nil {
		c.meanings = source.Index.Model.NewList(c.sentences)
		source.Index.embedSoon(c)
	}
	return c
}

// WithObserved returns a catalog that shares all with this one, its index included, but shows other
// learnt shapes.
func (c *Catalog) WithObserved(observed func(toolID string) *Shape) *Catalog {
	other := *c
	other.source.Observed, other.base = observed, c.Base()
	return &other
}

// Base returns the catalog that WithObserved made this one from, or else this one. Catalogs with one
// Base have the same tools.
func (c *Catalog) Base() *Catalog {
	if c.base != nil {
		return c.base
	}
	return c
}

func (c *Catalog) serverNames() []string {
	names := make([]string, len(c.source.Servers))
	for i, server := range c.source.Servers {
		names[i] = server.Name
	}
	return names
}

// Servers returns the servers in the source's order. The caller must not change the slice.
func (c *Catalog) Servers() []*Server { return c.source.Servers }

// Tools returns every tool, server by server. The caller must not change the slice.
func (c *Catalog) Tools() []*Tool { return c.tools() }

// Skills returns the skills in the source's order. The caller must not change the slice.
func (c *Catalog) Skills() []*Skill { return c.source.Skills }

// Rules returns the rules in force. The caller must not change the slice.
func (c *Catalog) Rules() []Rule { return c.source.Rules }

// Skill returns the skill of this name, or nil.
func (c *Catalog) Skill(name string) *Skill { return c.skills[name] }

// Server returns the server that a spelling reaches, or nil.
func (c *Catalog) Server(spelling string) *Server {
	if name, ok := c.names.Resolve(spelling); ok {
		return c.servers[name].Server
	}
	return nil
}

// Tool returns the tool that the two spellings reach, or nil.
func (c *Catalog) Tool(serverSpelling, toolSpelling string) *Tool {
	server, ok := c.names.Resolve(serverSpelling)
	if !ok {
		return nil
	}
	tools := c.servers[server].load()
	if name, ok := tools.names.Resolve(toolSpelling); ok {
		return tools.byName[name]
	}
	return nil
}

const openCall = "codemode.call("

// Spelling returns how a script names a tool: `git.push`, `git["get-user"]` when its identifier
// would clash, or `codemode.call("a-b/push"` with the bracket open when its server's would.
func (c *Catalog) Spelling(tool *Tool) string {
	server, known := c.servers[tool.Server]
	global, ok := c.names.Spelling(tool.Server)
	if !known || !ok {
		return openCall + typescript.Quote(tool.ID())
	}
	if method, ok := server.load().names.Spelling(tool.Name); ok {
		return global + "." + method
	}
	return global + "[" + typescript.Quote(tool.Name) + "]"
}

// serverSpelling is a server's global, or its quoted name if it has none.
func (c *Catalog) serverSpelling(server *Server) string {
	if global, ok := c.names.Spelling(server.Name); ok {
		return global
	}
	return typescript.Quote(server.Name)
}

// serverNamed is Server for prose and search arguments, where letter case and separators may differ.
func (c *Catalog) serverNamed(name string) *Server {
	if server := c.Server(name); server != nil {
		return server
	}
	return c.looseServers()[texts.Fold(name)]
}

func (c *Catalog) findLooseServers() map[string]*Server {
	servers := map[string]*Server{"": nil}
	for _, server := range c.source.Servers {
		key := texts.Fold(server.Name)
		if _, clash := servers[key]; clash {
			server = nil
		}
		servers[key] = server
	}
	return servers
}

// findToolsByName groups the tools by the letters of their names.
func (c *Catalog) findToolsByName() map[string][]*Tool {
	tools := make(map[string][]*Tool, len(c.tools()))
	for _, tool := range c.tools() {
		key := texts.Fold(tool.Name)
		tools[key] = append(tools[key], tool)
	}
	return tools
}
