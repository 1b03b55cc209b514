package skillsync

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A sync works in a hidden folder beside the skills, and changes a skill only by renaming whole
// folders. What lies in asideFolder may still be needed; all else in there may be deleted.
const (
	workPrefix  = ".codemode-sync-"
	draftFolder = "draft"
	asideFolder = "aside"
	trashFolder = "trash"
)

// Apply carries the plan out. When it fails or is interrupted, each skill is whole, either old or
// new, or lies aside until the next Apply puts it back.
func (p *Plan) Apply() error { return p.apply(os.Rename) }

type installer struct {
	dir, work string
	rename    func(from, to string) error
}

func (p *Plan) apply(rename func(from, to string) error) error {
	in := installer{dir: p.dir, work: workFolder(p.dir), rename: rename}
	if err := os.MkdirAll(p.dir, 0o755); err != nil {
		return err
	}
	if err := in.tidy(); err != nil {
		return err
	}
	for _, change := range p.Changes {
		if err := in.apply(change); err != nil {
			return errors.Join(fmt.Errorf("skill %s: %w", change.Name, err), in.tidy())
		}
	}
	return in.tidy()
}

func workFolder(dir string) string { return filepath.Join(dir, workPrefix+rand.Text()) }

func (in installer) apply(c Change) error {
	target, draft := filepath.Join(in.dir, c.Name), filepath.Join(in.work, draftFolder, c.Name)
	switch {
	case c.Status == Removed:
		return in.replace(c, "")
	case c.Status == LocalOnly || c.content == nil:
		return nil
	case c.Status == Unchanged:
		// The source has moved, or has taken the user's edit over.
		if err := c.receipt.write(draft); err != nil {
			return err
		}
		return in.rename(filepath.Join(draft, receiptFile), filepath.Join(target, receiptFile))
	}
	if err := c.content.write(draft, c.receipt); err != nil {
		return err
	}
	if c.Status == Added {
		return in.rename(draft, target)
	}
	return in.replace(c, draft)
}

// replace takes the installed skill away and puts the draft, if there is one, in its place.
func (in installer) replace(c Change, draft string) error {
	target, aside := filepath.Join(in.dir, c.Name), filepath.Join(in.work, asideFolder, c.Name)
	if err := in.move(target, aside); err != nil {
		return err
	}
	if installedDigest(aside) != c.installed {
		return errors.New("it was edited during the sync, and is kept: run the sync again")
	}
	if draft != "" {
		if err := in.rename(draft, target); err != nil {
			return err
		}
	}
	return in.move(aside, filepath.Join(in.work, trashFolder, c.Name))
}

func (in installer) move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return in.rename(from, to)
}

// tidy puts back what any sync left aside, and deletes the work folders.
func (in installer) tidy() error {
	entries, err := os.ReadDir(in.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), workPrefix) {
			continue
		}
		// Should its sync still be running, the new name makes it fail rather than install half a draft.
		work := workFolder(in.dir)
		if err := in.rename(filepath.Join(in.dir, entry.Name()), work); err != nil {
			return err
		}
		for _, name := range movedAside(work) {
			if err := in.restore(work, name); err != nil {
				return err
			}
		}
		if err := os.RemoveAll(work); err != nil {
			return err
		}
	}
	return nil
}

func (in installer) restore(work, name string) error {
	aside, target := filepath.Join(work, asideFolder, name), filepath.Join(in.dir, name)
	if _, err := os.Lstat(target); errors.Is(err, fs.ErrNotExist) {
		return in.rename(aside, target)
	}
	if last, ours := readReceipt(aside, name); !ours || last.Digest != installedDigest(aside) {
		return fmt.Errorf("an interrupted sync left an edited copy of %s in %s: move it away or delete it", name, aside)
	}
	return in.move(aside, filepath.Join(work, trashFolder, name))
}

func movedAside(work string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(work, asideFolder))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
