package prose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	tables "github.com/yuin/goldmark/extension/ast"
)

// maxDepth is how deep elements nest. What lies deeper is copied as it is written.
const maxDepth = 40

// What may be skipped, because an element shows the same.
var (
	blankLines = regexp.MustCompile(`^(?:[ \t\r]*\n)+`)
	lineEnd    = regexp.MustCompile(`^[ \t\r]*\n`)
	spaces     = regexp.MustCompile(`^\s+`)
	itemMarker = regexp.MustCompile(`^[\s>]*(?:\d+[.)]|[-+*])`)
	fence      = regexp.MustCompile("^\\s*`{3,}")
	cellEdge   = regexp.MustCompile(`^[ \t]*\|[ \t]*`)
	rowEnd     = regexp.MustCompile(`^[ \t]*\|[ \t\r]*(?:\n|$)`)
	tableRule  = regexp.MustCompile(`^\s*[-|: \t]+\r?(?:\n|$)`)
)

var (
	signs      = regexp.MustCompile("[#>`]+ ?")
	webAddress = regexp.MustCompile(`^(?i:https?)://[^\s\\]+$`)
)

// setter copies a source into elements, as it walks the source's syntax tree.
type setter struct {
	source string
	// at is how far the source has been copied or skipped.
	at    int
	depth int
}

func (s *setter) rest() string { return s.source[s.at:] }

// skip leaves out what comes next if it matches, and returns it.
func (s *setter) skip(pattern *regexp.Regexp) string {
	skipped := pattern.FindString(s.rest())
	s.at += len(skipped)
	return skipped
}

// take returns the source up to end, or nothing if that has been passed.
func (s *setter) take(end int) string {
	from := s.at
	s.at = min(max(from, end), len(s.source))
	return s.source[from:s.at]
}

func (s *setter) copy(into *Node, end int) { into.write(s.take(end)) }

// copySyntax copies what the parser took for syntax, with the signs of headings, quotes and code as marks.
func (s *setter) copySyntax(into *Node, end int) {
	syntax := s.take(end)
	if strings.Trim(syntax, "#>` \t\r\n") != "" {
		into.write(syntax)
		return
	}
	from := 0
	for _, sign := range signs.FindAllStringIndex(syntax, -1) {
		into.write(syntax[from:sign[0]])
		into.add("mark").write(syntax[sign[0]:sign[1]])
		from = sign[1]
	}
	into.write(syntax[from:])
}

// finishLine copies what is left of a line that has been begun.
func (s *setter) finishLine(into *Node) {
	if s.at > 0 && s.source[s.at-1] != '\n' {
		line, _, _ := strings.Cut(s.rest(), "\n")
		s.copySyntax(into, s.at+len(strings.TrimRight(line, " \t\r")))
	}
}

func (s *setter) children(into *Node, parent ast.Node) {
	if s.depth == maxDepth {
		return
	}
	s.depth++
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		if child.Type() == ast.TypeInline {
			s.inline(into, child)
		} else {
			s.block(into, child)
		}
	}
	s.depth--
}

func (s *setter) block(into *Node, node ast.Node) {
	s.skip(blankLines)
	switch node := node.(type) {
	case *ast.Heading:
		s.line(into.add("h"+strconv.Itoa(min(max(node.Level, 2)+1, 5))), node)
	case *ast.Blockquote:
		s.line(into.add("blockquote"), node)
	case *ast.List:
		s.children(into.add("ul"), node)
	case *ast.ListItem:
		item := into.add("li")
		item.add("marker").write(strings.TrimSpace(s.skip(itemMarker)))
		s.children(item.add("div"), node)
	case *ast.ThematicBreak:
		rule := into.add("hr")
		s.copy(rule, node.Pos()+1)
		s.finishLine(rule)
	case *ast.FencedCodeBlock:
		s.fenced(into, node)
	case *ast.CodeBlock:
		s.code(into.add("pre"), node)
	case *tables.Table:
		s.children(into.add("table"), node)
	case *tables.TableHeader:
		s.row(into.add("tr"), "th", node)
		s.skip(tableRule)
	case *tables.TableRow:
		s.row(into.add("tr"), "td", node)
	default:
		if node.Parent().Kind() == ast.KindListItem {
			s.skip(spaces)
		}
		s.line(into.add("p"), node)
	}
}

// line sets a node's children, and the rest of their last line.
func (s *setter) line(into *Node, node ast.Node) {
	s.children(into, node)
	s.finishLine(into)
}

func (s *setter) fenced(into *Node, node *ast.FencedCodeBlock) {
	// Any other fence, such as tildes, stays in the code.
	if s.skip(fence) == "" {
		s.code(into.add("pre"), node)
		return
	}
	if node.Info != nil {
		s.copy(into.add("small"), node.Info.Segment.Stop)
	}
	s.skip(lineEnd)
	s.code(into.add("pre"), node)
	s.skip(fence)
}

