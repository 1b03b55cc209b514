package runtime

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"codemode/proxy/downstream"
)

// SignInPatience is how long a call waits for a user who has agreed to open their link.
const SignInPatience = 2 * time.Minute

// SignInLinks gives one user the links with which they sign in to servers.
type SignInLinks interface {
	Issue(ctx context.Context, server string) (SignInLink, error)
	// Await reports whether the user has signed in through the link before ctx ends.
	Await(ctx context.Context, linkID string) bool
}

// SignInLink is a page at which one user signs in to one server.
type SignInLink struct{ Server, ID, URL string }

// Advice asks the model to pass the link on.
func (l SignInLink) Advice() string {
	return fmt.Sprintf("Ask the user to sign in to %s at this link, which works only for them, and then try again: %s", l.Server, l.URL)
}

// signIns implements calls.SignIns. However many of a run's calls need a sign-in, the user is asked
// once for each server.
type signIns struct {
	links SignInLinks
	// ask is nil unless the client can open a URL for its user.
	ask downstream.Asker
	log *slog.Logger
	// awaited holds a func() bool for each server, and advised a func() string.
	awaited, advised sync.Map
}

func (s *signIns) Await(ctx context.Context, server string) bool {
	once, _ := s.awaited.LoadOrStore(server, sync.OnceValue(func() bool { return s.ask != nil && s.offer(ctx, server) }))
	return once.(func() bool)()
}

func (s *signIns) offer(ctx context.Context, server string) (signedIn bool) {
	link, err := s.links.Issue(ctx, server)
	if err != nil {
		return false // Advice tries again, and logs.
	}
	params, _ := json.Marshal(map[string]string{ // plain data
		"mode": "url", "url": link.URL, "elicitationId": link.ID,
		"message": fmt.Sprintf("Sign in to %s, so that your agent can use it as you.", server),
	})
	if reply, err := s.ask(ctx, params); err != nil || gjson.GetBytes(reply, "action").Str != "accept" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, SignInPatience)
	defer cancel()
	return s.links.Await(ctx, link.ID)
}

func (s *signIns) Advice(ctx context.Context, server string) string {
	once, _ := s.advised.LoadOrStore(server, sync.OnceValue(func() string {
		link, err := s.links.Issue(ctx, server)
		if err == nil {
			return link.Advice()
		}
		if ctx.Err() == nil {
			s.log.Error("cannot make a sign-in link", "server", server, "error", err)
		}
		return "There is no link yet, because codemode cannot reach its store. Retry in 5 s."
	}))
	return once.(func() string)()
}
