package proxy

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"codemode/catalog"
	"codemode/proxy/downstream"
)

// ReadTool is the name under which the policy and the audit log know a read of a resource.
const ReadTool = "resources/read"

func readTool(server string) *catalog.Tool {
	schema := `{"type":"object","properties":{"uri":{"type":"string"}},"required":["uri"],"additionalProperties":false}`
	return &catalog.Tool{Server: server, Name: ReadTool, ReadOnly: true, InputSchema: []byte(schema)}
}

func (s *slot) mayRead(l *listing, args json.RawMessage) error {
	someOff := slices.ContainsFunc(l.Tools, func(tool *catalog.Tool) bool { return !s.enables(tool.Name) })
	if !s.enables(ReadTool) || someOff && !slices.Contains(s.EnabledTools, ReadTool) {
		return s.unsent(fmt.Errorf("its resources cannot be read, since some of its tools are switched off; an operator can add %q to its enabledTools", ReadTool))
	}
	uri := gjson.GetBytes(args, "uri").Str
	if !s.whole && !slices.Contains(s.globs, s.Name+"/"+ReadTool) && !s.scope.state.links.has(s.identity, uri) {
		return s.unsent(fmt.Errorf("no tool has linked to %.200q lately; call the tool that gives this link, then read it", uri))
	}
	return nil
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
