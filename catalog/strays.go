package catalog

import (
	"slices"
	"strings"

	"codemode/catalog/texts"
)

// Strays finds the tools that a skill names on a server that does not exist: the trace of one that
// was renamed or removed. Name is the whole name. Tool is the one that may be meant, or nil.
//
// Most dotted names are not tools, so one counts only if a similar server has the tool, if it stands
// in codemode.call, or if it is back-ticked and reads like verb_noun.
func (c *Catalog) Strays(skill *Skill) []Mention {
	var strays []Mention
	outline := skill.outline()
	for _, written := range outline.names {
		server, name, whole := written.parts()
		if _, known, _ := c.toolNamed(whole); known != nil || server == "" || name == "" || Reserved(server) || isFileOrHost(name) {
			continue
		}
		if written.headings != nil {
			if _, known := c.underHeadings(written.headings, name); known != nil {
				continue
			}
		}
		stray, namesakes := Mention{Name: whole, Line: written.line}, c.toolsByName()[texts.Fold(name)]
		similar := slices.IndexFunc(namesakes, func(tool *Tool) bool { return len(texts.Nearest(server, []string{tool.Server})) > 0 })
		if len(namesakes) > 0 {
			stray.Tool = namesakes[max(similar, 0)]
		}
		quoted := written.headings != nil || slices.ContainsFunc(outline.codeSpans, func(code string) bool {
			code = strings.TrimPrefix(code, "await ")
			return code == whole || strings.HasPrefix(code, whole+"({")
		})
		if written.called || similar >= 0 && written.headings == nil || quoted && isVerbNoun(name) && !isVariable(server) {
			strays = append(strays, stray)
		}
	}
	return strays
}

// parts splits a name into server and tool. The server of a list item is the one lower-case word
// that its nearest heading starts with, as in "jira - the tracker".
func (w writtenName) parts() (server, tool, whole string) {
	if w.headings == nil {
		separator := "."
		if w.called {
			separator = "/"
		}
		server, tool, _ = strings.Cut(w.text, separator)
		return server, tool, w.text
	}
	for _, heading := range w.headings {
		if title, _, _ := strings.Cut(heading, " - "); heading != "" {
			server = strings.Trim(title, "`* ")
		}
	}
	if w.nested || server != strings.ToLower(server) || !isToolLike(server) {
		return "", "", ""
	}
	return server, w.text, server + "." + w.text
}

func isVerbNoun(name string) bool {
	at := strings.IndexAny(name, "_-")
	if at < 0 || strings.ContainsAny(name, "./ ") {
		return false
	}
	switch name[:at] {
	case "add", "approve", "cancel", "check", "close", "create", "delete", "download", "edit", "execute", "fetch", "find",
		"get", "list", "merge", "move", "open", "post", "push", "query", "read", "remove", "run", "search", "send", "set",
		"show", "start", "stop", "take", "trigger", "update", "upload", "write":
		return true
	}
	return false
}

// isVariable reports whether a name is one that sample code gives to an object, or a placeholder.
func isVariable(name string) bool {
	return slices.Contains([]string{"self", "cls", "client", "ctx", "obj", "app", "os", "sys", "server", "srv"}, strings.ToLower(name))
}
