package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"codemode/proxy/downstream"
)

// Forwarded takes from a caller's request the headers that servers ask for with forwardHeaders.
func (h *Hub) Forwarded(header http.Header) Forwarded { return h.generation().policy.Forwarded(header) }

// Forwarding returns the caller's view for one request, or for one run, which sends these headers.
func (v *View) Forwarding(headers Forwarded) *View {
	forwarding := v.hub.View(v.caller)
	if !headers.IsZero() {
		forwarding.forwarded.Store(&headers)
	}
	return forwarding
}

// Resume gives a run's view the headers of the request that resumes it. began names those that the
// run began with. A server that asks for one that is lost gets no more calls.
func (v *View) Resume(headers Forwarded, began []string) (lost []string) {
	resuming := v.hub.generation().policy.Resuming(headers, began)
	v.forwarded.Store(&resuming)
	return resuming.Lost()
}

// checkForwarded refuses a call that would go out without a header that its run began with.
func (s *scope) checkForwarded(srv *server) error {
	for _, name := range s.owner.Forwarded.Lost() {
		if slices.Contains(srv.ForwardHeaders, name) {
			return s.unsent(srv, fmt.Errorf("the call was not sent, because the request that resumed this run lacks the header %s", name))
		}
	}
	return nil
}

// refuseFallback keeps a call that lacks a forwarded header from going out with the configured value
// of that name, which is another account's. Whoever has neither key nor token is the configuration's owner.
func (s *scope) refuseFallback(srv *server, caller Caller) error {
	if srv.Preset == nil || caller.Key == "" && caller.User == "" {
		return nil
	}
	if len(s.owner.Forwarded.Only(srv.Preset).Names()) == len(srv.Preset) {
		return nil
	}
	return s.unsent(srv, errors.New("the call was not sent, because it would act as the account in codemode's configuration, and not as the caller"))
}

// forwardingAdvice says which of a server's headers the request lacks, which may be why a call failed.
func (s *scope) forwardingAdvice(srv *server) string {
	sent := s.owner.Forwarded.Names()
	lacking := slices.DeleteFunc(slices.Clone(srv.ForwardHeaders), func(name string) bool { return slices.Contains(sent, name) })
	if len(lacking) == 0 {
		return ""
	}
	return fmt.Sprintf("\nThe client's request had no header %s to pass on. The user can add it to the client's settings for codemode.",
		strings.Join(lacking, " or "))
}

// forward makes a call to a server that asks for headers. It takes their values out of all that the
// server says, since a script's values, questions and answers are stored.
func (s *scope) forward(ctx context.Context, srv *server, conn downstream.Conn, call downstream.Call) (*downstream.Result, error) {
	call.Headers = s.owner.Forwarded.Only(srv.ForwardHeaders).Headers()
	if ask := call.Ask; ask != nil {
		call.Ask = func(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
			return ask(ctx, s.forwardedSecrets.JSON(params))
		}
	}
	result, err := conn.Call(ctx, call)
	if err != nil {
		return nil, err
	}
	return redactResult(result, s.forwardedSecrets), nil
}
