package catalog

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

const (
	skillFile = "SKILL.md"
	// MaxSkillFileBytes is the size of the largest file that is read from a skill's folder.
	MaxSkillFileBytes = 4 << 20
	maxSkillFiles     = 1000
)

// Files lists up to 1,000 of the skill's files, SKILL.md included, as slash-separated paths inside
// its folder. Hidden files, such as .env and .git, are no part of a skill.
func (s *Skill) Files() []string {
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	var files []string
	// A folder that cannot be read is left out, so the walk never fails.
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case len(files) == maxSkillFiles:
			return fs.SkipAll
		case entry.IsDir() && (isHidden(name) || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !isHidden(name):
			if info, err := root.Stat(name); err == nil && info.Mode().IsRegular() {
				files = append(files, name)
			}
		}
		return nil
	})
	return files
}

func isHidden(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return strings.HasPrefix(part, ".") })
}

// ReadFile reads one of the skill's files. No path or link leads outside its folder, and no error
// says where that is. A file that is not the skill's gives an error that wraps fs.ErrNotExist.
func (s *Skill) ReadFile(name string) ([]byte, error) {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	missing := fmt.Errorf("%s in skill %s: %w", quoteSome(name), s.Name, fs.ErrNotExist)
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return nil, missing
	}
	defer root.Close()
	// Opening a named pipe would wait for a writer.
	info, err := root.Stat(name)
	if err != nil || isHidden(name) || !info.Mode().IsRegular() {
		return nil, missing
	}
	if info.Size() > MaxSkillFileBytes {
		return nil, fmt.Errorf("%s in skill %s is %d bytes, and the limit is %d", quoteSome(name), s.Name, info.Size(), MaxSkillFileBytes)
	}
	var data []byte
	file, err := root.Open(name)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, MaxSkillFileBytes))
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("%s in skill %s: %w", quoteSome(name), s.Name, failed.Err)
	}
	return data, err
}
