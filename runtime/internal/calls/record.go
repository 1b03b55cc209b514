package calls

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize/english"

	"codemode/proxy"
	"codemode/runtime/internal/answer"
)

// maxUnbudgeted is as far as tools with no budget can raise a run's, in tokens.
const maxUnbudgeted = 25_000

// Record is a copy of all that a Queue knows.
type Record struct {
	Calls  []Call
	Budget Budget
	// Approvals are those that people have given for the rest of the run.
	Approvals []proxy.Approval
}

// Tools counts the calls that go to a server.
func (r Record) Tools() (count int) {
	for i := range r.Calls {
		if r.Calls[i].IsTool() {
			count++
		}
	}
	return count
}

// Shown returns the calls that match, as an answer shows them. A nil match takes all.
func (r Record) Shown(match func(*Call) bool) (shown []answer.Call) {
	for i := range r.Calls {
		if match == nil || match(&r.Calls[i]) {
			shown = append(shown, r.Calls[i].Shown())
		}
	}
	return shown
}

// Progress says how far the calls have come.
func (r Record) Progress() string {
	done := len(r.Shown(func(c *Call) bool { return c.Stage == Settled }))
	text := english.Plural(done, "call", "") + " done"
	if at := slices.IndexFunc(r.Calls, func(c Call) bool { return c.Stage < Held }); at >= 0 {
		text += ", waiting for " + r.Calls[at].Label()
	}
	return text
}

// ArgBytes is the size of the arguments that the record holds.
func (r Record) ArgBytes() (size int64) {
	for i := range r.Calls {
		size += int64(len(r.Calls[i].Args))
	}
	return size
}

// Budget works out a run's budget from the tools that it called.
type Budget struct {
	// Largest is the largest budget among them, and Extra the tokens from those that have none.
	Largest, Extra int
}

func (b *Budget) add(more Budget) {
	b.Largest = max(b.Largest, more.Largest)
	b.Extra += more.Extra
}

// Tokens is the run's budget, given that of a run with no calls.
func (b Budget) Tokens(output int) int {
	base := cmp.Or(b.Largest, output)
	return max(base, min(base+b.Extra, maxUnbudgeted))
}
