package runtime

import (
	"strings"
	"sync"
	"unicode"

	"codemode/catalog"
	"codemode/proxy"
)

// globalsCache keeps each tenant's globals for as long as its servers stay the same.
type globalsCache struct{ byAudience sync.Map }

// globals maps the names that a script may use to servers.
type globals struct {
	servers []string
	names   *catalog.Names
}

func (c *globalsCache) of(caller proxy.Caller, view *proxy.View) *globals {
	audience := proxy.Caller{Tenant: caller.Tenant, ReadOnly: caller.ReadOnly}
	servers := view.Servers()
	if cached, ok := c.byAudience.Load(audience); ok {
		if g := cached.(*globals); len(g.servers) == len(servers) && (len(servers) == 0 || &g.servers[0] == &servers[0]) {
			return g
		}
	}
	g := &globals{servers: servers, names: catalog.NewServerNames(servers)}
	c.byAudience.Store(audience, g)
	return g
}

// usedBy returns pairs of a global and its server, as the prelude takes them, or nil for none.
// Only the words of the script are bound, so that a run costs the same with any number of servers.
// A script that may compute a global's name gets them all.
func (g *globals) usedBy(code string) any {
	var pairs []string
	bound := map[string]bool{}
	bind := func(global string) {
		if server, ok := g.names.Resolve(global); ok && !bound[global] && !catalog.Reserved(global) {
			bound[global] = true
			pairs = append(pairs, global, server)
		}
	}
	computed := false
	for word := range strings.FieldsFuncSeq(code, endsWord) {
		computed = computed || word == "globalThis" || word == "eval" || word == "Function"
		bind(word)
	}
	if computed {
		for _, server := range g.servers {
			bind(server)
			if spelling, ok := g.names.Spelling(server); ok {
				bind(spelling)
			}
		}
	}
	if pairs == nil {
		return nil
	}
	return toScript(pairs)
}

func endsWord(r rune) bool {
	return r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && (r <= unicode.MaxASCII || !unicode.IsMark(r))
}
