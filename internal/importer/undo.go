package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/moby/sys/atomicwriter"

	"codemode/internal/config"
	"codemode/internal/config/document"
	"codemode/internal/importer/edit"
)

// Restored says what became of one change to a client's file.
type Restored struct {
	Path   string
	Client Client
	// Servers are the names of those that were put back.
	Servers []string
	Notes   []string
	// Err says why the file is as it was. A later Undo tries again.
	Err error
}

// Undo puts back the servers that Options.Replace took out of the clients' files, or of
// options.Files alone. It keeps what was edited since, and leaves codemode's configuration alone.
func Undo(options Options) ([]*Restored, error) {
	blank, unlock, err := options.begin()
	if err != nil {
		return nil, err
	}
	defer unlock()
	records, err := readRecords(blank.DataDir)
	if err != nil {
		return nil, err
	}
	var results []*Restored
	failed := map[string]bool{}
	for _, r := range records {
		isFile := func(file string) bool { return config.SameFile(file, r.Path) }
		// An older change would take out the entry that the newer one's servers still need.
		if failed[r.Path] || len(options.Files) > 0 && !slices.ContainsFunc(options.Files, isFile) {
			continue
		}
		result := &Restored{Path: r.Path, Client: r.Client}
		result.Err = r.undo(result, options.DryRun)
		if result.Err == nil && !options.DryRun {
			result.Err = r.markUndone()
		}
		results = append(results, result)
		failed[r.Path] = result.Err != nil
	}
	return results, nil
}

func (r *record) undo(result *Restored, dryRun bool) error {
	original, err := os.ReadFile(r.backup())
	if err != nil {
		return err
	}
	current, err := document.ReadFile(r.Path)
	if errors.Is(err, fs.ErrNotExist) {
		result.Notes = append(result.Notes, "the file is gone, and was not made again; its servers are in "+r.backup())
		return nil
	}
	if err != nil || bytes.Equal(current, original) {
		return err
	}
	data, err := r.reverse(original, current, result)
	if err != nil {
		return fmt.Errorf("%w; mend it and undo again, or take the servers from %s", err, r.backup())
	}
	if dryRun || bytes.Equal(data, current) {
		return nil
	}
	if digest(current) == r.Written {
		return overwrite(r.Path, current, original)
	}
	// codemode's entry goes even if it was edited, so the file is kept as it is now too.
	edited := filepath.Join(r.folder, "edited-"+filepath.Base(r.Path))
	if err := atomicwriter.WriteFile(edited, current, 0o600); err != nil {
		return err
	}
	result.Notes = append(result.Notes, "later edits are kept; a copy from before this undo is "+edited)
	return overwrite(r.Path, current, data)
}

// reverse takes codemode's entry out of current, and puts in the servers that original had.
func (r *record) reverse(original, current []byte, result *Restored) ([]byte, error) {
	old, err := r.Client.open(original)
	if err != nil {
		return nil, err
	}
	file, err := r.Client.open(current)
	if err != nil {
		return nil, err
	}
	for _, swap := range r.Swaps {
		before, errBefore := old.Entries(swap.Place)
		now, errNow := file.Entries(swap.Place)
		if err := errors.Join(errBefore, errNow); err != nil {
			return nil, err
		}
		var add []edit.Entry
		for _, entry := range before {
			i := slices.IndexFunc(now, func(other edit.Entry) bool { return other.Name == entry.Name })
			switch {
			case !slices.Contains(swap.Servers, entry.Name):
			case i < 0:
				add = append(add, entry)
				result.Servers = union(result.Servers, []string{entry.Name})
			case now[i].Text != entry.Text:
				result.Notes = append(result.Notes, fmt.Sprintf("the file has a new %s, which is kept; the old one is in %s", entry.Name, r.backup()))
			}
		}
		var remove []string
		if swap.Entry != "" {
			remove = []string{ownName}
		}
		if err := file.Swap(swap.Place, remove, add); err != nil {
			return nil, err
		}
	}
	return file.Bytes()
}
