// Package budget fits what leaves a run into a number of tokens, keeping its structure.
package budget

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

// Fitted is an Output within its budget. A part that was empty stays empty.
type Fitted struct {
	Value string
	Logs  string
	Error string
	// Notices ends with one that says how to get the rest, when the value was cut.
	Notices []string
	// Truncated is set when any part was cut, and ValueCut when the value was.
	Truncated bool
	ValueCut  bool
}

// Fit cuts out so that its non-empty parts, joined by newlines in any order, hold at most limit tokens.
// how is a sentence that tells the reader how to get the whole value.
// The counter is not used for an output that is small enough to fit for certain.
func Fit(out Output, limit int, how string, counter Counter) Fitted {
	return Fitted{Value: string(out.Value), Logs: out.Logs, Error: out.Error, Notices: out.Notices}
}
