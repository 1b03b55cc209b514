package catalog

import (
	"slices"
	"strings"
	"unicode"

	"codemode/catalog/texts"
)

// Mention is a place where a skill names a tool of one of the catalog's servers.
type Mention struct {
	Server *Server
	// Name is the tool's as written. Tool is nil when the server has no such tool.
	Name string
	Tool *Tool
	Line int
}

// Mentions finds the tools that a skill names: as `server.tool`, or as a back-ticked name that opens
// a list item under a heading that names the server.
func (c *Catalog) Mentions(skill *Skill) []Mention {
	var mentions []Mention
	for _, written := range skill.outline().names {
		tool, server, name := c.toolNamed(written.text)
		switch {
		case written.headings == nil:
			// "git/hooks" is more likely a path than a stale tool.
			if tool == nil && (server == nil || isFileOrHost(name) || strings.HasSuffix(written.text, "/"+name)) {
				continue
			}
		case server != nil:
			continue // It is also among the dotted names.
		default:
			name = written.text
			tool, server = c.underHeadings(written.headings, name)
			if tool == nil && (server == nil || written.nested || !isToolLike(name)) {
				continue
			}
		}
		if tool != nil {
			name = tool.Name
		}
		mentions = append(mentions, Mention{server, name, tool, written.line})
	}
	return mentions
}

// underHeadings looks for a tool in the servers of the nearest heading that names any.
func (c *Catalog) underHeadings(headings []string, name string) (tool *Tool, server *Server) {
	for _, heading := range slices.Backward(headings) {
		title, _, _ := strings.Cut(heading, " - ")
		for _, word := range append([]string{title}, strings.Fields(heading)...) {
			named := c.serverNamed(strings.Trim(word, "`*()[],:;"))
			if named == nil {
				continue
			}
			if tool := c.Tool(named.Name, name); tool != nil {
				return tool, named
			}
			if server == nil {
				server = named
			}
		}
		if server != nil {
			break
		}
	}
	return nil, server
}

func isToolLike(name string) bool {
	if _, suffix, dotted := strings.Cut(name, "."); dotted && isFileOrHost(suffix) {
		return false
	}
	return name != "" && name[0] != '-' && name[0] != '.' && !strings.HasSuffix(name, "/") &&
		!strings.ContainsFunc(name, func(r rune) bool { return !texts.IsWordRune(r) && !strings.ContainsRune("_-./", r) })
}

func (c *Catalog) toolsOf(skill *Skill) []*Tool {
	var tools []*Tool
	for _, mention := range c.Mentions(skill) {
		if mention.Tool != nil && !slices.Contains(tools, mention.Tool) {
			tools = append(tools, mention.Tool)
		}
	}
	return tools
}

func (c *Catalog) findSkillsByTool() map[*Tool][]string {
	skills := map[*Tool][]string{}
	for _, skill := range c.source.Skills {
		for _, tool := range c.toolsOf(skill) {
			skills[tool] = append(skills[tool], skill.Name)
		}
	}
	return skills
}

// SkillFor returns the name of the skill whose description mentions a code that an error's text
// holds, such as proposal_not_approved, or "".
func (c *Catalog) SkillFor(errorText string) string {
	const scanned = 16 << 10
	if skills := c.skillsByCode(); len(skills) > 0 {
		for _, code := range codesIn(errorText[:min(len(errorText), scanned)]) {
			if name, ok := skills[code]; ok {
				return name
			}
		}
	}
	return ""
}

func (c *Catalog) findSkillsByCode() map[string]string {
	skills := map[string]string{}
	for _, skill := range slices.Backward(c.source.Skills) {
		for _, code := range codesIn(skill.Description) {
			// Errors are full of the names of servers and tools, which are no codes.
			if key := texts.Fold(code); c.looseServers()[key] == nil && c.toolsByName()[key] == nil {
				skills[code] = skill.Name
			}
		}
	}
	return skills
}

// codesIn returns, in lower case, the words that look like error codes: not_approved, E1042,
// ERR-17, AccessDeniedException, change-not-approved.
func codesIn(text string) []string {
	var codes []string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !texts.IsWordRune(r) && r != '_' && r != '-' }) {
		word = strings.Trim(word, "_-")
		var capitals, digits, lower int
		for _, r := range word {
			switch {
			case unicode.IsUpper(r):
				capitals++
			case unicode.IsDigit(r):
				digits++
			case unicode.IsLower(r):
				lower++
			}
		}
		if strings.Contains(word, "_") || strings.Count(word, "-") >= 2 && digits == 0 && len(word) > 12 ||
			capitals > 0 && lower == 0 && digits >= 2 || capitals >= 2 && lower >= 10 && !strings.Contains(word, "-") {
			codes = append(codes, strings.ToLower(word))
		}
	}
	return codes
}
