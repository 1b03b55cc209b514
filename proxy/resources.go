package proxy

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/tidwall/gjson"

	"codemode/proxy/downstream"
)

// Read returns a resource as the JSON of an MCP resources/read result. A tenant that has only some of
// a server's tools may read only what those tools have linked to, or resources would be a way round its list.
func (v *View) Read(ctx context.Context, server, uri string) (json.RawMessage, error) {
	return underPolicy(v, func(s *scope) (json.RawMessage, error) {
		slot, _, err := s.live(ctx, server, anyAge)
		if err != nil {
			return nil, err
		}
		if !slot.whole && !s.state.links.has(slot.identity, uri) {
			return nil, slot.unsent(fmt.Errorf("no tool has linked to %.200q lately; call the tool that gives this link, then read it", uri))
		}
		conn, err := slot.use(ctx)
		if err != nil {
			return nil, err
		}
		defer slot.source().release()
		resource, err := conn.Read(ctx, uri)
		if err != nil {
			return nil, slot.failure(err)
		}
		return resource, nil
	})
}

// linkSet remembers at least the last maxLinks resources that a tenant's results named.
type linkSet struct {
	mu            sync.Mutex
	recent, older map[string]bool
}

const maxLinks = 4096

func (l *linkSet) note(server string, result *downstream.Result) {
	for _, block := range result.Blocks {
		if block.Type != "resource_link" && block.Type != "resource" {
			continue
		}
		link := hashOf(server, gjson.GetBytes(block.Raw, "uri").Str+gjson.GetBytes(block.Raw, "resource.uri").Str)
		l.mu.Lock()
		if l.recent == nil || len(l.recent) >= maxLinks {
			l.older, l.recent = l.recent, map[string]bool{}
		}
		l.recent[link] = true
		l.mu.Unlock()
	}
}

func (l *linkSet) has(server, uri string) bool {
	link := hashOf(server, uri)
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.recent[link] || l.older[link]
}
