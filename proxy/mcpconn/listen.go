package mcpconn

import (
	"errors"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/proxy/downstream"
	"codemode/proxy/internal/remote"
)

// listenWait is how long a new session waits for its stream of notifications to open. Until then
// a change of tools would go unnoticed, and a server's question would be lost.
const listenWait = 100 * time.Millisecond

// listen keeps a stream of notifications open for the life of a session that needs one.
func (c *Conn) listen(s *session) {
	announces := s.server.announces
	var once func() error
	if wire, ok := s.wire.(*streamable); ok && !s.modern() {
		events := new(eventReader)
		once = func() error { return wire.listen(events) }
	} else if s.modern() && announces {
		once = func() error {
			filter := []byte(`{"notifications":{"toolsListChanged":true}`)
			_, err := s.ask(s.ctx, s.newRequest(exchange{method: mcp.MethodSubscriptionsListen, params: filter}))
			return err
		}
	} else {
		return
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		c.keepListening(s, once)
	}()
	select {
	case <-s.listening:
	case <-ended:
	case <-time.After(listenWait):
	}
	go func() {
		for {
			select {
			case <-ended:
				return
			case <-s.listening:
				if announces {
					c.host.Changed() // whatever was announced in the gap is lost
				}
			}
		}
	}()
}

func (c *Conn) keepListening(s *session, once func() error) {
	const shortest, longest = 250 * time.Millisecond, time.Minute
	for pause, first := shortest, true; ; first = false {
		began := time.Now()
		err := once()
		for _, refusal := range []error{errGone, errOtherTransport, downstream.ErrRejected, downstream.ErrLogin} {
			if first && errors.Is(err, refusal) {
				return // the server offers no such stream
			}
		}
		if errors.Is(err, errGone) && s.ctx.Err() == nil {
			c.retire(s)
			c.host.Changed()
			return
		}
		if time.Since(began) > longest/2 {
			pause = shortest
		}
		if remote.Pause(s.ctx, pause) != nil {
			return
		}
		pause = min(2*pause, longest)
	}
}
