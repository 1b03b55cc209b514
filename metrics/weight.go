package metrics

import (
	"encoding/json"
	"strings"
	"sync"
)

const (
	// previewSize is how much of a call's arguments, or of its error, enters the history.
	previewSize = 1 << 10
	// countSoonSize is the size of sample that is counted, and freed, without waiting for its run to end.
	countSoonSize = 2 << 10
)

// Part is a piece of a message. One field is set.
type Part struct {
	Text  string
	Bytes []byte // text too
	Image string // base64
	Audio string // base64
}

// Weight is the size of a message in tokens, counted in the background. It survives a round trip
// through encoding/json. A nil Weight is that of an empty message.
type Weight struct {
	mu sync.Mutex
	// recorder is set for as long as the samples are uncounted and the head is unredacted.
	recorder *Recorder
	samples  []sample
	first    [1]sample // spares most messages an allocation
	head     string
	weighed
}

type weighed struct {
	Tokens  int
	Preview string
}

// Weigh takes a bounded sample of a message, and keeps no reference to the parts. Call it as each
// result arrives, so that a long run does not hold its results. The first bytes are kept for the history.
func (r *Recorder) Weigh(parts ...Part) *Weight {
	if r == nil {
		return nil
	}
	w := &Weight{recorder: r}
	w.samples = w.first[:0]
	for _, part := range parts {
		switch {
		case part.Image != "":
			w.Tokens += ImageTokens(part.Image)
		case part.Audio != "":
			w.Tokens += audioTokens(part.Audio)
		case part.Text != "":
			addSample(w, part.Text, takeSample(part.Text).detached())
		case len(part.Bytes) > 0:
			addSample(w, part.Bytes, takeSample(part.Bytes))
		}
	}
	size := 0
	for _, s := range w.samples {
		size += len(s.text)
	}
	if size > countSoonSize {
		r.enqueue(job{weight: w}, size)
	}
	return w
}

func addSample[T string | []byte](w *Weight, text T, s sample) {
	if len(w.samples) == 0 {
		if w.head = s.text; s.size > exactSize {
			w.head = strings.Clone(string(text[:previewSize+longestSecret+1]))
		}
	}
	w.samples = append(w.samples, s)
}

// settle counts the samples, the first time, and lets go of them.
func (w *Weight) settle() weighed {
	if w == nil {
		return weighed{}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if r := w.recorder; r != nil {
		for _, s := range w.samples {
			w.Tokens += s.count(r.options.Tokenizer)
		}
		w.Preview = r.excerpt(w.head, previewSize)
		w.recorder, w.samples, w.first, w.head = nil, nil, [1]sample{}, ""
	}
	return w.weighed
}

// Count returns the message's tokens, counting them now if that has not been done.
func (w *Weight) Count() int { return w.settle().Tokens }

// MarshalJSON counts the message now, if that has not been done.
func (w *Weight) MarshalJSON() ([]byte, error) { return json.Marshal(w.settle()) }

// UnmarshalJSON restores a counted Weight.
func (w *Weight) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &w.weighed) }