func (s *setter) code(into *Node, node ast.Node) {
	for _, line := range node.Lines().Sliced(0, node.Lines().Len()) {
		if indentation := s.source[min(s.at, line.Start):line.Start]; s.depth > 1 && strings.Trim(indentation, " ") == "" {
			s.take(line.Start) // It is that of the list.
		}
		s.copySyntax(into, line.Start)
		s.copy(into, line.Stop)
	}
}

// row keeps the cells that a row has too many, in one of their own.
func (s *setter) row(into *Node, tag string, node ast.Node) {
	for cell := node.FirstChild(); cell != nil; cell = cell.NextSibling() {
		s.skip(cellEdge)
		s.children(into.add(tag), cell)
	}
	if s.skip(rowEnd) == "" {
		surplus := &Node{Tag: tag}
		s.skip(cellEdge)
		s.finishLine(surplus)
		if len(surplus.Children) > 0 {
			into.Children = append(into.Children, surplus)
		}
	}
}

func (s *setter) inline(into *Node, node ast.Node) {
	switch node := node.(type) {
	case *ast.Text:
		s.copySyntax(into, node.Segment.Start)
		s.copy(into, node.Segment.Stop)
	case *ast.CodeSpan:
		s.copySyntax(into, node.Pos())
		code := into.add("code")
		s.children(code, node)
		s.copySyntax(code, len(s.source)-len(strings.TrimLeft(strings.TrimLeft(s.rest(), " \r\n"), "`")))
	case *ast.Emphasis:
		s.emphasis(into, node)
	case *ast.Link:
		s.link(into, node, string(node.Destination))
	case *ast.Image:
		s.link(into, node, string(node.Destination))
	}
}

// enclosed sets the children of a node that begins with opening, and returns them with the place of
// the opening. It copies what comes before.
func (s *setter) enclosed(into *Node, node ast.Node, opening string) (inner *Node, start int) {
	s.copySyntax(into, s.at+max(strings.Index(s.rest(), opening), 0))
	start = s.at
	if !strings.HasPrefix(s.rest(), opening) {
		return nil, start
	}
	s.at += len(opening)
	inner = &Node{}
	s.children(inner, node)
	return inner, start
}

// emphasis counts only around whole words. In 2**3**4 and src/**/a/**/b the stars are content.
func (s *setter) emphasis(into *Node, node *ast.Emphasis) {
	stars := strings.Repeat("*", node.Level)
	inner, start := s.enclosed(into, node, stars)
	if inner == nil {
		return
	}
	before, _ := utf8.DecodeLastRuneInString(s.source[:start])
	first, _ := utf8.DecodeRuneInString(s.source[start+len(stars):])
	following, closed := strings.CutPrefix(s.rest(), stars)
	after, _ := utf8.DecodeRuneInString(following)
	last, _ := utf8.DecodeLastRuneInString(s.source[:s.at])
	quoted := encloses(before, first) || encloses(last, after)
	if !closed || quoted || joins(before) || joins(after) || strings.ContainsRune("/.,", first) || last == '/' {
		into.write(stars)
		into.Children = append(into.Children, inner.Children...)
		return
	}
	s.at += len(stars)
	if node.Level == 2 {
		into.add("strong").Children = inner.Children
		return
	}
	// One star on each side may also be a glob.
	stressed := into.add("em")
	stressed.add("mark").write(stars)
	stressed.Children = append(stressed.Children, inner.Children...)
	stressed.add("mark").write(stars)
}

// encloses reports whether two characters quote the stars between them, as in "**" and (**).
func encloses(left, right rune) bool {
	return slices.Contains([]string{`""`, `''`, "()", "[]"}, string([]rune{left, right}))
}

// joins reports whether a character makes the stars beside it part of a word or a path.
func joins(r rune) bool {
	return r == '/' || r == '\\' || r == '_' || r < unicode.MaxLatin1 && unicode.IsLetter(r) || unicode.IsDigit(r)
}

// link makes a link of [label](address) if it leads to the web. Any other stays as it is written.
func (s *setter) link(into *Node, node ast.Node, address string) {
	inner, _ := s.enclosed(into, node, "[")
	if inner == nil {
		return
	}
	closing := "](" + address + ")"
	switch {
	case !strings.HasPrefix(s.rest(), closing) || len(inner.Children) == 0:
		into.write("[")
		into.Children = append(into.Children, inner.Children...)
	case webAddress.MatchString(address):
		s.at += len(closing)
		into.Children = append(into.Children, &Node{Tag: "a", Href: address, Children: inner.Children})
	default:
		into.add("mark").write("[")
		into.add("cite").Children = inner.Children
		into.add("mark").write(s.take(s.at + 1))
		s.copy(into.add("small"), s.at+len(closing)-1)
	}
}
