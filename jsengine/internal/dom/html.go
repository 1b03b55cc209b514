package dom

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"unsafe"

	"golang.org/x/net/html"

	"codemode/jsengine/internal/native"
)

// ParseHTML reads a page as a browser does, and returns the document in pieces.
func ParseHTML(budget native.Budget, text []byte) ([][]byte, error) {
	source := &htmlSource{budget: budget, text: bytes.TrimPrefix(text, []byte("\ufeff"))}
	root, err := html.ParseWithOptions(source, html.ParseOptionEnableScripting(false), source.watch())
	if source.stop != nil {
		panic(source.stop)
	}
	if err != nil {
		return nil, native.RangeError("DOMParser: %v", err)
	}
	b := newBuilder(budget)
	addChildren(b, root)
	return b.finish(), nil
}

// addChildren recurses no deeper than the 512 levels that the parser allows.
func addChildren(b *builder, parent *html.Node) {
	for node := range parent.ChildNodes() {
		switch node.Type {
		case html.TextNode:
			b.add(kindText, "", node.Data)
		case html.DoctypeNode:
			b.add(kindDoctype, node.Data, "")
		case html.ElementNode:
			b.add(kindElement, node.Data, "")
			for _, attribute := range node.Attr {
				b.add(kindAttribute, qualified(attribute.Namespace, attribute.Key), attribute.Val)
			}
			addChildren(b, node)
			b.closeElement()
		default:
			b.add(kindComment, "", node.Data)
		}
	}
}

func qualified(prefix, name string) string {
	if prefix == "" {
		return name
	}
	return prefix + ":" + name
}

const (
	htmlNodeSize      = int(unsafe.Sizeof(html.Node{}))
	htmlAttributeSize = int(unsafe.Sizeof(html.Attribute{}))
)

// htmlSource feeds the parser one tag at a time, and charges for the nodes that it makes.
type htmlSource struct {
	budget native.Budget
	text   []byte
	inTag  bool
	// formatting is the parser's list of active formatting elements, and seen what it last held.
	formatting *[]*html.Node
	seen       []*html.Node
	// tokenizer is the parser's, and attributes those of the tag that it is reading.
	tokenizer  *html.Tokenizer
	attributes reflect.Value
	// references counts the ampersands of the token that is being read, and fed is the size of the last piece.
	references, fed int
	// stop is the budget's panic, which the parser would turn into an error.
	stop any
}

// watch finds the parts of the parser that show its costs, which it does not export. HTML copies the
// unclosed formatting elements into each later paragraph, so four bytes can make hundreds of nodes.
func (s *htmlSource) watch() html.ParseOption {
	return reflect.MakeFunc(reflect.TypeFor[html.ParseOption](), func(parser []reflect.Value) []reflect.Value {
		s.formatting = fieldOf[[]*html.Node](parser[0], "afe")
		s.tokenizer = *fieldOf[*html.Tokenizer](parser[0], "tokenizer")
		s.attributes = reflect.ValueOf(s.tokenizer).Elem().FieldByName("attr")
		return nil
	}).Interface().(html.ParseOption)
}

func fieldOf[T any](parser reflect.Value, name string) *T {
	field := parser.Elem().FieldByName(name)
	if !field.CanConvert(reflect.TypeFor[T]()) {
		panic("the parser of x/net/html has changed its field " + name)
	}
	return (*T)(field.Addr().UnsafePointer())
}

// The parser cannot be stopped while it works on one token, so these bound that work.
const maxAttributes, maxReferences = 10_000, 250_000

func (s *htmlSource) checkToken(piece []byte) error {
	if len(s.tokenizer.Raw()) < s.fed {
		s.references = 0
	}
	s.references += bytes.Count(piece, []byte("&"))
	s.fed = len(piece)
	if s.attributes.Len() > maxAttributes {
		return fmt.Errorf("a tag has more than %d attributes", maxAttributes)
	}
	if s.references > maxReferences {
		return fmt.Errorf("one tag or run of text has more than %d ampersands", maxReferences)
	}
	return nil
}

func (s *htmlSource) Read(p []byte) (n int, err error) {
	if len(s.text) == 0 {
		return 0, io.EOF
	}
	defer func() {
		s.stop = recover()
		if s.stop != nil {
			n, err = 0, io.ErrUnexpectedEOF
		}
	}()
	piece := s.text[:min(len(s.text), len(p), native.Piece)]
	if end := bytes.IndexByte(piece, '>'); end >= 0 {
		piece = piece[:end+1]
	}
	if err := s.checkToken(piece); err != nil {
		return 0, err
	}
	size := len(piece) + s.nodesIn(piece) + s.newFormatting()
	s.budget.Hold(size)
	s.budget.Spend(2 * size)
	s.text = s.text[len(piece):]
	return copy(p, piece), nil
}

// nodesIn estimates the memory of the nodes and attributes that a piece makes.
func (s *htmlSource) nodesIn(piece []byte) (size int) {
	for _, c := range piece {
		switch {
		case c == '<':
			s.inTag = true
		case c == '>' && s.inTag:
			// A tag makes an element or ends one, and text may follow it.
			s.inTag, size = false, size+htmlNodeSize
		case s.inTag && (c <= ' ' || c == '/' || c == '"' || c == '\''):
			size += htmlAttributeSize / 3
		}
	}
	return size
}

func (s *htmlSource) newFormatting() (size int) {
	for i, node := range *s.formatting {
		if i >= len(s.seen) || s.seen[i] != node {
			size += htmlNodeSize + htmlAttributeSize*len(node.Attr)
		}
	}
	s.seen = append(s.seen[:0], *s.formatting...)
	return size
}
