package openapi

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"
)

// maxParts bounds the number of files that one document refers to.
const maxParts = 20_000

// parts are the files that a local document's references name, directly or through each other.
type parts struct {
	// folder is where the document really lies, and root is its name there.
	folder, root string
	private      []fs.FileInfo
	// files is keyed by the path from folder, with slashes. size is that of all of them.
	files map[string]partFile
	size  int
}

type partFile struct {
	data []byte
	err  error
}

// Parts returns the other files that the document at path is made of, and those that it misses.
// private is as in downstream.Host.
func Parts(path string, private []string) (paths []string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || standsAlone(path) {
		return nil
	}
	data, _ := readLocal(path) // Listing the tools reports a document that cannot be read.
	p := readParts(path, data, private)
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		if err := p.files[name].err; err == nil || errors.Is(err, fs.ErrNotExist) {
			paths = append(paths, filepath.Join(p.folder, name))
		}
	}
	return paths
}

// standsAlone reports whether a file surely refers to no other. It holds little of the file at a time,
// since each command asks this of documents that it may never use.
func standsAlone(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	reader := bufio.NewReaderSize(io.LimitReader(file, maxDocument), 64<<10)
	if head, _ := reader.Peek(4); isPacked(head) || bytes.IndexByte(head, 0) >= 0 {
		return isPacked(head) // A zero byte means UTF-16.
	}
	for {
		switch _, err := reader.ReadSlice('$'); {
		case err == nil:
			next, _ := reader.Peek(32)
			if rest, isRef := bytes.CutPrefix(next, []byte("ref")); isRef && !isOwnRef(rest) {
				return false
			}
		case !errors.Is(err, bufio.ErrBufferFull):
			return true
		}
	}
}

// isOwnRef reports whether what follows the word $ref is a pointer into the same file.
func isOwnRef(rest []byte) bool { return bytes.HasPrefix(bytes.TrimLeft(rest, `"': `), []byte("#/")) }

// readParts finds references in the text, with no parsing, since it runs at each start.
func readParts(document string, data []byte, private []string) parts {
	document, err := filepath.EvalSymlinks(document)
	if err != nil || isPacked(data) {
		return parts{}
	}
	p := parts{folder: filepath.Dir(document), root: filepath.Base(document), files: map[string]partFile{}}
	for _, pattern := range private {
		matches, _ := filepath.Glob(pattern) // A path that is no valid pattern stands for itself.
		for _, match := range append(matches, pattern) {
			if info, err := os.Stat(match); err == nil {
				p.private = append(p.private, info)
			}
		}
	}
	p.follow(p.root, data)
	return p
}

func (p *parts) follow(from string, data []byte) {
	for _, ref := range foreignRefs(data) {
		name, _ := locateRef(from, ref)
		if _, known := p.files[name]; known || name == p.root || len(p.files) >= maxParts {
			continue
		}
		data, err := p.read(name)
		p.files[name] = partFile{data, err}
		p.size += len(data)
		p.follow(name, data)
	}
}

// refValue matches what follows the word $ref, in JSON or YAML.
var refValue = regexp.MustCompile(`^["']?\s*:\s*(?:[>|]-?\s+)?(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'#,}\]][^\r\n#,}\]]*))`)

// foreignRefs returns the references that may lead to another file.
func foreignRefs(data []byte) (refs []string) {
	if !utf8.Valid(data) {
		data, _ = toUTF8(data) // Parsing the file reports this.
	}
	for _, rest := range bytes.Split(data, []byte("$ref"))[1:] {
		if isOwnRef(rest) {
			continue
		}
		if match := refValue.FindSubmatch(rest); match != nil {
			refs = append(refs, strings.ReplaceAll(strings.TrimSpace(string(bytes.Join(match[1:], nil))), `\/`, "/"))
		}
	}
	return refs
}

// locateRef splits a reference in the file from into a file's name and a pointer. A URL or an
// absolute path stays as it is.
func locateRef(from, ref string) (name, pointer string) {
	name, pointer, _ = strings.Cut(ref, "#")
	if decoded, err := url.PathUnescape(name); err == nil {
		name = decoded
	}
	switch {
	case name == "":
		return from, pointer
	case path.IsAbs(name) || strings.Contains(name, ":"):
		return name, pointer
	}
	return path.Join(path.Dir(from), name), pointer
}

func (p *parts) read(name string) ([]byte, error) {
	if err := checkPartName(name); err != nil {
		return nil, err
	}
	target, err := filepath.EvalSymlinks(filepath.Join(p.folder, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, err
	}
	inside, _ := filepath.Rel(p.folder, target) // It is empty for another drive, which is refused next.
	if err := checkPartName(filepath.ToSlash(inside)); err != nil {
		return nil, fmt.Errorf("it is a link, and where it leads, %w", err)
	}
	if p.isPrivate(target) {
		return nil, errors.New("codemode's configuration, env files and data folder are never read as part of a document")
	}
	if info, err := os.Stat(target); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	} else if info.Size() > int64(maxDocument-p.size) {
		return nil, fmt.Errorf("the document's files are over the limit of %s", humanize.IBytes(maxDocument))
	}
	file, err := os.OpenInRoot(p.folder, inside)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := readDocument(file)
	if isPacked(data) {
		return nil, errors.New("it is packed; unpack it")
	}
	return data, err
}

func checkPartName(name string) error {
	switch {
	case strings.Contains(name, ":"):
		return errors.New("a URL is never fetched; save it in the document's folder")
	case !filepath.IsLocal(name):
		return errors.New("it is outside the document's folder; move it there, or bundle the document")
	case strings.Contains("/"+filepath.ToSlash(name), "/."):
		return errors.New("a hidden file or folder is never read; rename it")
	case !slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(path.Ext(name))):
		return errors.New("only .json, .yaml and .yml files are read")
	}
	return nil
}

// isPrivate compares files and not names, so that no link or letter case gets round it.
func (p *parts) isPrivate(file string) bool {
	for ; file != filepath.Dir(file); file = filepath.Dir(file) {
		info, err := os.Stat(file)
		if err != nil || slices.ContainsFunc(p.private, func(private fs.FileInfo) bool { return os.SameFile(info, private) }) {
			return true
		}
	}
	return false
}

// digest covers the document and every part, or why it was not read.
func (p *parts) digest(document []byte) digest {
	hash := sha256.New()
	hash.Write(document)
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		fmt.Fprintf(hash, "\x00%q %x %v", name, sha256.Sum256(p.files[name].data), p.files[name].err)
	}
	return digest(hash.Sum(nil))
}

var compactRef = regexp.MustCompile(`"\$ref":"(?:[^"\\]|\\.)*"`)

// text returns a part as JSON whose references start from the document's folder, as the document's do.
func (p *parts) text(name string) (string, error) {
	file, known := p.files[name]
	switch {
	case p.files == nil:
		return "", errors.New("a document that is packed or at a URL is read alone; bundle it, or save its files in one folder")
	case !known:
		return "", fmt.Errorf("it is past the limit of %d files, or the reference is not plain text; bundle the document", maxParts)
	case file.err != nil:
		return "", file.err
	}
	text, err := toJSON(file.data)
	return compactRef.ReplaceAllStringFunc(text, func(member string) string {
		target, pointer := locateRef(name, gjson.Parse(strings.TrimPrefix(member, `"$ref":`)).Str)
		return `"$ref":` + string(appendQuoted(nil, strings.ReplaceAll(target, "%", "%25")+"#"+pointer))
	}), err
}
