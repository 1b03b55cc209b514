package scripts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"codemode/catalog"
)

// maxSize is that of any script.
const maxSize = 1 << 20

var extensions = []string{".js", ".mjs", ".ts", ".mts"}

// File is one saved script.
type File struct {
	// Name is the file's, with its extension.
	Name   string
	Source string
	Tool   catalog.Tool
}

// Read returns the scripts of a folder. A file that is broken costs only itself, and is named in flaws.
func Read(dir string) (files []File, flaws []string, err error) {
	names, err := scriptNames(dir)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the folder of saved scripts: %w", err)
	}
	for _, name := range names {
		file, err := readFile(dir, name)
		if at := slices.IndexFunc(files, func(f File) bool { return f.Tool.Name == toolName(name) }); at >= 0 {
			err = fmt.Errorf("%s has the same name; rename one of them", files[at].Name)
		}
		if err != nil {
			flaws = append(flaws, fmt.Sprintf("%s: %v", name, err))
		} else {
			files = append(files, file)
		}
	}
	return files, flaws, nil
}

// Paths returns the folder and then its scripts.
func Paths(dir string) []string {
	paths := []string{dir}
	names, _ := scriptNames(dir) // Read reports a folder that is missing.
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func scriptNames(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		hidden := strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".d.ts")
		if !entry.IsDir() && !hidden && slices.Contains(extensions, filepath.Ext(name)) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func toolName(file string) string { return strings.TrimSuffix(file, filepath.Ext(file)) }

func readFile(dir, name string) (File, error) {
	path := filepath.Join(dir, name)
	if info, err := os.Stat(path); err == nil && (info.Size() > maxSize || !info.Mode().IsRegular()) {
		return File{}, fmt.Errorf("a script is a plain file of at most %d bytes (1 MiB), and this has %d", maxSize, info.Size())
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	}
	if err != nil {
		return File{}, err
	}
	file := File{Name: name, Source: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))}
	file.Tool, err = describe(file.Source)
	file.Tool.Name = toolName(name)
	return file, err
}

var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,63}$`)

// Create writes a new script, under a comment for a person to finish. It never overwrites one.
func Create(dir, name, code string) (path string, err error) {
	if !plainName.MatchString(name) {
		return "", fmt.Errorf("%.80q cannot name a script; use up to 64 letters, digits, _ and -, with a letter first", name)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	names, err := scriptNames(dir)
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, name+".js")
	if at := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(toolName(other), name) }); at >= 0 {
		path = filepath.Join(dir, names[at])
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s exists already, and is never overwritten; choose another name, or delete that file", path)
	}
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintf(file, begunComment, strings.NewReplacer("_", " ", "-", " ").Replace(name), strings.TrimSpace(code))
	return path, errors.Join(err, file.Close())
}

const begunComment = `/**
 * %s
 */
// Say above what this script does, in the words that an agent would search for. Add a line for each
// argument, such as "@param {string} project Its key.", and read it below as args.project.

%s
`
