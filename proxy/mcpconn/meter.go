package mcpconn

import (
	"cmp"
	"io"
	"slices"

	"codemode/proxy/downstream"
)

// meter reads a stream of messages, and reserves memory before it reads far into a large one. While
// it waits for that, the server waits to write.
//
// On a stream that carries all answers, a message's id may come last. The oldest call then pays until
// the message has been read, and its own call afterwards.
type meter struct {
	source io.Reader
	// shared is set for a stream that carries all of a link's answers.
	shared *link
	// on is the request whose HTTP response the stream is, if any.
	on *request
	// size is how much has been read of the current message, and payer has reserved memory for all of it.
	size  int
	payer *request
}

func (m *meter) Read(buffer []byte) (int, error) {
	if m.size > downstream.SmallAnswer && (m.payer == nil || m.payer.ctx.Err() != nil) {
		m.reserve()
	}
	n, err := m.source.Read(buffer)
	m.size += n
	return n, err
}

// reserve finds no payer for a message that no call waits for, such as a list of tools.
func (m *meter) reserve() {
	var candidates []*request
	if m.on != nil {
		candidates = []*request{m.on}
	} else if m.shared != nil {
		m.shared.mu.Lock()
		candidates = m.shared.awaited()
		m.shared.mu.Unlock()
		slices.SortFunc(candidates, func(a, b *request) int { return cmp.Compare(a.id, b.id) })
	}
	for _, req := range candidates {
		canPay := !req.settled.Load() && req.ctx.Err() == nil && downstream.ReservationOf(req.ctx) != nil
		if canPay && req.fit(downstream.MaxMessage) == nil {
			m.payer = req
			return
		}
	}
}

// charge makes a request pay for its answer, in place of whoever has so far.
func (m *meter) charge(req *request, size int) error {
	if m.payer == req {
		m.payer = nil
	}
	m.next()
	return req.fit(size)
}

// next begins another message, and frees what no answer has taken over.
func (m *meter) next() {
	if m.payer != nil {
		_ = m.payer.fit(0) // shrinking cannot fail
	}
	m.size, m.payer = 0, nil
}

// fit reserves memory for an answer of size bytes.
func (r *request) fit(size int) error { return downstream.ReservationOf(r.ctx).Fit(r.ctx, size) }
