package metrics

import (
	"context"
	"strings"
	"time"
)

// The history keeps this much of a run. Counts and totals always cover the whole of it.
const (
	keptScript = 32 << 10
	keptAnswer = 16 << 10
	// Later calls keep their tool, times and outcome, but no text.
	callsWithText = 200
	// longestSecret is how far past an excerpt's end secrets are looked for.
	longestSecret = 4 << 10
)

// Sink keeps the history. *store.Store is one.
type Sink interface {
	// WriteHistory stores all of a batch or none of it.
	WriteHistory(ctx context.Context, batch *Batch) error
	// PruneHistory deletes what is older than a time, and then runs until the rest fits in maxBytes.
	PruneHistory(ctx context.Context, before time.Time, maxBytes int64) error
}

// Batch is what has been recorded since the last one.
type Batch struct {
	Runs      []Record
	Decisions []Decision
	// Totals are to be added to those stored.
	Totals map[Period]*Totals
}

// Period is an hour of one tenant.
type Period struct {
	Tenant string
	// Hour is its start, in Unix milliseconds.
	Hour int64
}

// Tokens are what some work cost through codemode, and what it would have cost with a flat list.
type Tokens struct {
	Definitions     int64 `json:"definitions,omitzero"`
	Search          int64 `json:"search,omitzero"`
	Input           int64 `json:"input,omitzero"`
	Output          int64 `json:"output,omitzero"`
	FlatDefinitions int64 `json:"flatDefinitions,omitzero"`
	FlatInput       int64 `json:"flatInput,omitzero"`
	FlatOutput      int64 `json:"flatOutput,omitzero"`
}

// Spent is the cost through codemode.
func (t Tokens) Spent() int64 { return t.Definitions + t.Search + t.Input + t.Output }

// Flat is the cost with a flat list.
func (t Tokens) Flat() int64 { return t.FlatDefinitions + t.FlatInput + t.FlatOutput }

// Saved is negative for a loss.
func (t Tokens) Saved() int64 { return t.Flat() - t.Spent() }

func (t *Tokens) add(more Tokens) {
	t.Definitions += more.Definitions
	t.Search += more.Search
	t.Input += more.Input
	t.Output += more.Output
	t.FlatDefinitions += more.FlatDefinitions
	t.FlatInput += more.FlatInput
	t.FlatOutput += more.FlatOutput
}

// Totals sum up some runs and searches.
type Totals struct {
	Runs   int64 `json:"runs"`
	Failed int64 `json:"failed"`
	// Losses are the runs that cost more than they saved.
	Losses   int64  `json:"losses"`
	Calls    int64  `json:"calls"`
	Searches int64  `json:"searches"`
	Misses   int64  `json:"misses"`
	Tokens   Tokens `json:"tokens"`
}

// Add adds more to t.
func (t *Totals) Add(more Totals) {
	t.Runs += more.Runs
	t.Failed += more.Failed
	t.Losses += more.Losses
	t.Calls += more.Calls
	t.Searches += more.Searches
	t.Misses += more.Misses
	t.Tokens.add(more.Tokens)
}

// Record is a run as the history keeps it: bounded in size, and without configured secrets.
type Record struct {
	ID        string `json:"id"`
	Tenant    string `json:"tenant"`
	Caller    string `json:"caller,omitzero"`
	Script    string `json:"script,omitzero"`
	Answer    string `json:"answer,omitzero"`
	Status    string `json:"status"`
	Error     string `json:"error,omitzero"`
	Truncated bool   `json:"truncated,omitzero"`
	// Ended is in Unix milliseconds.
	Ended    int64         `json:"ended"`
	Duration time.Duration `json:"duration"`
	CPU      time.Duration `json:"cpu,omitzero"`
	Queue    time.Duration `json:"queue,omitzero"`
	// Tokens include the caller's searches and other exchanges since its last run.
	Tokens Tokens       `json:"tokens"`
	Calls  []CallRecord `json:"calls,omitzero"`
}

// Failed reports whether the run ended with an error.
func (r *Record) Failed() bool { return r.Status != statusDone }

// CallRecord is a call as the history keeps it. Results are counted, but not kept.
type CallRecord struct {
	// Tool is "server/tool", or empty when the script named a tool that does not exist.
	Tool     string        `json:"tool,omitzero"`
	Start    time.Duration `json:"start"`
	Duration time.Duration `json:"duration"`
	Outcome  Outcome       `json:"outcome"`
	Gate     string        `json:"gate,omitzero"`
	// Args and Error are the beginnings of the arguments and of a failed call's result.
	Args         string `json:"args,omitzero"`
	Error        string `json:"error,omitzero"`
	ArgTokens    int    `json:"argTokens,omitzero"`
	ResultTokens int    `json:"resultTokens,omitzero"`
}

// Decision is a person's answer to a parked call.
type Decision struct {
	At     time.Time
	Tenant string
	// By is who decided, Run the parked run, and Tool the call's "server/tool".
	By, Run, Tool string
	Approved      bool
}

// size is about the memory that the record holds.
func (r *Record) size() int {
	size := 256 + len(r.Script) + len(r.Answer)
	for i := range r.Calls {
		size += 128 + len(r.Calls[i].Args) + len(r.Calls[i].Error)
	}
	return size
}

// excerpt returns the beginning of a text, without secrets. It looks past the cut, so that a secret
// that the cut would split is still known for one.
func (r *Recorder) excerpt(text string, size int) string {
	if text == "" || r.options.Sink == nil {
		return ""
	}
	if len(text) > size+longestSecret {
		text = r.options.Redact(text[:size+longestSecret])
		size = min(size, max(0, len(text)-longestSecret))
	} else if text = r.options.Redact(text); len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}
