package meaning

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
)

// width is the length of a vector.
const width = 384

type vector [width]float32

// key is a hash of a text and of the model's revision.
type key [16]byte

// record is how a vector is stored: its key, a byte for each number, and a checksum of both.
type record [checksumAt + crc32.Size]byte

const (
	checksumAt = len(key{}) + width
	// maxCacheBytes holds 166,000 vectors. A full cache starts anew, which drops those of old tools.
	maxCacheBytes = 64 << 20
)

func newRecord(k key, numbers []float32) *record {
	var largest float32
	for _, number := range numbers {
		largest = max(largest, number, -number)
	}
	var r record
	copy(r[:], k[:])
	for i, number := range numbers {
		r[len(k)+i] = byte(int8(math.Round(float64(number / largest * math.MaxInt8))))
	}
	binary.LittleEndian.PutUint32(r[checksumAt:], crc32.ChecksumIEEE(r[:checksumAt]))
	return &r
}

func (r *record) key() key { return key(r[:]) }

func (r *record) isWhole() bool {
	return binary.LittleEndian.Uint32(r[checksumAt:]) == crc32.ChecksumIEEE(r[:checksumAt])
}

// vector returns the numbers, scaled to length 1.
func (r *record) vector() *vector {
	var v vector
	var squares float32
	for i := range v {
		v[i] = float32(int8(r[len(key{})+i]))
		squares += v[i] * v[i]
	}
	scale := float32(1 / math.Sqrt(float64(squares)))
	for i := range v {
		v[i] *= scale
	}
	return &v
}

// cacheFile is the path of a file of records. Any number of processes append to it.
type cacheFile string

// each visits the whole records in the file. A file that cannot be read has none.
func (c cacheFile) each(visit func(*record)) {
	content, err := os.Open(string(c))
	if err != nil {
		return
	}
	defer content.Close()
	reader := bufio.NewReaderSize(content, 256<<10)
	for {
		next, err := reader.Peek(len(record{}))
		if err != nil {
			return
		}
		// After a write that was cut short, the next record may start at any byte.
		step := 1
		if r := (*record)(next); r.isWhole() {
			visit(r)
			step = len(r)
		}
		_, _ = reader.Discard(step) // Peek has these bytes.
	}
}

func (c cacheFile) add(r *record) error {
	if c == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(string(c)), 0o700); err != nil {
		return err
	}
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	info, err := os.Stat(string(c))
	if err == nil && info.Size() >= maxCacheBytes {
		flags |= os.O_TRUNC
	}
	content, err := os.OpenFile(string(c), flags, 0o600)
	if err != nil {
		return err
	}
	_, err = content.Write(r[:])
	return errors.Join(err, content.Close())
}
