// Package answer writes what the agent reads: the value or the failure, advice, the list of calls,
// notices and media. Its functions are pure.
package answer

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// Answer is what the agent gets. It may be shared between requests, so it must not be changed.
type Answer struct {
	Content []Content `json:"content"`
	IsError bool      `json:"isError,omitempty"`
	// Run is nil for a search.
	Run *RunInfo `json:"run,omitempty"`
	// Hits and Skills are what a search found: tool ids and skill names, in order.
	Hits   []string `json:"hits,omitempty"`
	Skills []string `json:"skills,omitempty"`
	// Question is set only when the request had CanAsk. The client should put it to its user and
	// hand the result to Reply. Content then says how the run stands meanwhile.
	Question *Question `json:"question,omitempty"`
	// ValueCut says that the answer holds only a part of the run's value.
	ValueCut bool `json:"valueCut,omitempty"`
	// Whole is set for a request that asked for it, if its run succeeds in this process.
	Whole *Whole `json:"-"`
}

// Whole is what a run that succeeded has to say, with nothing cut.
type Whole struct {
	Value Value
	// Remarks are its logs and notices.
	Remarks []string
}

// Text joins the answer's text blocks with newlines.
func (a *Answer) Text() string {
	texts := make([]string, 0, len(a.Content))
	for _, block := range a.Content {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Content is a block of MCP content: "text", "image" or "audio".
type Content struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	// Data is base64.
	Data     string `json:"data,omitempty"`
	MimeType string `json:"mimeType,omitempty"`
}

// RunInfo is _meta["codemode/run"].
type RunInfo struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	Calls  int    `json:"calls"`
	// Error is one of the Code constants or a gate's code.
	Error     string `json:"error,omitempty"`
	Truncated bool   `json:"truncated"`
}

// Question is something that a run asks the person at the client.
type Question struct {
	// Handle is random, works once, and only for the run's caller.
	Handle string `json:"handle"`
	// Params are the params of an MCP elicitation request.
	Params json.RawMessage `json:"params"`
}

// Status is how a run stands.
type Status string

// The statuses of a run. Running and AwaitingApproval are not errors.
const (
	Done             Status = "done"
	Failed           Status = "failed"
	Running          Status = "running"
	AwaitingApproval Status = "awaiting_approval"
)

// Value is what a script or a call gave: JSON, or the text of a string. Data is nil for undefined.
type Value struct {
	Data   []byte
	IsJSON bool
	// Attachments is nil, or a JSON array of the content blocks that came beside structured content.
	Attachments []byte
}

// TextBlock wraps a text as content.
func TextBlock(text string) Content { return Content{Type: "text", Text: text} }

// Size writes a number of bytes as every message does.
func Size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// Refusal answers a request that did not reach a run.
func Refusal(id string, why *Failure) *Answer {
	return &Answer{Content: []Content{TextBlock(why.Text)}, IsError: true, Run: &RunInfo{ID: id, Status: Failed, Error: why.Code}}
}

// With returns a copy of the answer that ends with one more block of text.
func (a *Answer) With(text string) *Answer {
	longer := *a
	longer.Content = append(slices.Clip(a.Content), TextBlock(text))
	return &longer
}

// Asking returns a copy of the answer that carries a question.
func (a *Answer) Asking(question *Question) *Answer {
	asking := *a
	asking.Question = question
	return &asking
}
