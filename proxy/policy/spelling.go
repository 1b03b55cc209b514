package policy

import (
	"slices"
	"strings"
	"unicode"

	"codemode/catalog"
)

// People copy a name from wherever they saw it: search writes get-sum as get_sum, and Claude Code
// writes a.b as a_b. So a setting that forbids reaches a tool under each of those spellings, in any
// letter case. One that allows is read to the letter, but may name one tool as search spells it.

// spell gives the form in which names and globs are compared.
type spell func(string) string

func exactly(name string) string { return name }

// loosely writes each separator as "_", and drops the "_" that a script puts before a digit.
func loosely(name string) string { return strings.ToLower(replaceSeparators(name, "*")) }

// asClientsDo is loosely, but keeps "-" apart from "_".
func asClientsDo(name string) string { return strings.ToLower(replaceSeparators(name, "*-")) }

func replaceSeparators(name, except string) string {
	if len(name) > 1 && name[0] == '_' && unicode.IsDigit(rune(name[1])) {
		name = name[1:]
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || strings.ContainsRune(except, r) {
			return r
		}
		return '_'
	}, name)
}

// Reading is how a kind of setting reads names.
type Reading struct {
	usual, besideLookalike spell
	allows                 bool
}

// The two kinds of setting.
var (
	Allowing   = Reading{usual: exactly, besideLookalike: exactly, allows: true}
	Forbidding = Reading{usual: loosely, besideLookalike: asClientsDo}
)

// searchName is a tool's name as search spells it, unless that could mean another tool too.
func searchName(tool *catalog.Tool) string {
	if tool.HasLookalike {
		return tool.Name
	}
	return catalog.Identifier(tool.Name)
}

func (r Reading) spellFor(tool *catalog.Tool) spell {
	if tool.HasLookalike {
		return r.besideLookalike
	}
	return r.usual
}

// Matches reports whether a glob over "server/tool" means a tool. The glob spells its server as the
// configuration does, as all those of a Policy do.
func (r Reading) Matches(glob string, tool *catalog.Tool) bool {
	if catalog.Match(glob, tool.ID()) {
		return true
	}
	if !Reaches(glob, tool.Server) {
		return false
	}
	if r.allows {
		return !strings.Contains(glob, "*") && glob == tool.Server+"/"+searchName(tool)
	}
	spell := r.spellFor(tool)
	if _, name, ok := strings.Cut(glob, "/"); ok {
		return catalog.Match(spell(name), spell(tool.Name))
	}
	return catalog.Match(spell(glob), spell(tool.Server)+"/"+spell(tool.Name))
}

func (r Reading) matchesAny(globs []string, tool *catalog.Tool) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return r.Matches(glob, tool) })
}

// Lookalikes returns the names of those of a server's tools that are spelt like another.
func Lookalikes(tools []*catalog.Tool) map[string]bool {
	first, found := make(map[string]string, len(tools)), map[string]bool{}
	for _, tool := range tools {
		spelling := loosely(tool.Name)
		if other, ok := first[spelling]; ok {
			found[other], found[tool.Name] = true, true
		}
		first[spelling] = tool.Name
	}
	return found
}

// toolList is disabledTools or enabledTools.
type toolList struct {
	usual, besideLookalike nameList
	allows                 bool
}

func newToolList(entries []string, r Reading) toolList {
	return toolList{newNameList(entries, r.usual), newNameList(entries, r.besideLookalike), r.allows}
}

func (l toolList) has(tool *catalog.Tool) bool {
	if tool.HasLookalike {
		return l.besideLookalike.has(tool.Name)
	}
	return l.usual.has(tool.Name) || l.allows && l.usual.exact[searchName(tool)]
}

// nameList matches a name without a look at each entry, since a list can hold thousands.
type nameList struct {
	exact map[string]bool
	globs []string
	spell spell
}

func newNameList(entries []string, spell spell) nameList {
	list := nameList{exact: map[string]bool{}, spell: spell}
	for _, entry := range entries {
		if strings.Contains(entry, "*") {
			list.globs = append(list.globs, spell(entry))
		} else {
			list.exact[spell(entry)] = true
		}
	}
	return list
}

func (l nameList) has(name string) bool {
	if len(l.exact)+len(l.globs) == 0 {
		return false
	}
	name = l.spell(name)
	return l.exact[name] || catalog.MatchAny(l.globs, name)
}

// unmatched returns the entries that match none of a server's tools.
func (r Reading) unmatched(entries []string, tools []*catalog.Tool) []string {
	if len(entries) == 0 {
		return nil
	}
	usual, lookalikes, searchNames := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, tool := range tools {
		if r.allows {
			searchNames[searchName(tool)] = true
		}
		if tool.HasLookalike {
			lookalikes[r.besideLookalike(tool.Name)] = true
		} else {
			usual[r.usual(tool.Name)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry string) bool {
		return searchNames[entry] || matchesOne(r.usual(entry), usual) || matchesOne(r.besideLookalike(entry), lookalikes)
	})
}

func matchesOne(glob string, names map[string]bool) bool {
	if !strings.Contains(glob, "*") {
		return names[glob]
	}
	for name := range names {
		if catalog.Match(glob, name) {
			return true
		}
	}
	return false
}
