package mcpconn

import (
	"strings"
	"sync"
)

const tailSize = 4 << 10

// tail keeps the end of what a child has printed.
type tail struct {
	// unquoted keeps the output out of errors. The status, which only operators see, still has it.
	unquoted bool

	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p[max(0, len(p)-tailSize):]...)
	t.kept = t.kept[max(0, len(t.kept)-tailSize):]
	return len(p), nil
}

// String is empty for a nil tail.
func (t *tail) String() string {
	if t == nil {
		return ""
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.kept)
	if _, rest, cut := strings.Cut(text, "\n"); cut && len(text) == tailSize && strings.TrimSpace(rest) != "" {
		text = rest // a secret that is cut in two could no longer be recognised and hidden
	} else if len(text) == tailSize {
		text = strings.TrimLeftFunc(text, inToken)
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "\uFFFD")
}

// lastWords is the end of the output as a clause for an error message, or empty.
func (t *tail) lastWords() string {
	const most = 1000
	text := t.String()
	for len(text) > most {
		_, rest, cut := strings.Cut(text, "\n")
		if !cut {
			rest = excerpt(text, most-len("…"))
		}
		text = rest
	}
	if text == "" || t.unquoted {
		return ""
	}
	return "; its last output: " + text
}
