package downstream

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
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
	// Script is set, and nothing else, when the tool is a saved script, which the caller must run.
	Script *Script

	unwrap sync.Once
	data   []byte
	isJSON bool
}

// Script is a saved script with the arguments of one call. File names it in errors.
type Script struct {
	File, Source string
	Args         json.RawMessage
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
//   - the structured content, if there is any
//   - else null for no block, and the text of a single text block
//   - else an array with one item per block, so that none is dropped
//
// A text that holds a JSON object or array counts as that value. The work is done once.
func (r *Result) Data() (data []byte, isJSON bool) {
	r.unwrap.Do(func() {
		switch {
		case r.Structured != nil:
			r.data, r.isJSON = r.Structured, true
		case len(r.Blocks) == 0:
			r.data, r.isJSON = []byte("null"), true
		case len(r.Blocks) == 1 && r.Blocks[0].Type == textBlock:
			r.data, r.isJSON = r.Blocks[0].Text, holdsJSON(r.Blocks[0].Text)
		default:
			r.data, r.isJSON = blockArray(r.Blocks), true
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

// Attachments returns, as a JSON array, the blocks that Data leaves out and that are not text: the
// images, links and resources beside structured content. It is nil if there are none.
func (r *Result) Attachments() []byte {
	if r.Structured == nil || !slices.ContainsFunc(r.Blocks, func(block Block) bool { return block.Type != textBlock }) {
		return nil
	}
	// Some servers, such as the reference one for files, repeat their blocks in the structured content.
	repeated := map[string]bool{}
	for _, block := range gjson.GetBytes(r.Structured, "content").Array() {
		repeated[block.Raw] = true
	}
	leftOut := slices.DeleteFunc(slices.Clone(r.Blocks), func(block Block) bool { return block.Type == textBlock || repeated[string(block.Raw)] })
	if len(leftOut) == 0 {
		return nil
	}
	return blockArray(leftOut)
}

func blockArray(blocks []Block) []byte {
	size := 2
	for _, block := range blocks {
		size += len(block.Raw) + 1
	}
	array := append(make([]byte, 0, size), '[')
	for i, block := range blocks {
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
