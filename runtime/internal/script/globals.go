package script

import (
	"context"
	"slices"
	"strings"
	"time"

	"codemode/catalog"
	"codemode/runtime/internal/answer"
)

// listingWait is how long a script that lists a server's tools waits for their discovery.
const listingWait = 10 * time.Second

// boundServers returns pairs of a global and its server, or nil for none.
// Only the words of the script are bound, so that a run costs the same with any number of servers.
// A script that may compute a global's name gets them all.
func (s *Script) boundServers(code string) []string {
	servers := s.options.Servers
	var pairs []string
	bound := map[string]bool{}
	bind := func(global string) {
		if server, ok := servers.Lookup(global); ok && !bound[global] && !catalog.Reserved(global) {
			bound[global] = true
			pairs = append(pairs, global, server)
		}
	}
	computed := false
	for word := range strings.FieldsFuncSeq(code, answer.EndsWord) {
		computed = computed || word == "globalThis" || word == "eval" || word == "Function"
		bind(word)
	}
	// Object.keys(srv) and "tool" in srv cannot wait once the script runs.
	if (computed || pairs != nil) && mayListKeys(code) {
		s.awaitTools(code, pairs, computed)
	}
	if computed {
		for _, global := range slices.Concat(servers.Servers(), answer.Globals(servers.Servers())) {
			bind(global)
		}
	}
	return pairs
}

// awaitTools waits for the discovery of each server that the script may hold as a value.
func (s *Script) awaitTools(code string, pairs []string, computed bool) {
	servers := s.options.Servers
	if computed {
		servers.Catalog(s.ctx, listingWait)
		return
	}
	known := servers.Catalog(s.ctx, 0)
	for pair := range slices.Chunk(pairs, 2) {
		global, server := pair[0], pair[1]
		onlyCalled := strings.Count(code, global) == strings.Count(code, global+".")+strings.Count(code, global+"[")
		if !onlyCalled && !knowsTools(known, server) {
			ctx, cancel := context.WithTimeout(s.ctx, listingWait)
			_, _ = servers.Tools(ctx, server) // The script is told if it does ask for them.
			cancel()
		}
	}
}

func knowsTools(known *catalog.Catalog, name string) bool {
	server := known.Server(name)
	return server != nil && (server.Unavailable == "" || len(server.Tools) > 0)
}
