package runtime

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

	"github.com/tidwall/gjson"
)

const (
	// questionLife is how long a server's question waits for the user.
	questionLife = 10 * time.Minute
	// maxQuestion bounds a question. Larger arguments can only be approved by an operator, since the
	// person who decides must see them whole.
	maxQuestion = 64 << 10
)

// questions passes a downstream server's questions from its call to a waiting request, one at a time.
// The channels are nil for a client that cannot ask.
type questions struct {
	turn   chan struct{}
	opened chan struct{}

	mu      sync.Mutex
	open    *Question
	replies chan json.RawMessage
}

func (q *questions) current() *Question {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.open
}

func (q *questions) set(question *Question, replies chan json.RawMessage) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.open, q.replies = question, replies
}

// reply hands over the user's answer, if that question is still open.
func (q *questions) reply(handle string, result json.RawMessage) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.open != nil && q.open.Handle == handle {
		q.replies <- result
		q.open = nil
	}
}

// ask relays a server's question to the user. It goes through the store, since the reply may arrive
// at another process.
func (r *run) ask(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	if len(params) > maxQuestion {
		return nil, fmt.Errorf("the server's question is %s, and the limit is %s", bytesText(int64(len(params))), bytesText(maxQuestion))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, questionLife, fmt.Errorf("the user did not answer the server's question within %s", questionLife))
	defer cancel()
	defer context.AfterFunc(r.callCtx, cancel)()
	q, store := &r.questions, r.rt.options.Store
	select {
	case q.turn <- struct{}{}:
		defer func() { <-q.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}

	question, replies := &Question{Handle: rand.Text(), Params: params}, make(chan json.RawMessage, 1)
	version, err := r.publish()
	if err == nil {
		err = store.AskQuestion(ctx, r.id, version, question)
	}
	if err != nil {
		r.rt.options.Logger.Error("cannot store a question", "run", r.id, "error", err)
		return nil, errors.New("the server's question cannot reach the user, because codemode cannot reach its store")
	}
	q.set(question, replies)
	select {
	case q.opened <- struct{}{}:
	default:
	}
	select {
	case result := <-replies:
		return result, nil
	case <-ctx.Done():
		q.set(nil, nil)
		_ = store.AskQuestion(r.callCtx, r.id, version, nil) // Left open, it would only take a reply that nobody reads.
		return nil, context.Cause(ctx)
	}
}

// offerApproval adds a question to a parked run's answer, if the gate and the client allow one.
func (rt *Runtime) offerApproval(w *wait, parked *StoredRun, answer *Answer) *Answer {
	approval := parked.Approval
	if !w.CanAsk || w.asked || !approval.CallerMayApprove || len(approval.Args) > maxQuestion {
		return answer
	}
	message := fmt.Sprintf("Allow this call to %s, for the tenant %s?\n\n%s", approval.Tool, approval.Tenant, approval.VisibleArgs())
	if approval.Reason != "" {
		message += "\n\n" + approval.Reason
	}
	question := &Question{Handle: rand.Text(), Params: json.RawMessage(toScript(map[string]any{
		"message":         message,
		"requestedSchema": json.RawMessage(`{"type":"object","properties":{}}`),
	}))}
	if err := rt.options.Store.AskQuestion(w.ctx, parked.ID, parked.Version, question); err != nil {
		rt.options.Logger.Error("cannot store a question", "run", parked.ID, "error", err)
		return answer
	}
	return withQuestion(answer, question)
}

// Reply takes the MCP elicitation result for a Question, and then is Resume of the run that asked.
func (rt *Runtime) Reply(ctx context.Context, request Request, handle string, result json.RawMessage) *Answer {
	if !gjson.ValidBytes(result) || !gjson.ParseBytes(result).IsObject() {
		result = json.RawMessage(`{"action":"cancel"}`)
	}
	var stored *StoredRun
	var err error
	if !strings.ContainsFunc(handle, func(r rune) bool { return r > unicode.MaxASCII || r < ' ' }) {
		stored, err = rt.options.Store.AnswerQuestion(ctx, request.Caller, handle, result)
	}
	if stored == nil && err == nil {
		return refusal("", failf(CodeUnknownRun, "That question is no longer open. Resume the run to see how it stands."))
	}
	w := newWait(ctx, request, rt.limitsOf(request.Caller))
	defer w.close()
	if err == nil && stored.Approval != nil {
		err = rt.decideByCaller(w, stored.Approval, result)
	}
	if err != nil {
		rt.options.Logger.Error("cannot record a reply", "tenant", request.Caller.Tenant, "error", err)
		return refusal("", errStoreDown)
	}
	if r := rt.liveRun(request.Caller, stored.ID); r != nil {
		r.questions.reply(handle, result)
	}
	answer := rt.follow(w, stored.ID, false)
	rt.recordExchange(request.Caller, "", "", answer)
	return answer
}

// decideByCaller leaves the approval pending when the user dismissed the question.
func (rt *Runtime) decideByCaller(w *wait, approval *Approval, result json.RawMessage) (err error) {
	switch gjson.GetBytes(result, "action").Str {
	case "accept":
		_, err = rt.decide(w.ctx, approval.ID, ApprovedByCaller, w.Caller.ID)
	case "decline":
		_, err = rt.decide(w.ctx, approval.ID, Denied, w.Caller.ID)
	default:
		w.asked = true
	}
	if errors.Is(err, ErrNoApproval) {
		return nil // An operator was quicker.
	}
	return err
}
