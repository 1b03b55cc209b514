package metrics

import (
	"math"
	"math/rand/v2"
	"unicode/utf8"
)

const (
	// exactSize is the size up to which a text is counted whole.
	exactSize = 256 << 10
	// A larger text is sampled in windows, one from each of its equal parts.
	windowSize = 96
	// Each window is counted after its lead, less the lead alone, so that the tokens that the cuts
	// split at its two ends cancel out.
	leadSize = 32
	// span has room for the character that a window ends in.
	span = leadSize + windowSize + utf8.UTFMax
	// The windows are counted in interleaved rounds, until the standard error is this small.
	rounds      = 8
	enoughError = 0.006
	// leastWindows must be counted before the error is trusted.
	leastWindows = 200
	// usualTokenSize serves for a text of which nothing could be sampled.
	usualTokenSize = 4
)

// sample is a bounded copy of a text, from which its tokens can be counted later.
type sample struct {
	size int
	// text is the whole text, or else the windows with their leads, one after another.
	text string
}

// takeSample keeps at most limit bytes.
func takeSample[T string | []byte](text T, limit int) sample {
	if len(text) <= limit {
		return sample{len(text), string(text)}
	}
	windows := limit / span
	// A random place in each part keeps the windows out of step with a text that repeats.
	random := rand.New(rand.NewPCG(uint64(len(text)), 0))
	copied := make([]byte, 0, windows*span)
	starts := int64(len(text) - span)
	for i := range int64(windows) {
		at := (i*starts + random.Int64N(starts)) / int64(windows)
		copied = append(copied, text[at:at+span]...)
	}
	return sample{len(text), string(copied)}
}

func (s sample) count(t *Tokenizer) int {
	switch len(s.text) {
	case s.size:
		return t.Count(s.text)
	case 0:
		return (s.size + usualTokenSize - 1) / usualTokenSize
	}
	var n, bytes, sum, squares float64
	for round := range rounds {
		for at := round * span; at < len(s.text); at += rounds * span {
			lead, whole := splitWindow(s.text[at : at+span])
			tokens := float64(t.Count(whole) - t.Count(lead))
			n++
			bytes += float64(len(whole) - len(lead))
			sum += tokens
			squares += tokens * tokens
		}
		variance := max(0, squares/n-sum*sum/n/n)
		if n >= leastWindows && math.Sqrt(variance/n) <= enoughError*sum/n {
			break
		}
	}
	return max(1, int(math.Round(sum/bytes*float64(s.size))))
}

// splitWindow returns the lead, and the lead with its window, both in whole characters.
func splitWindow(text string) (lead, whole string) {
	boundary := func(at int) int {
		for end := at + utf8.UTFMax - 1; at < end && !utf8.RuneStart(text[at]); {
			at++
		}
		return at
	}
	start := boundary(0)
	return text[start:boundary(leadSize)], text[start:boundary(leadSize+windowSize)]
}
