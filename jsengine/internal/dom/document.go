// Package dom parses HTML and XML into a flat form that lives in the script's own memory, so that a
// document is charged, collected and parked like any other value.
package dom

import (
	"bytes"
	"encoding/binary"

	"codemode/jsengine/internal/native"
)

// A document is the number of its nodes, a record for each, and then their names and values. Nodes
// are numbered in the order of the text, with an element's attributes before its children. Node 0
// is the document, so 0 also means none. platform/dom.js reads the same records.
const (
	fieldKind = iota
	fieldParent
	// fieldEnd is the first node after this one's descendants.
	fieldEnd
	fieldPrevious
	// fieldContent is the first node after this one's attributes.
	fieldContent
	// A node's name runs from fieldName to fieldValue, and its value from there to fieldValueEnd.
	fieldName
	fieldValue
	fieldValueEnd
	fieldCount

	wordSize   = 4
	recordSize = fieldCount * wordSize
)

// The kinds of node have the numbers of nodeType.
const (
	kindElement     = 1
	kindAttribute   = 2
	kindText        = 3
	kindInstruction = 7
	kindComment     = 8
	kindDocument    = 9
	kindDoctype     = 10
)

// builder writes a document, node by node in order.
type builder struct {
	records, texts native.Buffer
	// parent is the open element, and previous the last of its children so far.
	count, parent, previous int
}

func newBuilder(budget native.Budget) *builder {
	b := &builder{records: native.Buffer{Budget: budget}, texts: native.Buffer{Budget: budget}}
	b.records.Add(make([]byte, wordSize))
	b.add(kindDocument, "", "")
	return b
}

func (b *builder) set(node, field, value int) {
	binary.LittleEndian.PutUint32(b.records.Bytes[wordSize+node*recordSize+field*wordSize:], uint32(value))
}

func (b *builder) get(node, field int) int { return Document{data: b.records.Bytes}.get(node, field) }

// add appends a node to the open element. A new element is then the open one.
func (b *builder) add(kind int, name, value string) {
	if kind == kindText && b.previous != 0 && b.get(b.previous, fieldKind) == kindText {
		b.texts.AddString(value)
		b.set(b.previous, fieldValueEnd, len(b.texts.Bytes))
		return
	}
	node, start := b.count, len(b.texts.Bytes)
	b.count++
	b.texts.AddString(name)
	b.texts.AddString(value)
	var record [recordSize]byte
	for field, word := range [fieldCount]int{kind, b.parent, b.count, b.previous, b.count, start, start + len(name), len(b.texts.Bytes)} {
		binary.LittleEndian.PutUint32(record[field*wordSize:], uint32(word))
	}
	b.records.Add(record[:])
	switch kind {
	case kindAttribute:
		b.set(b.parent, fieldContent, b.count)
	case kindElement:
		b.parent, b.previous = node, 0
	default:
		b.previous = node
	}
}

func (b *builder) closeElement() {
	b.set(b.parent, fieldEnd, b.count)
	b.parent, b.previous = b.get(b.parent, fieldParent), b.parent
}

// finish returns the document in pieces.
func (b *builder) finish() [][]byte {
	b.closeElement()
	binary.LittleEndian.PutUint32(b.records.Bytes, uint32(b.count))
	return [][]byte{b.records.Bytes, b.texts.Bytes}
}

// Document reads what a parser wrote. A script that gets hold of the bytes and changes them can
// only end its own run: every read is bounded, and every loop is charged.
type Document struct {
	budget      native.Budget
	data, texts []byte
	isHTML      bool
}

// Open returns a view of a parser's pieces, joined.
func Open(budget native.Budget, data []byte, isHTML bool) Document {
	return Document{budget, data, data[wordSize+recordSize*int(binary.LittleEndian.Uint32(data)):], isHTML}
}

func (d Document) get(node, field int) int {
	return int(binary.LittleEndian.Uint32(d.data[wordSize+node*recordSize+field*wordSize:]))
}

func (d Document) kind(node int) int { return d.get(node, fieldKind) }

// Name returns a node's name, with its prefix.
func (d Document) Name(node int) []byte {
	return d.texts[d.get(node, fieldName):d.get(node, fieldValue)]
}

func (d Document) value(node int) []byte {
	return d.texts[d.get(node, fieldValue):d.get(node, fieldValueEnd)]
}

// hasName ignores the case of letters in HTML.
func (d Document) hasName(node int, name []byte) bool {
	own := d.Name(node)
	d.budget.Spend(recordSize + min(len(own), len(name)))
	return bytes.Equal(own, name) || d.isHTML && len(own) == len(name) && bytes.EqualFold(own, name)
}

// Attribute returns the value of an element's attribute.
func (d Document) Attribute(element int, name []byte) (value []byte, ok bool) {
	for node := element + 1; node < d.get(element, fieldContent); node++ {
		if d.hasName(node, name) {
			d.budget.Spend(len(d.value(node)))
			return d.value(node), true
		}
	}
	return nil, false
}

// Text returns a node's textContent.
func (d Document) Text(node int) []byte {
	if kind := d.kind(node); kind != kindElement && kind != kindDocument {
		return d.value(node)
	}
	out := native.Buffer{Budget: d.budget}
	for inner := node + 1; inner < d.get(node, fieldEnd); inner++ {
		if d.budget.Spend(8); d.kind(inner) == kindText {
			out.Add(d.value(inner))
		}
	}
	return out.Bytes
}
