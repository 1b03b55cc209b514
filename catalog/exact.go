package catalog

import (
	"slices"
	"strings"
	"unicode"

	"codemode/catalog/texts"
)

// toolNamed resolves `server.tool`, `server/tool` or `server["tool"]`. Where only the server
// exists, it returns that with the name that it lacks.
func (c *Catalog) toolNamed(name string) (tool *Tool, server *Server, missing string) {
	if len(name) > 2*texts.MaxNameBytes {
		return nil, nil, ""
	}
	for at, r := range name {
		if r != '.' && r != '/' && r != '[' {
			continue
		}
		owner := c.Server(name[:at])
		if owner == nil {
			continue
		}
		rest := name[at+1:]
		if r == '[' {
			rest = strings.Trim(rest, `"']`)
		}
		for _, spelling := range []string{rest, strings.TrimSuffix(rest, ".text"), strings.TrimSuffix(rest, ".raw")} {
			if tool := c.Tool(owner.Name, spelling); tool != nil {
				return tool, owner, ""
			}
		}
		server, missing = owner, rest
	}
	return nil, server, missing
}

// exactNames is the tools that a query names in full.
type exactNames struct {
	tools []*Tool
	// rest is the query's other words.
	rest string
	// notes tell of names that look exact but are not.
	notes []string
}

func (c *Catalog) exactNames(text string, only *Server) exactNames {
	if tool, _, _ := c.toolNamed(text); tool != nil && (only == nil || tool.Server == only.Name) {
		return exactNames{tools: []*Tool{tool}}
	}
	var names exactNames
	var rest []string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' }) {
		tool, server, missing := c.toolNamed(strings.Trim(word, "`'\"()."))
		if only != nil && tool == nil && strings.ContainsAny(word, "_-/.") {
			tool = c.Tool(only.Name, word)
		}
		switch {
		case tool == nil || only != nil && tool.Server != only.Name:
			rest = append(rest, word)
		case !slices.Contains(names.tools, tool):
			names.tools = append(names.tools, tool)
		}
		if tool == nil && server != nil && server.Unavailable == "" && !isFileOrHost(missing) && len(names.notes) < texts.MaxNearest {
			names.notes = append(names.notes, "There is no tool "+quoteSome(word)+"."+suggest(missing, server.ToolNames()))
		}
	}
	if len(rest) > 0 {
		names.rest = text
	}
	return names
}

// isFileOrHost reports whether what follows a server's name and a dot makes a file or host name of
// it, as in "github.com" or "docker.yaml".
func isFileOrHost(suffix string) bool {
	first, _, _ := strings.Cut(strings.ReplaceAll(suffix, "/", "."), ".")
	switch strings.ToLower(first) {
	case "", "ai", "app", "cfg", "co", "com", "conf", "config", "csv", "dev", "example", "exe", "go", "html", "ini",
		"io", "js", "json", "lock", "log", "md", "net", "org", "pdf", "png", "py", "ru", "sh", "so", "sql", "toml",
		"ts", "txt", "xml", "yaml", "yml", "zip":
		return true
	}
	return false
}

// open shows one tool whole. If that is over the budget, it shows what fits, and the whole in pages.
func (c *Catalog) open(tool *Tool, page int, b budget) Answer {
	name := c.queryName(tool)
	whole := c.signature(tool, style{size: wholeSize, hint: "Too large even for pages: search({code}) has its inputSchema."})
	if page == 0 && !b.fits(whole) {
		hint := "Too large to show at once. In full, page by page: " + searchCall("query", name+"#1")
		for size := b.tokens * 4; size >= tinySize; size /= 2 {
			if text := c.signature(tool, style{size: size, hint: hint}); b.fits(text) {
				return Answer{Text: text, Hits: []string{tool.ID()}}
			}
		}
	}
	answer := b.page(whole, page, "query", name)
	if !answer.Failed {
		answer.Hits = []string{tool.ID()}
	}
	return answer
}
