package calls

import (
	"bytes"
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"codemode/catalog/texts"
	"codemode/metrics"
	"codemode/runtime/internal/answer"
)

// A run holds on to what its calls returned, in case it fails. Few runs do, so all work on those
// results waits until then.

// maxSmallResult is the size up to which a failure shows a result by value.
const maxSmallResult = 400

// describe returns a call's Detail, or else the result to work it out from when it is needed.
func (q *Queue) describe(c *Call, result *Result) (detail string, held *answer.Value) {
	value := answer.Value{Data: result.Value.Data, IsJSON: result.Value.IsJSON}
	switch {
	case result.outcome != metrics.OutcomeOK:
		return texts.Clip(result.Problem, 200), nil
	case c.Form == Store, result.Rejected, result.Fatal != nil && value.Data == nil:
		return "", nil
	case q.makeRoom(c, int64(len(value.Data))):
		if c.IsTool() {
			value.Data = bytes.Clone(value.Data) // It may be a small part of a large message.
		}
		return "", &value
	}
	// A run that is out of CPU time does without the shape.
	_ = q.options.Account.Compute(q.ctx, func(context.Context) { detail = shapeOfValue(value) })
	return detail, nil
}

// makeRoom charges a result to the run. A small one, such as a new id, is held also past the limit.
func (q *Queue) makeRoom(c *Call, size int64) bool {
	used := &q.resultBytes
	if !c.IsTool() {
		used = &q.loadedBytes
	}
	if size > maxSmallResult && *used+size > q.options.Limits.Results || !q.options.Account.Grow(size) {
		return false
	}
	*used += size
	return true
}

// summarize fills in Detail and SmallResult.
func (c *Call) summarize() {
	c.Detail = shapeOfValue(*c.result)
	data := c.result.Data
	if len(data) > maxSmallResult {
		return
	}
	// Both mend invalid UTF-8, or leave the text as it is, when they fail.
	var text jsontext.Value
	if c.result.IsJSON {
		text = bytes.Clone(data)
		_ = text.Compact()
	} else {
		text, _ = jsontext.AppendQuote(nil, data)
	}
	c.SmallResult = string(text)
}

// KeepResults hands keep the results of tools that are not in the store yet, by the calls' numbers.
// It is not called if there are none, and reports whether it has stored them.
func (q *Queue) KeepResults(keep func(map[int]answer.Value) bool) {
	values := map[int]answer.Value{}
	var calls []*Call
	for _, c := range q.calls {
		if c.IsTool() && c.result != nil && !c.ResultKept {
			values[c.Number] = *c.result
			calls = append(calls, c)
		}
	}
	if len(calls) == 0 || !keep(values) {
		return
	}
	q.change(func() {
		for _, c := range calls {
			c.ResultKept = true
		}
	})
}

// KeptResults returns the numbers of the calls whose results are in the store.
func (q *Queue) KeptResults() (numbers []int) {
	for _, c := range q.calls {
		if c.ResultKept {
			numbers = append(numbers, c.Number)
		}
	}
	return numbers
}

func (q *Queue) number(c *Call) {
	if c.IsTool() {
		q.toolCalls++
		c.Number = q.toolCalls
	}
}
