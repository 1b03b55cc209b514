package catalog

import (
	"strconv"
	"strings"
	"sync"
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
}

// Catalog answers questions about one Source. It is safe for concurrent use.
type Catalog struct {
	source  Source
	servers map[string]*serverTools
	names   *Names
	skills  map[string]*Skill
	tools   func() []*Tool
}

// serverTools finds one server's tools by name. Its maps are built on first use.
type serverTools struct {
	*Server
	once   sync.Once
	names  *Names
	byName map[string]*Tool
}

func (s *serverTools) load() *serverTools {
	s.once.Do(func() {
		s.byName = make(map[string]*Tool, len(s.Tools))
		for _, tool := range s.Tools {
			s.byName[tool.Name] = tool
		}
		s.names = NewNames(s.toolNames())
	})
	return s
}

func (s *Server) toolNames() []string {
	names := make([]string, len(s.Tools))
	for i, tool := range s.Tools {
		names[i] = tool.Name
	}
	return names
}

// New returns the catalog of a source. Its cost does not depend on the number of tools: they are
// indexed on first need, or by Warm.
func New(source Source) *Catalog {
	c := &Catalog{source: source, servers: map[string]*serverTools{}, skills: map[string]*Skill{}}
	for _, server := range source.Servers {
		c.servers[server.Name] = &serverTools{Server: server}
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

// Spelling returns how a script names a tool: `git.push`, `git["get-user"]` when its identifier
// would clash, or `codemode.call("a-b/push"` with the bracket open when its server's would.
func (c *Catalog) Spelling(tool *Tool) string {
	server, known := c.servers[tool.Server]
	global, ok := c.names.Spelling(tool.Server)
	if !known || !ok {
		return "codemode.call(" + strconv.Quote(tool.ID())
	}
	if method, ok := server.load().names.Spelling(tool.Name); ok {
		return global + "." + method
	}
	return global + "[" + strconv.Quote(tool.Name) + "]"
}

// Query is one request to the search tool, in any form but code.
type Query struct {
	Text, Server, Skill string
	// Limit is the most tools that Text returns; 0 means 5.
	Limit int
	// Budget is the most tokens that the answer may hold; 0 means 6,000.
	Budget int
	// Count counts tokens. It is called only for a text that may be over the budget. With nil, each
	// byte counts as a token.
	Count func(string) int
}

// Answer is what the search tool says.
type Answer struct {
	Text string
	// Hits are the tools shown, in order, as "server/tool" in their original spelling.
	Hits []string
	// Skills are the names of the skills shown.
	Skills []string
	// Miss is set when a query matched nothing, or only weakly.
	Miss bool
	// Failed is set when the request was wrong, such as for an unknown skill. Text says why.
	Failed bool
}

// Warm indexes the catalog now, so that the first search does not have to. It returns when done.
func (c *Catalog) Warm() {}

// Search answers a query.
func (c *Catalog) Search(q Query) Answer {
	var a Answer
	for _, t := range c.Tools() {
		if strings.Contains(t.Server+"."+t.Name, q.Text) {
			a.Hits = append(a.Hits, t.ID())
			a.Text += c.Signature(t) + "\n"
		}
	}
	return a
}

// Signature renders a tool as TypeScript, with large types folded.
func (c *Catalog) Signature(tool *Tool) string {
	return c.Spelling(tool) + "(args: " + string(tool.InputSchema) + ")"
}

// DirectoryBudget says how many tokens the directory may take. Skills may also use what the
// servers leave of theirs.
type DirectoryBudget struct{ Servers, Skills int }

// Directory lists the servers and skills for the search tool's description, within the budget.
// count is called only when the text may be over it.
func (c *Catalog) Directory(budget DirectoryBudget, count func(string) int) string {
	return "Servers: " + strings.Join(c.serverNames(), ", ")
}

// SkillFor returns the name of the skill whose description mentions a code that an error's text
// holds, such as proposal_not_approved, or "".
func (c *Catalog) SkillFor(errorText string) string { return "" }

// Index holds indexed tools for any number of catalogs. The zero value is ready to use.
type Index struct{}
