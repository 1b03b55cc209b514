// Package skillsync installs skills into a client's skills folder, and keeps them current without
// ever losing what the user wrote there.
//
// Each installed skill carries a receipt with the digest of its files. A folder is ours to replace
// or remove only while that digest still holds.
package skillsync

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"codemode/catalog"
)

// Status is what a sync does with one skill.
type Status string

// The statuses of a skill.
const (
	Added     Status = "added"
	Updated   Status = "updated"
	Unchanged Status = "unchanged"
	Removed   Status = "removed"
	// LocalOnly is a folder that holds something the source does not. It is left as it is.
	LocalOnly Status = "LOCAL_ONLY"
)

// Source is what the client's folder should hold.
type Source struct {
	// Config names the configuration, so that two of them can share a client's folder.
	Config string
	Skills []*catalog.Skill
	// Unreadable holds the paths that failed to load. A skill that came from one is not retired.
	Unreadable []string
}

// Change is the fate of one skill.
type Change struct {
	Name   string
	Status Status
	// Note says why a folder is left alone, or what was left out of it.
	Note string
	// Differs is set when the folder does not match the source before the sync.
	Differs bool

	// installed is the digest that the folder had when the plan was made.
	installed string
	content   *content
	receipt   receipt
}

// Plan is what a sync of one folder would do.
type Plan struct {
	// Changes are sorted by name.
	Changes []Change
	dir     string
}

// NewPlan compares dir, which need not exist, with the source. It writes nothing.
func NewPlan(source Source, dir string) (*Plan, error) {
	found, err := folders(dir)
	if err != nil {
		return nil, fmt.Errorf("read the client's skills folder: %w", err)
	}
	plan := &Plan{dir: dir}
	for _, skill := range source.Skills {
		if err := checkPlace(skill, dir); err != nil {
			return nil, err
		}
		change, err := planInstall(source, skill, cmp.Or(found[skill.Name], filepath.Join(dir, skill.Name)))
		if err != nil {
			return nil, fmt.Errorf("skill %s: %w", skill.Name, err)
		}
		plan.Changes = append(plan.Changes, change)
		delete(found, skill.Name)
	}
	for name, path := range found {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			plan.Changes = append(plan.Changes, planLeftover(source, name, path))
		}
	}
	slices.SortFunc(plan.Changes, func(a, b Change) int { return cmp.Compare(a.Name, b.Name) })
	return plan, nil
}

// folders maps each name in dir to its path. A skill that an interrupted sync had moved aside
// counts as present, since Apply begins by putting it back.
func folders(dir string) (map[string]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	found := map[string]string{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), workPrefix):
			for _, name := range movedAside(path) {
				found[name] = cmp.Or(found[name], filepath.Join(path, asideFolder, name))
			}
		case !strings.HasPrefix(entry.Name(), "."):
			found[entry.Name()] = path
		}
	}
	return found, nil
}

func checkPlace(skill *catalog.Skill, dir string) error {
	if !filepath.IsLocal(skill.Name) || strings.ContainsAny(skill.Name, `/\`) || strings.HasPrefix(skill.Name, ".") {
		return fmt.Errorf("the skill in %s is named %q, which cannot be a folder's name: rename it", skill.Dir, skill.Name)
	}
	if within(resolved(dir), resolved(skill.Dir)) || resolved(dir) == resolved(filepath.Dir(skill.Dir)) {
		return fmt.Errorf("%s is where skill %s comes from: name the client's skills folder instead, such as ~/.claude/skills", dir, skill.Name)
	}
	return nil
}

func planInstall(source Source, skill *catalog.Skill, path string) (Change, error) {
	wanted, err := readSource(skill.Dir)
	if err != nil {
		return Change{}, err
	}
	change := Change{
		Name: skill.Name, Differs: true, content: wanted,
		receipt: receipt{Name: skill.Name, Digest: wanted.digest(), Source: skill.Dir, Config: source.Config},
	}
	if len(wanted.skipped) > 0 {
		change.Note = "left out, as not a file inside the skill: " + strings.Join(wanted.skipped, ", ")
	}
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		change.Status = Added
		return change, nil
	}
	change.installed = installedDigest(path)
	last, ours := readReceipt(path, skill.Name)
	switch {
	case change.installed == change.receipt.Digest:
		change.Status, change.Differs = Unchanged, false
		if !ours || last == change.receipt {
			change.content = nil
		}
	case !ours:
		change.Status, change.Note = LocalOnly, "your own skill has this name; rename it to get the source's"
	case change.installed != last.Digest:
		change.Status, change.Note = LocalOnly, "edited here; move it away to get the source's"
	default:
		change.Status = Updated
	}
	return change, nil
}

// planLeftover decides on a folder that no skill of the source is named after.
func planLeftover(source Source, name, path string) Change {
	change := Change{Name: name, Status: LocalOnly}
	last, ours := readReceipt(path, name)
	if !ours {
		return change
	}
	change.installed = installedDigest(path)
	_, gone := os.Stat(last.Source)
	renamed := slices.ContainsFunc(source.Skills, func(s *catalog.Skill) bool { return s.Dir == last.Source })
	broken := slices.ContainsFunc(source.Unreadable, func(p string) bool { return within(p, last.Source) || within(last.Source, p) })
	switch {
	case change.installed != last.Digest:
		change.Note = "no longer in the source, but edited here"
	case broken && !renamed:
		change.Note = "kept while " + last.Source + " cannot be read"
	case last.Config != source.Config && gone == nil && !renamed:
		change.Note = "installed from " + last.Config
	default:
		change.Status, change.Differs = Removed, true
	}
	return change
}

func within(path, folder string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}

// resolved follows the links in the part of a path that exists.
func resolved(path string) string {
	path, _ = filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}
