package runtime

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"codemode/catalog"
)

// listingWait is how long a script that lists a server's tools waits for their discovery.
const listingWait = 10 * time.Second

// globals returns pairs of a global and its server, as the prelude takes them, or nil for none.
// Only the words of the script are bound, so that a run costs the same with any number of servers.
// A script that may compute a global's name gets them all.
func (r *run) globals() any {
	code, view := r.Code, r.view
	var pairs []string
	bound := map[string]bool{}
	bind := func(global string) {
		if server, ok := view.Lookup(global); ok && !bound[global] && !catalog.Reserved(global) {
			bound[global] = true
			pairs = append(pairs, global, server)
		}
	}
	computed := false
	for word := range strings.FieldsFuncSeq(code, endsWord) {
		computed = computed || word == "globalThis" || word == "eval" || word == "Function"
		bind(word)
	}
	for i := 0; i < len(pairs); i += 2 {
		// Object.keys(srv) and "tool" in srv cannot wait once the script runs.
		if strings.Contains(code, "("+pairs[i]+")") || strings.Contains(code, " in "+pairs[i]) {
			if _, unknown := r.toolNames(pairs[i+1]); unknown != nil {
				view.Catalog(r.scriptCtx, listingWait)
			}
		}
	}
	if computed {
		for _, global := range slices.Concat(view.Servers(), spellings(view.Servers())) {
			bind(global)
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

// spellings returns the globals of those servers that have one.
func spellings(servers []string) (globals []string) {
	names := catalog.NewServerNames(servers)
	for _, server := range servers {
		if global, ok := names.Spelling(server); ok {
			globals = append(globals, global)
		}
	}
	return globals
}
