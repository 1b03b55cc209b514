package durable

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	"codemode/proxy"
	"codemode/runtime/internal/answer"
)

const (
	// questionLife is how long a server's question waits for the user.
	questionLife = 10 * time.Minute
	// maxQuestion bounds a question. Larger arguments can only be approved by an operator, since the
	// person who decides must see them whole.
	maxQuestion = 64 << 10
)

// questions passes a downstream server's questions from its call to a waiting request, one at a time.
type questions struct {
	// changed fires when a question opens, and when the next may be asked.
	changed signal

	mu     sync.Mutex
	asking bool
	open   *answer.Question
	reply  chan json.RawMessage
}

func newQuestion(params json.RawMessage) *answer.Question {
	return &answer.Question{Handle: rand.Text(), Params: params}
}

func (q *questions) takeTurn(ctx context.Context) error {
	for {
		changed := q.changed.next()
		q.mu.Lock()
		taken := q.asking
		q.asking = true
		q.mu.Unlock()
		if !taken {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (q *questions) set(asking bool, open *answer.Question, reply chan json.RawMessage) {
	q.mu.Lock()
	q.asking, q.open, q.reply = asking, open, reply
	q.mu.Unlock()
	q.changed.fire()
}

// Question returns the run's open question or nil, and a channel that is closed when that may have changed.
func (r *Run) Question() (*answer.Question, <-chan struct{}) {
	q := &r.questions
	changed := q.changed.next()
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.open, changed
}

// TakeReply hands the user's reply to the call that asked, if that question is still open.
func (r *Run) TakeReply(handle string, reply json.RawMessage) {
	q := &r.questions
	q.mu.Lock()
	defer q.mu.Unlock()
	if reply != nil && q.open != nil && q.open.Handle == handle {
		q.reply <- reply
		q.open = nil
	}
}

// Ask relays a server's question to the user. It goes through the store, since the reply may arrive
// at another process.
func (r *Run) Ask(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	if len(params) > maxQuestion {
		return nil, fmt.Errorf("the server's question is %s, and the limit is %s", answer.Size(int64(len(params))), answer.Size(maxQuestion))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, questionLife, fmt.Errorf("the user did not answer the server's question within %s", questionLife))
	defer cancel()
	if err := r.questions.takeTurn(ctx); err != nil {
		return nil, err
	}
	defer r.questions.set(false, nil, nil)

	question, reply := newQuestion(params), make(chan json.RawMessage, 1)
	if err := errors.Join(r.Announce(), r.storeQuestion(ctx, question)); err != nil {
		r.runs.Logger.Error("cannot store a question", "run", r.id, "error", err)
		return nil, errors.New("the server's question cannot reach the user, because codemode cannot reach its store")
	}
	r.questions.set(true, question, reply)
	select {
	case result := <-reply:
		return result, nil
	case <-ctx.Done():
		_ = r.storeQuestion(r.runs.ctx, nil) // Left open, it would only take a reply that nobody reads.
		return nil, context.Cause(ctx)
	}
}

func (r *Run) storeQuestion(ctx context.Context, question *answer.Question) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state != Running {
		return fmt.Errorf("the run is %s", r.state)
	}
	ctx, cancel := context.WithTimeout(ctx, StorePatience)
	defer cancel()
	return r.runs.Store.AskQuestion(ctx, r.id, r.version, question)
}

// AnswerQuestion uses up a question's handle, and records the reply for the process that asked. It
// returns the caller's run, or nil if no open question has that handle.
func (rs *Runs) AnswerQuestion(ctx context.Context, caller proxy.Caller, handle string, reply []byte) (*Row, error) {
	if strings.ContainsFunc(handle, func(r rune) bool { return r > unicode.MaxASCII || r < ' ' }) {
		return nil, nil
	}
	return rs.Store.AnswerQuestion(ctx, caller, handle, reply)
}
