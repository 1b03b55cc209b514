package proxy

import (
	"sync"

	"github.com/tidwall/gjson"

	"codemode/proxy/downstream"
	"codemode/proxy/policy"
)

// links remembers at least the last maxLinks resources that a tenant's results named.
type links struct {
	mu            sync.Mutex
	recent, older map[string]bool
}

const maxLinks = 4096

func isLink(block downstream.Block) bool {
	return block.Type == "resource_link" || block.Type == "resource"
}

func (l *links) note(server string, result *downstream.Result) {
	for _, block := range result.Blocks {
		if !isLink(block) {
			continue
		}
		link := policy.Hash(server, gjson.GetBytes(block.Raw, "uri").Str+gjson.GetBytes(block.Raw, "resource.uri").Str)
		l.mu.Lock()
		if l.recent == nil || len(l.recent) >= maxLinks {
			l.older, l.recent = l.recent, map[string]bool{}
		}
		l.recent[link] = true
		l.mu.Unlock()
	}
}

func (l *links) has(server, uri string) bool {
	link := policy.Hash(server, uri)
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.recent[link] || l.older[link]
}
