package proxy

import (
	"context"
	"time"

	"codemode/proxy/pool"
)

// LookAgainWait is how long one search waits, in all, for servers to list their tools again.
const LookAgainWait = 2 * time.Second

// Doubt is why a search may not trust what is known of a server's tools.
type Doubt = pool.Doubt

// LookAgain has the doubted servers list their tools again, waits for them until ctx ends, and
// reports whether any was asked. If only names one of the caller's servers, the others are left alone.
func (v *View) LookAgain(ctx context.Context, only string, doubt Doubt) (asked bool) {
	s := v.scope()
	servers := s.servers
	if name, ok := s.spellings.Resolve(only); ok {
		servers = []*server{s.byName[name]}
	}
	var answers []<-chan struct{}
	for _, srv := range servers {
		if answered := s.pool.LookAgain(srv.Server, s.owner, doubt); answered != nil {
			answers = append(answers, answered)
		}
	}
	for _, answered := range answers {
		select {
		case <-answered:
		case <-ctx.Done():
		}
	}
	return answers != nil
}
