package downstream

import "encoding/json"

// Result is a tool's answer. Its slices may share memory and are never written to.
type Result struct {
	// Raw is the MCP result object as the source sent it.
	Raw        json.RawMessage
	IsError    bool
	Structured json.RawMessage
	Blocks     []Block
}

// Block is one item of a result's content.
type Block struct {
	Type string
	// Text is the decoded text of a text block, always valid UTF-8.
	Text []byte
	// Raw is the block's JSON.
	Raw json.RawMessage
}
