package metrics

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"
	"github.com/tiktoken-go/tokenizer/codec"
)

const (
	// vocabularyFile names the layout too: change it when that changes.
	vocabularyFile = "o200k_base.1"
	rankBits       = 18
	// slots is more than there are tokens.
	slots     = 1 << rankBits
	rankMask  = slots - 1
	slotSize  = 8
	tableSize = slots * slotSize
)

// vocabulary gives each token of o200k_base its rank. It is a hash table whose slots hold 46 bits of a
// token's hash above its rank, followed by a checksum.
//
// The library's own map takes five times the memory, can never be freed, and is built anew by every
// process. This table is made from it once, and then read from a file.
type vocabulary []byte

func loadVocabulary(cacheDir string) vocabulary {
	if cacheDir == "" {
		return buildVocabulary()
	}
	path := filepath.Join(cacheDir, vocabularyFile)
	if v, _ := os.ReadFile(path); len(v) == tableSize+slotSize && vocabulary(v).slot(slots) == xxhash.Sum64(v[:tableSize]) {
		return v
	}
	v := buildVocabulary()
	_ = v.save(path) // a cache that cannot be written costs only time and memory
	return v
}

func buildVocabulary() vocabulary {
	v, library := make(vocabulary, tableSize+slotSize), codec.NewO200kBase()
	for rank := range uint(slots) {
		token, err := library.Decode([]uint{rank})
		if err != nil {
			break // past the last token
		}
		hash := xxhash.Sum64String(token)
		binary.LittleEndian.PutUint64(v[v.find(hash)*slotSize:], hash&^rankMask|uint64(rank))
	}
	binary.LittleEndian.PutUint64(v[tableSize:], xxhash.Sum64(v[:tableSize]))
	return v
}

// save may race with another process, which writes the same bytes. A reader checks the checksum.
func (v vocabulary) save(path string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, v, 0o600))
}

func (v vocabulary) slot(index uint64) uint64 { return binary.LittleEndian.Uint64(v[index*slotSize:]) }

// find returns the index of the slot that holds a hash, or of the empty one where it belongs.
func (v vocabulary) find(hash uint64) uint64 {
	index := hash & rankMask
	for entry := v.slot(index); entry != 0 && entry&^rankMask != hash&^rankMask; entry = v.slot(index) {
		index = (index + 1) & rankMask
	}
	return index
}

func (v vocabulary) rank(token string) (rank uint64, ok bool) {
	entry := v.slot(v.find(xxhash.Sum64String(token)))
	return entry & rankMask, entry != 0
}
