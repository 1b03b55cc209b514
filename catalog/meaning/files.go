package meaning

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"codemode/catalog/internal/bert"
)

// Name is the model's name on its hub.
const Name = "sentence-transformers/all-MiniLM-L6-v2"

// release is one revision of a model. Tests have a tiny one of their own.
type release struct {
	revision            string
	shape               bert.Shape
	vocabulary, weights file
}

type file struct {
	name string
	size int64
	// A download is checked by sha256. A file on disk is checked for damage by crc32c, which is
	// several times as fast, since a search may be waiting.
	sha256 string
	crc32c uint32
}

var pinned = release{
	revision:   "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
	shape:      bert.Shape{Words: 30522, Positions: 512, Layers: 6, Heads: 12, Width: width, Inner: 1536},
	vocabulary: file{"vocab.txt", 231508, "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3", 0xcdf9151d},
	weights:    file{"model.safetensors", 90868376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db", 0x560f74dd},
}

func (r release) files() []file { return []file{r.vocabulary, r.weights} }

// DefaultDir is the model's place in the user's cache folder.
func DefaultDir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(cache, "codemode", "models", filepath.Base(Name)+"-"+pinned.revision[:8]), nil
}

// ErrMissing says that a file of the model is not in its folder.
var ErrMissing = errors.New("the model is not installed")

// stamp changes when a file of the model does.
type stamp [2]struct{ size, modified int64 }

func (r release) stampIn(dir string) (stamp, error) {
	var s stamp
	for i, f := range r.files() {
		info, err := os.Stat(filepath.Join(dir, f.name))
		if errors.Is(err, fs.ErrNotExist) {
			return s, ErrMissing
		} else if err != nil {
			return s, err
		}
		s[i].size, s[i].modified = info.Size(), info.ModTime().UnixNano()
	}
	return s, nil
}

func (f file) verifyIn(dir string) error {
	path := filepath.Join(dir, f.name)
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(sum, io.LimitReader(content, f.size+1))
	if err != nil {
		return err
	}
	if size != f.size || sum.Sum32() != f.crc32c {
		return fmt.Errorf("%s is damaged, or belongs to another model", path)
	}
	return nil
}
