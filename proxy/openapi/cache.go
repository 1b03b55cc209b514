package openapi

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/s2"
	"github.com/moby/sys/atomicwriter"
)

// cacheFormat changes whenever the same document would give other operations.
const cacheFormat = 4

// cache is the file with one source's derived operations, or "" when there is none. It starts with
// the digest of what they came from, so a new version of the document replaces the old one.
type cache struct {
	path    string
	version string
}

func (c *conn) cache() cache {
	if c.host.CacheDir == "" {
		return cache{}
	}
	source := sha256.Sum256(fmt.Appendf(nil, "%q %q", c.spec.OpenAPI, c.supplied.names()))
	return cache{filepath.Join(c.host.CacheDir, fmt.Sprintf("openapi-%x", source[:12])), c.host.Version}
}

func (c cache) header(document digest, encoded []byte) digest {
	return sha256.Sum256(fmt.Appendf(nil, "%d %q %x %x", cacheFormat, c.version, document, sha256.Sum256(encoded)))
}

// load returns nil for a file that is missing, damaged or from another document.
func (c cache) load(document digest) *api {
	data, err := os.ReadFile(c.path)
	if err != nil || len(data) < sha256.Size || digest(data) != c.header(document, data[sha256.Size:]) {
		return nil
	}
	api, _ := decodeAPI(document, data[sha256.Size:])
	return api
}

func (c cache) save(document digest, encoded []byte) error {
	if c.path == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o700); err != nil {
		return err
	}
	header := c.header(document, encoded)
	return atomicwriter.WriteFile(c.path, append(header[:], encoded...), 0o600)
}

// encodeAPI writes one operation at a time, so that no reader holds all of them twice.
func encodeAPI(api *api) ([]byte, error) {
	var out bytes.Buffer
	packer := s2.NewWriter(&out, s2.WriterConcurrency(1))
	encoder := gob.NewEncoder(packer)
	head := *api
	head.Operations = nil
	err := errors.Join(encoder.Encode(&head), encoder.Encode(len(api.Operations)))
	for _, op := range api.Operations {
		err = errors.Join(err, encoder.Encode(op))
	}
	err = errors.Join(err, packer.Close())
	return out.Bytes(), err
}

func decodeAPI(document digest, encoded []byte) (*api, error) {
	decoder := gob.NewDecoder(s2.NewReader(bytes.NewReader(encoded)))
	api := &api{digest: document, byName: map[string]*operation{}}
	var count int
	if err := errors.Join(decoder.Decode(api), decoder.Decode(&count)); err != nil {
		return nil, err
	}
	for range count {
		op := &operation{}
		if err := decoder.Decode(op); err != nil {
			return nil, err
		}
		api.Operations = append(api.Operations, op)
		api.byName[op.Tool.Name] = op
	}
	return api, nil
}
