// Package budget fits what leaves a run into a number of tokens, keeping its structure.
package budget

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Counter counts the tokens of a text. *metrics.Tokenizer is one.
type Counter interface {
	Count(text string) int
}

// Output is everything that a run wants to say.
type Output struct {
	// Value is compact JSON when IsJSON is set, and otherwise text.
	Value   []byte
	IsJSON  bool
	Logs    string
	Error   string
	Notices []string
}

// Fitted is an Output within its budget, in valid UTF-8. A part that was empty stays empty.
type Fitted struct {
	Value   string
	Logs    string
	Error   string
	Notices []string
	// CutNotice says how to get the rest, when the value was cut.
	CutNotice string
	// Truncated is set when any part was cut, and ValueCut when the value was.
	Truncated bool
	ValueCut  bool
}

// jointCost is set aside between two parts: a newline, which can also split the tokens beside it.
const jointCost = 3

// Fit cuts out so that its non-empty parts, joined by newlines, hold at most limit tokens.
// how is a sentence that tells the reader how to get the whole value.
// The counter is not used for an output that is small enough to fit for certain.
func Fit(out Output, limit int, how string, counter Counter) Fitted {
	whole := Fitted{Value: valid(string(out.Value)), Logs: valid(out.Logs), Error: valid(out.Error)}
	size := len(whole.Value) + len(whole.Logs) + len(whole.Error) + 2
	for _, notice := range out.Notices {
		whole.Notices = append(whole.Notices, valid(notice))
		size += len(whole.Notices[len(whole.Notices)-1]) + 1
	}
	if size <= limit { // a token is at least a byte
		return whole
	}

	f := fitter{whole: whole, isJSON: out.IsJSON, how: how, limit: limit, counter: counter}
	room := limit
	for {
		fitted := f.fit(room)
		over := f.count(fitted.joined()) - max(limit, 0)
		if over <= 0 {
			return fitted
		}
		room -= max(over, limit-room)
	}
}

func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func (f Fitted) joined() string {
	parts := slices.Concat([]string{f.Value, f.Error, f.Logs}, f.Notices, []string{f.CutNotice})
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

type fitter struct {
	whole   Fitted
	isJSON  bool
	how     string
	limit   int
	counter Counter
}

// The parts of an output, in the order in which they are cut. What one leaves unused goes to the value.
const (
	noticesPart = iota
	logsPart
	errorPart
	valuePart
)

// weights share out the budget when several parts are too large for it.
var weights = []int{noticesPart: 2, logsPart: 1, errorPart: 4, valuePart: 4}

func (f fitter) fit(room int) Fitted {
	texts := []string{strings.Join(f.whole.Notices, "\n"), f.whole.Logs, f.whole.Error, f.whole.Value}
	needs, total := make([]int, len(texts)), 0
	room += jointCost
	for i, text := range texts {
		if text != "" {
			needs[i] = f.countUpToLimit(text)
			total += needs[i]
			room -= jointCost
		}
	}
	if total <= room {
		return f.whole
	}

	shares, notice := share(room, needs, weights), ""
	if shares[valuePart] < needs[valuePart] {
		notice = f.cutNotice(room)
		room -= f.count(notice) + jointCost
		shares = share(room, needs, weights)
	}
	for i, text := range texts {
		if i == valuePart {
			shares[i] = min(room, needs[i]-min(1, len(notice)))
		}
		used := needs[i]
		if text != "" && used > shares[i] {
			cut := newText(text).cut
			if i == valuePart && f.isJSON && gjson.Valid(text) {
				cut = (&node{raw: strings.TrimSpace(text), maxChildren: f.limit}).cut
			}
			texts[i], used = f.largestCut(cut, len(text), shares[i])
		}
		room -= used
	}

	fitted := Fitted{Value: texts[valuePart], Logs: texts[logsPart], Error: texts[errorPart], Truncated: true}
	fitted.ValueCut = fitted.Value != f.whole.Value
	if shares[noticesPart] >= needs[noticesPart] {
		fitted.Notices = slices.Clone(f.whole.Notices)
	} else if texts[noticesPart] != "" {
		fitted.Notices = []string{texts[noticesPart]}
	}
	if fitted.ValueCut {
		fitted.CutNotice = notice
	}
	return fitted
}

// cutNotice returns the fullest notice that leaves a fair part of the room to the value.
func (f fitter) cutNotice(room int) string {
	full := fmt.Sprintf("The value has %d bytes and was cut to fit %d tokens; %s marks what is missing. %s",
		len(f.whole.Value), f.limit, ellipsis, f.how)
	for _, notice := range []string{strings.TrimSpace(full), f.how} {
		if f.count(notice)+jointCost <= room*2/3 {
			return notice
		}
	}
	return ""
}

// maxTokenBytes is the most bytes that count as one token. A real token holds up to 128 spaces, and
// counting a budget's worth of those, as often as a cut does, would take seconds.
const maxTokenBytes = 16

func (f fitter) count(text string) int { return max(f.counter.Count(text), len(text)/maxTokenBytes) }

// countUpToLimit counts a text exactly, unless its beginning alone is well past the limit.
func (f fitter) countUpToLimit(text string) int {
	for size := 4*max(f.limit, 0) + 64; size < len(text); size *= 2 {
		if n := f.count(text[:size]); n > f.limit+16 {
			return n
		}
	}
	return f.count(text)
}

// largestCut searches for the size in bytes at which a cut comes closest to a number of tokens.
func (f fitter) largestCut(cut func(size int) string, wholeSize, tokens int) (best string, used int) {
	const tries = 24
	fits, tooLarge := -1, wholeSize
	size := min(3*tokens, wholeSize-1)
	for try := 0; try < tries && tokens > 0 && fits < size && size < tooLarge; try++ {
		text := cut(size)
		n := f.count(text)
		if n > tokens {
			tooLarge = size
		} else {
			fits = size
			if n >= used {
				best, used = text, n
			}
		}
		if used >= tokens-tokens/40 {
			break
		}
		// Tokens grow about in step with bytes. Halving takes over where they do not.
		size = min(int(float64(size)*0.99*float64(tokens)/float64(max(n, 1))), 8*size+8)
		if size <= fits || size >= tooLarge || try >= 4 {
			size = min((fits+tooLarge)/2, 2*fits+8)
		}
	}
	return best, used
}

// share divides room so that each need is met, or else gets its weighted part of what the met ones leave.
// Nil weights are equal.
func share(room int, needs, weights []int) []int {
	weight := func(i int) int {
		if weights == nil {
			return 1
		}
		return weights[i]
	}
	order, weightLeft := make([]int, len(needs)), 0
	for i := range needs {
		order[i] = i
		weightLeft += weight(i)
	}
	slices.SortStableFunc(order, func(a, b int) int { return needs[a]*weight(b) - needs[b]*weight(a) })
	shares := make([]int, len(needs))
	for _, i := range order {
		shares[i] = min(needs[i], max(room, 0)*weight(i)/weightLeft)
		room -= shares[i]
		weightLeft -= weight(i)
	}
	return shares
}
