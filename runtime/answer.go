package runtime

import (
	"encoding/json"
	"strings"

	"codemode/proxy"
)

// Request is one request of a client.
type Request struct {
	Caller proxy.Caller
	// Code is the script. Only Execute reads it.
	Code string
	// Wait ignores limits.reply, so that the answer is never "running".
	Wait bool
	// CanAsk says that the client can put a question to its user, by elicitation.
	CanAsk bool
	// Progress, when set, is told how the run is going while the request waits. It is called on
	// the request's own goroutine.
	Progress func(message string)
}

// SearchRequest holds the arguments of the search tool.
type SearchRequest struct {
	Query  string
	Server string
	Skill  string
	Code   string
	Limit  int
}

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

// The reasons for which a run fails, besides a gate's own code.
const (
	CodeSyntax      = "syntax"
	CodeException   = "exception"
	CodeCPULimit    = "cpu_limit"
	CodeMemoryLimit = "memory_limit"
	CodeWallLimit   = "wall_limit"
	CodeCallLimit   = "call_limit"
	CodeStalled     = "stalled"
	CodeTooLarge    = "too_large"
	CodeCancelled   = "cancelled"
	CodeDenied      = "denied"
	CodeBusy        = "busy"
	CodeInterrupted = "interrupted"
	CodeUnknownRun  = "unknown_run"
)

func textBlock(text string) Content { return Content{Type: "text", Text: text} }
