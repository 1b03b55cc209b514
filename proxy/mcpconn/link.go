package mcpconn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"codemode/proxy/downstream"
)

// noticeTimeout bounds the sending of a message that nobody waits for.
const noticeTimeout = 5 * time.Second

// wire carries a link's messages. What arrives, it hands to link.receive.
type wire interface {
	// send delivers one message; req is nil unless an answer is due. An error is marked
	// downstream.ErrNotSent only if the server cannot have acted on the message.
	send(ctx context.Context, line []byte, req *request) error
	// abandon tells the server that nobody waits for the answer to req any more.
	abandon(req *request)
	// close frees what the wire holds, once the link has ended.
	close()
}

// request is a message that awaits its answer.
type request struct {
	method string
	params []byte
	header http.Header
	// call is set for tools/call and its task, during which a server may ask questions.
	call *downstream.Call

	id  int64
	ctx context.Context
	// outcome gets the first answer, and settled is set when it has.
	outcome chan outcome
	settled atomic.Bool
	// asking counts the open questions, and unasked is the last one that could not be put.
	// The link's mutex guards both.
	asking  int
	unasked error
}

type outcome struct {
	result *downstream.Result
	err    error
}

func (r *request) settle(result *downstream.Result, err error) {
	if r.settled.CompareAndSwap(false, true) {
		r.outcome <- outcome{result, err}
	}
}

// link is one JSON-RPC conversation with a server: a process's life, or an HTTP session.
type link struct {
	wire wire
	host downstream.Host
	// ctx ends with the link, and its cause says why.
	ctx context.Context
	end context.CancelCauseFunc

	protocol atomic.Pointer[string]
	// listening gets a token whenever a stream of notifications has opened.
	listening chan struct{}

	mu       sync.Mutex
	lastID   int64
	pending  map[int64]*request
	incoming map[string]context.CancelFunc
	retired  bool
}

func newLink(ctx context.Context, host downstream.Host) *link {
	l := &link{
		host:      host,
		listening: make(chan struct{}, 1),
		pending:   map[int64]*request{},
		incoming:  map[string]context.CancelFunc{},
	}
	l.ctx, l.end = context.WithCancelCause(ctx)
	l.protocol.Store(new(string))
	return l
}

// version is the MCP revision in use, or empty before the handshake.
func (l *link) version() string { return *l.protocol.Load() }

func (l *link) modern() bool { return l.version() >= mcp.ProtocolVersion20260728 }

// ask sends a request and waits for its answer.
func (l *link) ask(ctx context.Context, req *request) (*downstream.Result, error) {
	if err := l.register(ctx, req); err != nil {
		return nil, err
	}
	defer l.forget(req)
	err := l.wire.send(ctx, frame(req.id, req.method, req.params), req)
	if err == nil {
		select {
		case out := <-req.outcome:
			return out.result, out.err
		case <-ctx.Done():
		case <-l.ctx.Done():
		}
	}
	switch {
	case req.settled.Load():
		out := <-req.outcome
		return out.result, out.err
	case errors.Is(err, downstream.ErrNotSent):
		return nil, err
	case l.ctx.Err() != nil:
		return nil, mark(context.Cause(l.ctx), errDropped)
	case ctx.Err() != nil:
		if req.method != string(mcp.MethodInitialize) && req.method != string(mcp.MethodServerDiscover) {
			go l.wire.abandon(req)
		}
		return nil, context.Cause(ctx)
	}
	return nil, err
}

func (l *link) register(ctx context.Context, req *request) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if ctx.Err() != nil {
		return notSent(context.Cause(ctx))
	}
	if l.ctx.Err() != nil {
		return notSent(context.Cause(l.ctx), errGone)
	}
	l.lastID++
	req.id, req.ctx, req.outcome = l.lastID, ctx, make(chan outcome, 1)
	l.pending[req.id] = req
	return nil
}

func (l *link) forget(req *request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.pending, req.id)
	l.endIfDrained()
}

// retire ends the link once the requests under way have their answers.
func (l *link) retire() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.retired = true
	l.endIfDrained()
}

func (l *link) endIfDrained() {
	if l.retired && len(l.awaited()) == 0 {
		l.end(errGone)
	}
}

