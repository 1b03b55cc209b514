// Package prose sets a text that may be Markdown as a tree of elements, and loses none of it.
//
// Nobody says whether a tool's text is Markdown, and a Markdown renderer would change what is not:
// globs, escapes, the numbers of lines. So the parser only says where the elements are. The text is
// copied into them from start to end, and only punctuation that an element stands for is left out.
package prose

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Node is an element, or with no Tag a piece of text.
type Node struct {
	// Tag is an HTML element's name, or "mark" for a sign of Markdown, or "marker" for a list item's.
	Tag  string `json:"tag,omitempty"`
	Text string `json:"text,omitempty"`
	// Href is a link's http or https address.
	Href     string  `json:"href,omitempty"`
	Children []*Node `json:"children,omitempty"`
}

// Past these limits the parser's time or memory would grow with the square of the text.
const (
	maxSize = 200 << 10
	// maxCells bounds the lines times the most pipes in one, as short rows are filled up with cells.
	maxCells = 500_000
	// maxPairs bounds the sum over all paragraphs of their length times their brackets and stars.
	maxPairs = 200_000_000
)

var deeplyNested = regexp.MustCompile(`(?m)^[ \t]*(?:(?:>|[-+*][ \t]|\d+[.)][ \t])[ \t]*){17}`)

// markdown has no HTML, no underlined headings and no reference links, which all hide text.
var markdown = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 1),
			util.Prioritized(parser.NewListParser(), 2),
			util.Prioritized(parser.NewListItemParser(), 3),
			util.Prioritized(parser.NewCodeBlockParser(), 4),
			util.Prioritized(parser.NewATXHeadingParser(), 5),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 6),
			util.Prioritized(parser.NewBlockquoteParser(), 7),
			util.Prioritized(parser.NewParagraphParser(), 8)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(starsOnly{parser.NewEmphasisParser()}, 3)),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 1)))
})

// starsOnly leaves underscores alone, as in __init__.py.
type starsOnly struct{ parser.InlineParser }

func (starsOnly) Trigger() []byte { return []byte{'*'} }

// Set returns the blocks of a text. One that is too large or too intricate comes back as one "pre".
func Set(source string) []*Node {
	if tooCostly(source) {
		return []*Node{{Tag: "pre", Children: []*Node{{Text: source}}}}
	}
	s := setter{source: source}
	root := &Node{}
	s.children(root, markdown().Parse(text.NewReader([]byte(source))))
	if strings.TrimSpace(s.rest()) != "" {
		s.copy(root.add("p"), len(source))
	}
	root.joinTexts()
	return root.Children
}

func tooCostly(source string) bool {
	if len(source) > maxSize || deeplyNested.MatchString(source) {
		return true
	}
	var lines, pipes, size, signs, pairs int64
	for line := range strings.Lines(source) {
		lines++
		pipes = max(pipes, int64(strings.Count(line, "|")))
		if strings.Trim(line, " \t\r\n") == "" {
			pairs += size * signs
			size, signs = 0, 0
		}
		size += int64(len(line))
		signs += int64(strings.Count(line, "[") + strings.Count(line, "*"))
	}
	return lines*pipes > maxCells || pairs+size*signs > maxPairs
}

func (n *Node) add(tag string) *Node {
	child := &Node{Tag: tag}
	n.Children = append(n.Children, child)
	return child
}

func (n *Node) write(text string) {
	if text != "" {
		n.add("").Text = text
	}
}

// joinTexts makes one piece of neighbouring ones, so that the page finds a URL whole.
func (n *Node) joinTexts() {
	var joined []*Node
	for rest := n.Children; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(child *Node) bool { return child.Tag != "" })
		if end == 0 {
			rest[0].joinTexts()
			joined = append(joined, rest[0])
			rest = rest[1:]
			continue
		}
		if end < 0 {
			end = len(rest)
		}
		var text strings.Builder
		for _, piece := range rest[:end] {
			text.WriteString(piece.Text)
		}
		joined = append(joined, &Node{Text: text.String()})
		rest = rest[end:]
	}
	n.Children = joined
}
