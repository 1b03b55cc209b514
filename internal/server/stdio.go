package server

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"codemode/internal/app"
	"codemode/proxy"
)

// firstMessageWait is how long discovery holds back for the first message, which tells whether
// the client is a codemode that this one must not multiply.
const firstMessageWait = 200 * time.Millisecond

// stdioClient gives each request a goroutine of its own. The library's stdio server has a pool of
// at most 100, which runs that only wait would fill.
type stdioClient struct {
	server   *Server
	endpoint *endpoint
	session  *stdioSession
	// cancels holds the context.CancelFunc of each open request, by its id as written.
	cancels  sync.Map
	requests sync.WaitGroup
}

// ServeStdio serves one client until ctx ends, its input ends or it stops reading for good.
func (s *Server) ServeStdio(ctx context.Context, caller proxy.Caller, roots *Roots, in io.Reader, out io.Writer) error {
	e := s.enter(caller)
	defer e.leave()
	e.roots, e.conversations.process = roots, rand.Text()
	roots.follow(e.mcp, s.app.Hub.RootsChanged)

	ctx, hangUp := context.WithCancel(ctx)
	client := &stdioClient{server: s, endpoint: e, session: newStdioSession(out, hangUp)}
	defer client.awaitRequests()
	defer hangUp()
	if err := e.mcp.RegisterSession(ctx, client.session); err != nil {
		return err
	}
	defer e.mcp.UnregisterSession(ctx, client.session.SessionID())
	go client.session.forwardNotifications(ctx)
	go s.tend(ctx)

	// A read cannot be interrupted, so its goroutine may outlive this call.
	ended := make(chan error, 1)
	go func() { ended <- client.read(e.mcp.WithContext(ctx, client.session), newLineReader(in)) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

// awaitRequests lets cancelled requests answer, unless nobody reads the answers.
func (c *stdioClient) awaitRequests() {
	answered := make(chan struct{})
	go func() {
		c.requests.Wait()
		close(answered)
	}()
	select {
	case <-answered:
	case <-time.After(lastAnswersWait):
	}
}

func (c *stdioClient) read(ctx context.Context, lines *lineReader) error {
	discover := time.AfterFunc(firstMessageWait, c.server.app.Hub.Discover)
	defer discover.Stop()
	for first := true; ; {
		message, err := lines.next()
		if errors.Is(err, io.EOF) || ctx.Err() != nil {
			return nil
		}
		if refused, ok := errors.AsType[refusedLine](err); ok {
			c.session.write(refused.response(refused.id))
			continue
		}
		if err != nil {
			return err
		}
		if first {
			if c.server.isOwnHandshake(message) {
				return app.ErrRecursion
			}
			if gjson.GetBytes(message, "method").Str != string(mcp.MethodInitialize) {
				c.endpoint.roots.settle()
			}
			discover.Reset(0)
			first = false
		}
		c.receive(ctx, message)
	}
}

// receive handles a message at once if later ones depend on it, and otherwise starts its goroutine.
func (c *stdioClient) receive(ctx context.Context, message []byte) {
	id, method := gjson.GetBytes(message, "id"), mcp.MCPMethod(gjson.GetBytes(message, "method").Str)
	switch {
	case method == "" && c.session.deliver(id, message):
	case method == mcp.MethodNotificationCancelled:
		if cancel, open := c.cancels.Load(gjson.GetBytes(message, "params.requestId").Raw); open {
			cancel.(context.CancelFunc)()
		}
	case !id.Exists() || method == mcp.MethodInitialize:
		c.session.send(c.endpoint.mcp.HandleMessage(ctx, message))
	default:
		c.start(ctx, id.Raw, message)
	}
}

func (c *stdioClient) start(ctx context.Context, id string, message []byte) {
	charge, ok := c.server.allowances.take(ctx, c.endpoint.caller.Tenant, int64(len(message)))
	if !ok {
		c.session.write(rpcError{code: mcp.INTERNAL_ERROR, message: tooManyRequests}.response(id))
		return
	}
	ctx, cancel := context.WithCancel(withCharge(ctx, charge))
	_, duplicate := c.cancels.LoadOrStore(id, cancel) // The library refuses one of the two.
	c.requests.Go(func() {
		defer charge.release()
		defer cancel()
		response := c.endpoint.handle(ctx, message)
		if !duplicate {
			c.cancels.Delete(id)
		}
		c.session.send(response)
	})
}
