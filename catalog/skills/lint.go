package skills

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"codemode/catalog"
	"codemode/catalog/texts"
)

// LintOptions is what Lint needs beside the catalog. The zero value works.
type LintOptions struct {
	// Disabled lists the tools that exist but are switched off, server by server. For a server that
	// is off as a whole it needs no tools.
	Disabled []*catalog.Server
	// Count counts tokens, for the advice on a skill's size.
	Count func(string) int
}

// Lint finds in a catalog's skills what makes agents go wrong: tools that are gone or disabled, dead
// links and prerequisites, gates without a skill that explains them, and passages copied between
// skills. Faults of the format are reported by Load.
func Lint(c *catalog.Catalog, options LintOptions) []Problem {
	l := linter{catalog: c, options: options}
	// A skill's mention of a server that is off has to be recognised as one.
	servers := slices.Clone(c.Servers())
	for _, server := range options.Disabled {
		if !slices.ContainsFunc(servers, func(s *catalog.Server) bool { return s.Name == server.Name }) {
			servers = append(servers, &catalog.Server{Name: server.Name})
		}
	}
	l.withDisabled, l.disabled = catalog.New(catalog.Source{Servers: servers}), catalog.New(catalog.Source{Servers: options.Disabled})
	for _, skill := range c.Skills() {
		l.names = append(l.names, skill.Name)
	}
	for _, skill := range c.Skills() {
		l.checkTools(skill)
		l.checkLinks(skill)
		l.checkRequires(skill)
		l.checkSize(skill)
	}
	l.checkRules()
	l.checkCopies()
	slices.SortStableFunc(l.problems, func(a, b Problem) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line) })
	return slices.Compact(l.problems)
}

type linter struct {
	catalog, withDisabled, disabled *catalog.Catalog
	options                         LintOptions
	names                           []string
	problems                        []Problem
}

func (l *linter) report(skill *catalog.Skill, line int, format string, args ...any) {
	l.problems = append(l.problems, Problem{
		Skill: skill.Name, Path: filepath.Join(skill.Dir, skillFile), Line: line, Message: fmt.Sprintf(format, args...),
	})
}

func (l *linter) advise(skill *catalog.Skill, format string, args ...any) {
	l.report(skill, 0, format, args...)
	l.problems[len(l.problems)-1].Advice = true
}

func nearest(name string, names []string) string {
	if near := texts.Nearest(name, names); len(near) > 0 {
		return "; nearest: " + strings.Join(near, ", ")
	}
	return ""
}

func (l *linter) checkTools(skill *catalog.Skill) {
	for _, mention := range l.withDisabled.Mentions(skill) {
		server := mention.Server
		switch name := server.Name + "." + mention.Name; {
		case mention.Tool != nil && server.Unavailable == "":
		case l.catalog.Server(server.Name) == nil:
			l.report(skill, mention.Line, "names %s, but the server %s is disabled", name, server.Name)
		case l.disabled.Tool(server.Name, mention.Name) != nil:
			l.report(skill, mention.Line, "names %s, which is disabled%s", name, nearest(mention.Name, server.ToolNames()))
		case server.Unavailable != "":
			l.report(skill, 0, "names tools of %s, which cannot be checked: %s", server.Name, server.Unavailable)
		default:
			l.report(skill, mention.Line, "names %s, which does not exist%s", name, nearest(mention.Name, server.ToolNames()))
		}
	}
	for _, stray := range l.withDisabled.Strays(skill) {
		meant := ""
		if stray.Tool != nil {
			meant = "; nearest: " + l.catalog.Spelling(stray.Tool)
		}
		l.report(skill, stray.Line, "names %s, but there is no such server%s", stray.Name, meant)
	}
}

func (l *linter) checkLinks(skill *catalog.Skill) {
	for _, link := range skill.Links() {
		owner := skill
		if link.Skill != "" {
			owner = l.catalog.Skill(link.Skill)
		}
		switch {
		case owner == nil:
			l.report(skill, link.Line, "links to the skill %s, which does not exist%s", link.Skill, nearest(link.Skill, l.names))
		case strings.HasPrefix(link.Path, ".."):
			l.report(skill, link.Line, "links to %s, which is outside the skill's folder and cannot be read", link.Path)
		case link.Path != "" && !exists(owner, link.Path):
			l.report(skill, link.Line, "links to %s, which is not a file of %s%s", link.Path, owner.Name, nearest(link.Path, owner.Files()))
		}
	}
}

func exists(skill *catalog.Skill, path string) bool {
	root, err := os.OpenRoot(skill.Dir)
	if err != nil {
		return false
	}
	defer root.Close()
	_, err = root.Stat(path)
	return err == nil
}

func (l *linter) checkRequires(skill *catalog.Skill) {
	for _, name := range skill.Requires {
		if l.catalog.Skill(name) == nil {
			l.report(skill, 0, "requires the skill %s, which does not exist%s", name, nearest(name, l.names))
		} else if l.leadsTo(name, skill.Name, map[string]bool{}) {
			l.report(skill, 0, "requires %s, which leads back to it, so that neither can be read first", name)
		}
	}
}

func (l *linter) leadsTo(from, to string, seen map[string]bool) bool {
	skill := l.catalog.Skill(from)
	if from == to || skill == nil || seen[from] {
		return from == to
	}
	seen[from] = true
	return slices.ContainsFunc(skill.Requires, func(name string) bool { return l.leadsTo(name, to, seen) })
}

func (l *linter) checkSize(skill *catalog.Skill) {
	const way = "move the details into bundled files"
	if lines := strings.Count(skill.Body, "\n"); lines > advisedLines {
		l.advise(skill, "the body has %d lines, and the format advises up to %d; %s", lines, advisedLines, way)
	} else if l.options.Count != nil && len(skill.Body) > advisedTokens {
		if tokens := l.options.Count(skill.Body); tokens > advisedTokens {
			l.advise(skill, "the body has %d tokens, and the format advises up to %d; %s", tokens, advisedTokens, way)
		}
	}
}

func (l *linter) checkRules() {
	for _, rule := range l.catalog.Rules() {
		gate := Problem{Path: "gate " + cmp.Or(rule.Code, strings.Join(rule.Tools, ", "))}
		switch skill := l.catalog.Skill(rule.Skill); {
		case rule.Skill == "" && l.catalog.SkillFor(rule.Code) == "":
			gate.Message, gate.Advice = "names no skill, so it will surprise the agent", true
			l.problems = append(l.problems, gate)
		case rule.Skill == "":
		case skill == nil:
			gate.Message = fmt.Sprintf("names the skill %s, which does not exist%s", rule.Skill, nearest(rule.Skill, l.names))
			l.problems = append(l.problems, gate)
		case !strings.Contains(skill.Description+"\n"+skill.Body, rule.Code):
			l.report(skill, 0, "never mentions %s, the code of a gate that sends agents here; say what to do about it", rule.Code)
		}
	}
}
