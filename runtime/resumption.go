package runtime

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"sync"

	"codemode/proxy"
	"codemode/proxy/gate"
	"codemode/runtime/internal/durable"
)

// A run under way takes on the groups and forwarded headers of each request that resumes it. No
// header's value passes through the store, so from another process the run learns only which
// headers the request had. It goes on with its own values of those, and sends nothing without the others.

// resumption is a request as the store passes it on.
type resumption struct {
	// Request tells it from an earlier one that was alike.
	Request string
	Headers []string
	Groups  gate.Groups
}

// resumptions is what a run remembers of the requests that have resumed it.
type resumptions struct {
	mu sync.Mutex
	// values are the latest that have reached this process, and taken is the latest resumption from the store.
	values proxy.Forwarded
	taken  []byte
}

// resumeFor is for a request in the run's own process.
func (r *run) resumeFor(request Request) {
	r.resumptions.mu.Lock()
	defer r.resumptions.mu.Unlock()
	r.resumptions.values = request.Forwarded
	r.view.Resume(request.Forwarded, r.opening.Forwarded)
	r.view.ResumeAs(request.Caller)
}

// noteResumption tells the process that has a run of a request in this one, if that could matter to it.
func (s subject) noteResumption(w *waiter, journal durable.Journal) error {
	hasToken := w.Caller.User != "" && w.Caller.Key == ""
	if w.noted || w.cancel || !hasToken && journal.Forwarded == nil {
		return nil
	}
	w.noted = true
	encoded, _ := json.Marshal(resumption{rand.Text(), w.Forwarded.Names(), w.Caller.Groups}) // plain data
	return s.rt.options.Store.NoteResumption(w.ctx, s.id, encoded)
}

// ResumedElsewhere implements durable.Live.
func (r *run) ResumedElsewhere(encoded []byte) {
	r.resumptions.mu.Lock()
	defer r.resumptions.mu.Unlock()
	var request resumption
	if bytes.Equal(encoded, r.resumptions.taken) || json.Unmarshal(encoded, &request) != nil {
		return
	}
	r.resumptions.taken = encoded
	r.view.Resume(r.resumptions.values.Only(request.Headers), r.opening.Forwarded)
	r.view.ResumeAs(proxy.Caller{Groups: request.Groups})
}
