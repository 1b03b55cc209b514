package runtime

import (
	"slices"
	"strings"
	"unicode"

	"codemode/catalog"
	"codemode/proxy"
)

// globalsFor returns pairs of a global and its server, as the prelude takes them, or nil for none.
// Only the words of the script are bound, so that a run costs the same with any number of servers.
// A script that may compute a global's name gets them all.
func globalsFor(code string, view *proxy.View) any {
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
