// Package skills reads folders of Agent Skills and checks them against a catalog.
package skills

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"codemode/catalog"
)

const (
	skillFile = "SKILL.md"
	// maxGrouping is how many levels of folders may stand between a skills folder and a skill's own.
	maxGrouping = 2
)

// Problem is a fault in one skill or folder.
type Problem struct {
	// Skill is empty for a fault of a folder or a gate.
	Skill string
	Path  string
	// Line is 0 when the fault has no line of its own.
	Line    int
	Message string
	// Advice marks what is worth a look, but no fault.
	Advice bool
}

func (p Problem) String() string {
	place := p.Path
	if p.Line > 0 {
		place += fmt.Sprintf(":%d", p.Line)
	}
	if p.Advice {
		place += ": advice"
	}
	return place + ": " + p.Message
}

// Load reads the skills under the folders, sorted by name; a folder may also be one skill's own. A
// skill that cannot be read costs only itself, and of two with one name the one in the earlier
// folder wins. Both are reported, as is a skill that loads but breaks the format.
func Load(dirs []string) ([]*catalog.Skill, []Problem) {
	l := loader{byName: map[string]*catalog.Skill{}, seen: map[string]bool{}}
	for _, dir := range dirs {
		l.walk(dir, 0)
	}
	slices.SortFunc(l.skills, func(a, b *catalog.Skill) int { return cmp.Compare(a.Name, b.Name) })
	return l.skills, l.problems
}

type loader struct {
	skills   []*catalog.Skill
	problems []Problem
	byName   map[string]*catalog.Skill
	// seen holds real paths, so that a folder that is given or linked twice is no clash.
	seen map[string]bool
}

func (l *loader) walk(dir string, depth int) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		l.problems = append(l.problems, Problem{Path: dir, Message: fmt.Sprintf("cannot read the skills folder: %v", err)})
		return
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		if l.seen[resolved] {
			return
		}
		l.seen[resolved] = true
	}
	if at := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), skillFile) }); at >= 0 {
		l.add(dir, entries[at].Name())
		return
	}
	for _, entry := range entries {
		if depth > maxGrouping || strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" {
			continue
		}
		// Stat follows links, which is how people share one skill between folders.
		inner := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(inner); err == nil && info.IsDir() {
			l.walk(inner, depth+1)
		}
	}
}

func (l *loader) add(dir, file string) {
	skill := &catalog.Skill{Name: filepath.Base(dir), Dir: dir}
	var problems []Problem
	data, err := skill.ReadFile(file)
	if err == nil {
		problems, err = parse(skill, data)
	}
	if first := l.byName[skill.Name]; err == nil && first != nil {
		err = fmt.Errorf("the name %q is taken by %s; rename one of them", skill.Name, first.Dir)
	}
	if err != nil {
		problems = []Problem{{Message: "not loaded: " + err.Error()}}
	} else {
		l.byName[skill.Name] = skill
		l.skills = append(l.skills, skill)
	}
	for _, problem := range problems {
		problem.Skill, problem.Path = skill.Name, filepath.Join(dir, file)
		l.problems = append(l.problems, problem)
	}
}