// awaited lists the requests that a caller waits for. The mutex must be held.
func (l *link) awaited() (requests []*request) {
	for _, req := range l.pending {
		if req.method != string(mcp.MethodSubscriptionsListen) {
			requests = append(requests, req)
		}
	}
	return requests
}

// tell sends a message that has no answer, and does not care whether it arrives.
func (l *link) tell(line []byte) {
	ctx, cancel := context.WithTimeout(l.ctx, noticeTimeout)
	defer cancel()
	if err := l.wire.send(ctx, line, nil); err != nil {
		l.host.Logger.Debug("a message to the server was lost", "error", err)
	}
}

func (l *link) tellCancelled(req *request) {
	l.tell(frame(0, string(mcp.MethodNotificationCancelled), fmt.Appendf(nil, `{"requestId":%d}`, req.id)))
}

// receive takes one message from a server, and reports whether it was JSON-RPC.
func (l *link) receive(data []byte, from *meter) bool {
	defer from.next()
	on := from.on
	if trimmed := bytes.TrimSpace(data); bytes.HasPrefix(trimmed, []byte("[")) {
		understood := false
		gjson.ParseBytes(trimmed).ForEach(func(_, item gjson.Result) bool {
			understood = item.IsObject() && l.receive([]byte(item.Raw), from)
			return understood
		})
		return understood
	}
	msg, err := parseMessage(data)
	if redact := l.host.Redact; err == nil && msg.fault != nil && redact != nil {
		msg.fault.message, msg.fault.data = redact(msg.fault.message), redact(msg.fault.data)
	}
	switch {
	case err != nil:
		return l.failUnusable(data, data, &unreadableError{err, data}, on)
	case !msg.tagged && on == nil:
		return false
	case msg.method != "" && msg.id != nil:
		l.serve(msg, on)
	case msg.method != "":
		l.notice(msg)
	case msg.id == nil && msg.fault != nil && on != nil:
		on.settle(nil, msg.fault)
	case msg.fault != nil:
		l.fail(requestID(msg.id), msg.fault)
	case msg.result != nil:
		if req := l.find(requestID(msg.id)); req != nil && !req.settled.Load() {
			req.settle(msg.result, from.charge(req, len(data)))
		}
	default:
		return l.fail(requestID(msg.id), errors.New("the server's answer has neither a result nor an error"))
	}
	return true
}

// find returns the pending request with this id, or nil.
func (l *link) find(id int64) *request {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pending[id]
}

// fail ends a request with an error, and reports whether it was pending.
func (l *link) fail(id int64, err error) bool {
	req := l.find(id)
	if req != nil {
		req.settle(nil, err)
	}
	return req != nil
}

// failUnusable fails the request that an unusable message answers, going by the message's start and end.
// It reports whether there was one: otherwise the bytes were mere noise.
func (l *link) failUnusable(head, tail []byte, err error, on *request) bool {
	tag := []byte(`"jsonrpc"`)
	if on == nil && !bytes.Contains(head, tag) && !bytes.Contains(tail, tag) {
		return false
	}
	if gjson.GetBytes(head, "method").Exists() {
		return false
	}
	return l.fail(salvageID(head, tail), err)
}

// oversized fails the request whose answer begins with head and is too long. It does so before it
// skips the rest if it can, and returns an error when the stream is of no further use.
func (l *link) oversized(head []byte, lines *lineReader) error {
	found := l.failUnusable(head, nil, errTooLarge, nil)
	tail, err := lines.skip(head)
	if !found {
		l.failUnusable(head, tail, errTooLarge, nil)
	}
	return err
}

func (l *link) notice(msg *message) {
	switch msg.method {
	case mcp.MethodNotificationToolsListChanged:
		l.host.Changed()
	case "notifications/subscriptions/acknowledged":
		l.markListening()
	case string(mcp.MethodNotificationCancelled):
		l.mu.Lock()
		defer l.mu.Unlock()
		if cancel := l.incoming[gjson.GetBytes(msg.params, "requestId").Raw]; cancel != nil {
			cancel()
		}
	}
}

func (l *link) markListening() {
	select {
	case l.listening <- struct{}{}:
	default:
	}
}
