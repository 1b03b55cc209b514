package catalog

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// outline is what a skill's Markdown refers to, whatever the catalog. Lines are those of SKILL.md.
type outline struct {
	headings []string
	names    []writtenName
	links    []Link
	// codeSpans may be the names of other skills.
	codeSpans []string
	passages  []Passage
}

// writtenName may be a tool's: `server.tool` anywhere, or the name that opens a list item.
type writtenName struct {
	text string
	line int
	// headings are those above a list item, the nearest last.
	headings []string
	// nested is set for an item inside another, which may as well be a parameter.
	nested bool
	// called is set for a name in codemode.call.
	called bool
}

// Link is a skill's reference to one of its files or to another skill.
type Link struct {
	// Skill is empty for a file of the skill itself. Path is empty for a skill as a whole, and starts
	// with ".." when it leads out of all skills.
	Skill, Path string
	Line        int
}

// Passage is one paragraph or list item of a skill.
type Passage struct {
	Text string
	Line int
}

// Links returns the skill's local links, in order. The caller must not change the slice.
func (s *Skill) Links() []Link { return s.outline().links }

// Passages returns the skill's prose, in order. The caller must not change the slice.
func (s *Skill) Passages() []Passage { return s.outline().passages }

// Groups: a name after codemode.call; a skill in a search call; a skill's URI; any dotted name or path.
var referencePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`codemode\.call\(\s*["']([^"'\n]+)["']` +
		`|\{\s*"?skill"?:\s*["']([^"'\n]+)["']` +
		`|skill://([\pL\pN_./-]*[\pL\pN])` +
		`|([\pL\pN_$/@-]+(?:(?:[./][\pL\pN_$-]+)+|\[["'][^"'\n]+["']\]))`)
})

func (s *Skill) outline() *outline {
	s.parse.Do(func() {
		r := outlineReader{firstLine: s.BodyLine + 1}
		r.setSource(strings.ReplaceAll(s.Body, "\u00a0", " "))                          // Text pasted from a page has no-break spaces.
		_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(r.source)), r.visit) // visit never fails.
		r.findReferences(s.Body)
		slices.SortStableFunc(r.names, func(a, b writtenName) int { return a.line - b.line })
		s.parsed = r.outline
	})
	return &s.parsed
}

type outlineReader struct {
	outline
	source    []byte
	firstLine int
	lineEnds  []int
	// above holds the current heading of each level.
	above [6]string
	// line is where the current block starts.
	line int
}

// setSource puts an empty line into every paragraph of more than a few pages, since the time to parse
// one can grow with the square of its length.
func (r *outlineReader) setSource(body string) {
	const maxParagraph = 4 << 10
	size := 0
	for line := range strings.Lines(body) {
		size += len(line)
		if strings.TrimSpace(line) == "" {
			size = 0
		} else if size > maxParagraph {
			r.source = append(r.source, '\n')
			size = len(line)
		}
		for ; len(line) > maxParagraph; line = line[maxParagraph:] {
			r.source = append(append(r.source, line[:maxParagraph]...), "\n\n"...)
		}
		r.source = append(r.source, line...)
		r.lineEnds = append(r.lineEnds, len(r.source)-1)
	}
}

func (r *outlineReader) lineAt(offset int) int {
	return r.firstLine + sort.SearchInts(r.lineEnds, offset)
}

func (r *outlineReader) visit(node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	if node.Type() == ast.TypeBlock && node.Lines().Len() > 0 {
		r.line = r.lineAt(node.Lines().At(0).Start)
	}
	switch node := node.(type) {
	case *ast.Heading:
		title := string(node.Lines().Value(r.source))
		r.headings = append(r.headings, title)
		r.above[node.Level-1] = title
		clear(r.above[node.Level:])
	case *ast.Paragraph, *ast.TextBlock:
		r.passages = append(r.passages, Passage{string(node.Lines().Value(r.source)), r.line})
	case *ast.CodeSpan:
		r.readCodeSpan(node)
	case *ast.Link:
		r.readLink(string(node.Destination), r.line)
	case *ast.Image:
		r.readLink(string(node.Destination), r.line)
	}
	return ast.WalkContinue, nil
}

func (r *outlineReader) readCodeSpan(span *ast.CodeSpan) {
	content, ok := span.FirstChild().(*ast.Text)
	if !ok {
		return
	}
	code := string(content.Value(r.source))
	r.codeSpans = append(r.codeSpans, code)

	var opener ast.Node = span
	for opener.PreviousSibling() == nil && opener.Kind() != ast.KindListItem && opener.Parent() != nil {
		opener = opener.Parent()
		if opener.Kind() == ast.KindListItem {
			name, _, _ := strings.Cut(code, "(")
			nested := opener.Parent().Parent().Kind() == ast.KindListItem
			r.names = append(r.names, writtenName{text: strings.TrimSpace(name), line: r.line, headings: slices.Clone(r.above[:]), nested: nested})
		}
	}
}

func (r *outlineReader) readLink(destination string, line int) {
	target, err := url.Parse(destination)
	if err != nil || target.Scheme != "" || target.Host != "" || target.Path == "" || path.IsAbs(target.Path) {
		return
	}
	local := path.Clean(target.Path)
	if sibling, ok := strings.CutPrefix(local, "../"); ok && !strings.HasPrefix(sibling, "..") {
		r.addSkillLink(sibling, line)
	} else {
		r.links = append(r.links, Link{Path: local, Line: line})
	}
}

func (r *outlineReader) addSkillLink(target string, line int) {
	target, _ = splitPage(target)
	name, file, _ := strings.Cut(target, "/")
	if file == skillFile {
		file = ""
	}
	// A placeholder, as in search({skill: "NAME"}), is no link.
	if name != strings.ToUpper(name) && !strings.ContainsAny(name, "<>{}$") {
		r.links = append(r.links, Link{name, file, line})
	}
}

func (r *outlineReader) findReferences(body string) {
	number := r.firstLine
	for line := range strings.Lines(body) {
		// Most prose has nothing that the slow pattern could match.
		if mayRefer(line) {
			for _, groups := range referencePattern().FindAllStringSubmatch(line, -1) {
				if name := groups[1] + groups[4]; name != "" {
					r.names = append(r.names, writtenName{text: name, line: number, called: groups[1] != ""})
				} else {
					r.addSkillLink(groups[2]+groups[3], number)
				}
			}
		}
		number++
	}
}

func mayRefer(line string) bool {
	return strings.Count(line, ".") > strings.Count(line, ". ")+strings.Count(line, ".\n") ||
		strings.ContainsAny(line, "/[") || strings.Contains(line, "skill")
}
