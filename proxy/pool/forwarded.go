package pool

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"codemode/proxy/downstream"
)

// A session belongs to the forwarded headers that opened it, since a server may tie it, or a cookie,
// to that credential. So each set of values has a Server of its own, of which nothing is stored.

// maxForwardedSessions bounds the sets of values for which one owner has sessions with one server.
const maxForwardedSessions = 256

func (s *Server) forwards() bool { return !s.owner.Forwarded.IsZero() }

// addForwarded puts the forwarded headers in place of configured ones of the same name.
func (s *Server) addForwarded(spec *downstream.Spec) {
	forwarded := s.owner.Forwarded.Headers()
	spec.Headers = maps.Clone(spec.Headers)
	maps.DeleteFunc(spec.Headers, func(name, _ string) bool { return forwarded[http.CanonicalHeaderKey(name)] != "" })
	maps.Copy(spec.Headers, forwarded)
}

// forgetOldValues retires the Servers whose forwarded values are no longer sent, and makes room for
// one more beside those of next. The mutex is held.
func (p *Pool) forgetOldValues(next key) {
	var siblings []*Server
	for _, s := range p.servers {
		switch {
		case !s.forwards():
		case time.Since(time.UnixMilli(s.foundAt.Load())) > max(s.connection.idle, awayAfter) && s.connection.current() == nil:
			p.remove(s)
		case s.name == next.name && s.owner.Key() == next.owner.Key():
			siblings = append(siblings, s)
		}
	}
	if len(siblings) >= maxForwardedSessions {
		p.remove(slices.MinFunc(siblings, func(a, b *Server) int { return cmp.Compare(a.foundAt.Load(), b.foundAt.Load()) }))
	}
}
