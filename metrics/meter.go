package metrics

import (
	"encoding/json"
	"strings"
	"sync"
)

// meterBudget is the text that one run's messages may bring to be counted. Each message gets up to
// half of what is left, but at least leastSample, so limits.calls bounds the rest.
const (
	meterBudget = 256 << 10
	leastSample = 4 * span
)

// Part is a piece of a message. One field is set.
type Part struct {
	Text  string
	Bytes []byte // text too
	Image string // base64
	Audio string // base64
}

// Meter weighs the messages of one run, at a cost that is bounded for the whole run. It is safe for
// concurrent use.
type Meter struct {
	tokenizer *Tokenizer
	mu        sync.Mutex
	spent     int
}

// NewMeter returns the Meter for a run.
func (t *Tokenizer) NewMeter() *Meter { return &Meter{tokenizer: t} }

// Weigh takes a sample of a message, to be counted later, and keeps no reference to the parts. Call
// it as each result arrives, so that a long run does not hold its results.
func (m *Meter) Weigh(parts ...Part) *Weight {
	w := &Weight{tokenizer: m.tokenizer}
	for _, part := range parts {
		switch {
		case part.Image != "":
			w.tokens += ImageTokens(part.Image)
		case part.Audio != "":
			w.tokens += audioTokens(part.Audio)
		case part.Text != "":
			taken := takeSample(part.Text, m.allow(len(part.Text), len(parts)))
			taken.text = strings.Clone(taken.text)
			w.samples = append(w.samples, taken)
		case len(part.Bytes) > 0:
			w.samples = append(w.samples, takeSample(part.Bytes, m.allow(len(part.Bytes), len(parts))))
		}
	}
	return w
}

// allow returns how many bytes may be counted of one of a message's parts.
func (m *Meter) allow(size, parts int) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	allowed := min(size, max((meterBudget-m.spent)/2, leastSample/parts))
	m.spent += allowed
	return allowed
}

// Weight is the size of a message in tokens, which are counted when they are first asked for. It is
// safe for concurrent use. A nil Weight is that of an empty message.
type Weight struct {
	mu        sync.Mutex
	tokenizer *Tokenizer
	samples   []sample
	tokens    int
}

// Counted returns the Weight of a message that was counted earlier.
func Counted(tokens int) *Weight { return &Weight{tokens: tokens} }

// Count returns the message's tokens.
func (w *Weight) Count() int {
	if w == nil {
		return 0
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.samples {
		w.tokens += s.count(w.tokenizer)
	}
	w.samples = nil
	return w.tokens
}

// Uncounted is the number of bytes that wait to be counted.
func (w *Weight) Uncounted() (size int) {
	if w == nil {
		return 0
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, s := range w.samples {
		size += len(s.text)
	}
	return size
}

// MarshalJSON counts the message now, if that has not been done.
func (w *Weight) MarshalJSON() ([]byte, error) { return json.Marshal(struct{ Tokens int }{w.Count()}) }

// UnmarshalJSON restores a counted Weight.
func (w *Weight) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &struct{ Tokens *int }{&w.tokens})
}
