package skillsync

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// receiptFile lies inside the skill, so that one rename installs the files and their record together.
const receiptFile = ".codemode-sync.json"

type receipt struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	Source string `json:"source"`
	Config string `json:"config"`
}

// readReceipt reports whether a sync installed the folder. A link to an installed skill, or a copy
// of one under another name, is the user's own.
func readReceipt(folder, name string) (r receipt, ours bool) {
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		return r, false
	}
	data, err := os.ReadFile(filepath.Join(folder, receiptFile))
	return r, err == nil && json.Unmarshal(data, &r) == nil && r.Name == name
}

type file struct {
	path string
	data []byte
	mode fs.FileMode
}

// content is a skill's files, in lexical order.
type content struct {
	files []file
	// skipped holds what is not a file inside the folder, such as a link that leads out of it.
	skipped []string
}

// readSource leaves out the repository that a skill may be the root of.
func readSource(folder string) (*content, error) { return read(folder, ".git") }

// installedDigest is empty for a folder that a sync cannot have written as it now is.
func installedDigest(folder string) string {
	c, err := read(folder)
	if err != nil || len(c.skipped) > 0 {
		return ""
	}
	return c.digest()
}

func read(folder string, ignore ...string) (*content, error) {
	// File managers and Python leave these behind, and they are nobody's edit.
	ignore = append(ignore, receiptFile, ".DS_Store", "Thumbs.db", "__pycache__")
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	c := &content{}
	return c, fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		ignored := slices.Contains(ignore, entry.Name())
		if ignored && entry.IsDir() {
			return fs.SkipDir
		}
		if ignored || entry.IsDir() {
			return nil
		}
		info, err := root.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			c.skipped = append(c.skipped, path)
			return nil
		}
		data, err := root.ReadFile(path)
		c.files = append(c.files, file{path: path, data: data, mode: info.Mode().Perm()})
		return err
	})
}

func (c *content) digest() string {
	sum := sha256.New()
	for _, f := range c.files {
		fmt.Fprintf(sum, "%q %t %d\n%s", f.path, f.mode&0o100 != 0, len(f.data), f.data)
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}

func (c *content) write(folder string, r receipt) error {
	for _, f := range c.files {
		if err := f.write(folder); err != nil {
			return err
		}
	}
	return r.write(folder)
}

func (r receipt) write(folder string) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return file{path: receiptFile, data: append(data, '\n'), mode: 0o644}.write(folder)
}

// write reaches the disk before it returns: a file cut short by a power loss would pass for an edit.
func (f file) write(folder string) error {
	path := filepath.Join(folder, filepath.FromSlash(f.path))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// A private file stays private, and a read-only source gives a copy that its user can edit.
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode&0o755|0o600)
	if err != nil {
		return err
	}
	_, err = out.Write(f.data)
	return errors.Join(err, out.Sync(), out.Close())
}
