package downstream

import (
	"bytes"
	"encoding/json"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Result is a tool's answer. Its slices may share memory and are never written to.
type Result struct {
	// Raw is the MCP result object as the source sent it.
	Raw        json.RawMessage
	IsError    bool
	Structured json.RawMessage
	Blocks     []Block
	// Incomplete marks a result whose resultType is not "complete". Conn.Call never returns one.
	Incomplete bool

	unwrap sync.Once
	data   []byte
	isJSON bool
}

// Block is one item of a result's content.
type Block struct {
	Type string
	// Text is the decoded text of a text block, always valid UTF-8.
	Text []byte
	// Raw is the block's JSON.
	Raw json.RawMessage
}

const textBlock = "text"

// Data is what a call resolves to in a script, as valid JSON or else as plain text:
//
//   - with a block that is not text, an array with one item per block, so that none is dropped
//   - else the structured content, if there is any
//   - else null for no block, the text of one block, or an array for several
//
// A text that holds a JSON object or array counts as that value. The work is done once.
func (r *Result) Data() (data []byte, isJSON bool) {
	r.unwrap.Do(func() {
		switch {
		case r.hasMedia():
			r.data, r.isJSON = r.blockArray(), true
		case r.Structured != nil:
			r.data, r.isJSON = r.Structured, true
		case len(r.Blocks) == 0:
			r.data, r.isJSON = []byte("null"), true
		case len(r.Blocks) == 1:
			r.data, r.isJSON = r.Blocks[0].Text, holdsJSON(r.Blocks[0].Text)
		default:
			r.data, r.isJSON = r.blockArray(), true
		}
	})
	return r.data, r.isJSON
}

// Text is the text blocks exactly as sent, with a line break between two of them. A result that
// has none gives the JSON of its structured content, if any.
func (r *Result) Text() []byte {
	var texts [][]byte
	for _, block := range r.Blocks {
		if block.Type == textBlock {
			texts = append(texts, block.Text)
		}
	}
	switch len(texts) {
	case 0:
		return r.Structured
	case 1:
		return texts[0]
	}
	return bytes.Join(texts, []byte("\n"))
}

// hasMedia reports whether a block is something other than text, such as an image or a resource.
func (r *Result) hasMedia() bool {
	for _, block := range r.Blocks {
		if block.Type != textBlock {
			return true
		}
	}
	return false
}

func (r *Result) blockArray() []byte {
	array := append(make([]byte, 0, len(r.Raw)), '[')
	for i, block := range r.Blocks {
		if i > 0 {
			array = append(array, ',')
		}
		switch {
		case block.Type != textBlock:
			array = append(array, block.Raw...)
		case holdsJSON(block.Text):
			array = append(array, block.Text...)
		default:
			array, _ = jsontext.AppendQuote(array, block.Text) // fails only on invalid UTF-8
		}
	}
	return append(array, ']')
}

func holdsJSON(text []byte) bool {
	value := jsontext.Value(text)
	kind := value.Kind()
	return (kind == '{' || kind == '[') && value.IsValid(Lenient())
}
