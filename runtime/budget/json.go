package budget

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

const (
	// maxDepth is where a value is cut as text. Each level reads its children once, so this keeps
	// the time linear.
	maxDepth = 24
	// smallValue is the size up to which a value is kept or dropped whole.
	smallValue = 24
	// usefulCut is the least size at which a cut value still tells something.
	usefulCut = 160
	// shortArray is the length up to which an array is a tuple, all of whose items matter alike.
	shortArray = 8
	// stub stands for a value that gets no room.
	stub = `"` + ellipsis + `"`
	// listNoteSize is about the size of the brackets and the note on missing items or keys.
	listNoteSize = 28
)

// node is a valid JSON value, which is read only as deep as a cut needs.
type node struct {
	// key is the member's name as JSON with its colon, or empty.
	key, raw string
	depth    int
	// maxChildren is more than could ever be shown.
	maxChildren int

	children []*node
	length   int
	text     *text
}

// cut returns valid JSON of about size bytes.
func (n *node) cut(size int) string { return string(n.appendCut(nil, size)) }

func (n *node) appendCut(out []byte, size int) []byte {
	isContainer := n.raw[0] == '{' || n.raw[0] == '['
	switch {
	case len(n.raw) <= max(size, smallValue) && (n.depth > 0 || len(n.raw) <= size):
		return append(out, n.raw...)
	case size < listNoteSize:
		return append(out, stub...)
	case n.raw[0] == '"' || isContainer && n.depth >= maxDepth:
		if n.text == nil {
			n.text = newText(gjson.Parse(n.raw).String())
		}
		// Escapes take room too, so the size is scaled by their share.
		out, _ = jsontext.AppendQuote(out, n.text.cut(size*len(n.text.whole)/len(n.raw)))
		return out
	case !isContainer:
		return fmt.Appendf(out, `"%s a number of %d characters"`, ellipsis, len(n.raw))
	}
	n.readChildren()
	return n.appendChildren(out, n.childSizes(size))
}

func (n *node) readChildren() {
	if n.children != nil {
		return
	}
	gjson.Parse(n.raw).ForEach(func(key, value gjson.Result) bool {
		n.length++
		if n.length <= max(n.maxChildren, 1) {
			child := &node{raw: value.Raw, depth: n.depth + 1, maxChildren: n.maxChildren}
			if n.raw[0] == '{' {
				child.key = key.Raw + ":"
			}
			n.children = append(n.children, child)
		}
		return true
	})
}

// childSizes chooses how many of the first children to show, and the size of each.
func (n *node) childSizes(size int) []int {
	if n.raw[0] == '{' || n.length <= shortArray {
		if sizes := fairSizes(n.children, size-2, size-2); len(sizes) == n.length {
			return sizes
		}
	}
	size -= listNoteSize
	if n.raw[0] == '{' && n.depth == 0 {
		// Not all keys fit. A little room goes to the first values, to show what they are like.
		return fairSizes(n.children, size, size*7/8)
	}
	var sizes []int
	left := size
	for _, child := range n.children {
		cost := len(child.key) + len(child.raw) + 1
		if cost > left {
			break
		}
		sizes = append(sizes, len(child.raw))
		left -= cost
	}
	// Rows stay whole, unless they are so large that much of the room would go unused.
	if rest := n.children[len(sizes):]; left > size/8 && (left >= usefulCut || len(sizes) == 0) {
		sizes = append(sizes, fairSizes(rest[:min(len(rest), 1+left/(8*usefulCut), shortArray)], left, left)...)
	}
	return sizes
}

// fairSizes shows as many children as fit in keyRoom at their smallest, and shares the rest of size among them.
func fairSizes(children []*node, size, keyRoom int) []int {
	var sizes, needs []int
	for _, child := range children {
		least := len(child.raw)
		if least > smallValue {
			least = len(stub)
		}
		cost := len(child.key) + least + 1
		keyRoom -= cost
		if keyRoom < 0 {
			break
		}
		size -= cost
		sizes = append(sizes, least)
		needs = append(needs, len(child.raw)-least)
	}
	shares := share(size, needs, nil)
	for i := range sizes {
		if shares[i] == needs[i] {
			sizes[i] += needs[i]
			size -= needs[i]
		}
	}
	// Where fair shares are too thin to tell anything, the first children get more and the last none.
	for i := range sizes {
		if shares[i] < needs[i] {
			extra := min(max(shares[i], usefulCut), needs[i], size)
			sizes[i] += extra
			size -= extra
		}
	}
	return sizes
}

func (n *node) appendChildren(out []byte, sizes []int) []byte {
	out = append(out, n.raw[0])
	noteKey := ellipsis
	for i, size := range sizes {
		if i > 0 {
			out = append(out, ',')
		}
		child := n.children[i]
		out = child.appendCut(append(out, child.key...), size)
		if strings.HasPrefix(child.key, `"`+noteKey) {
			noteKey = strings.Repeat(ellipsis, strings.Count(child.key, ellipsis)+1)
		}
	}
	if missing := n.length - len(sizes); missing > 0 {
		if len(sizes) > 0 {
			out = append(out, ',')
		}
		if n.raw[0] == '{' {
			out = fmt.Appendf(out, `"%s":"%d more keys"`, noteKey, missing)
		} else {
			out = fmt.Appendf(out, `"%s %d more items"`, ellipsis, missing)
		}
	}
	return append(out, n.raw[len(n.raw)-1])
}
