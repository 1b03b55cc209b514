package jsengine

import (
	"bytes"
	"compress/gzip"
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"hash"
	"io"
	"slices"
	"strings"

	"codemode/jsengine/internal/native"
	"codemode/jsengine/internal/qjs"
)

// newBytes joins pieces in an array that the script's allocate makes, which spares the heap a second copy.
func (c *libraryCall) newBytes(allocate Value, pieces [][]byte) qjs.Value {
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	array := c.js.Call(allocate.js, qjs.Number(float64(size)))
	if array == qjs.Thrown {
		return array
	}
	room := c.js.Bytes(array)
	for _, piece := range pieces {
		for part := range slices.Chunk(piece, native.Piece) {
			room = room[copy(room, part):]
			c.Spend(len(part))
		}
	}
	return array
}

var hashes = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
}

func (c *libraryCall) digest() (qjs.Value, error) {
	name := short(c.args[0])
	newHash, ok := hashes[strings.ToLower(strings.Replace(name, "-", "", 1))]
	if !ok {
		return qjs.Undefined, native.RangeError("There is no digest %q. Use SHA-256, SHA-1, SHA-224, SHA-384, SHA-512 or MD5", name)
	}
	sum := newHash()
	if !c.args[2].IsUndefined() {
		const longestKey = 64 << 10 // hmac.New cannot be stopped while it reads the key.
		key := c.js.Bytes(c.args[2].js)
		if len(key) > longestKey {
			return qjs.Undefined, native.RangeError("The key has %d bytes, and the limit is %d. createHmac takes the key, and update the data", len(key), longestKey)
		}
		sum = hmac.New(newHash, key)
	}
	for piece := range slices.Chunk(c.js.Bytes(c.args[1].js), native.Piece) {
		sum.Write(piece)
		c.Spend(len(piece))
	}
	return c.js.NewBytes(sum.Sum(nil)), nil
}

func (c *libraryCall) gunzip() (qjs.Value, error) {
	data := c.js.Bytes(c.args[0].js)
	reader, err := gzip.NewReader(native.Reader(data, func(piece []byte) { c.Spend(8 * len(piece)) }))
	var pieces [][]byte
	for err == nil {
		c.Hold(native.Piece)
		c.Spend(native.Piece)
		piece, size := make([]byte, native.Piece), 0
		for size < len(piece) && err == nil {
			var n int
			n, err = reader.Read(piece[size:])
			size += n
		}
		pieces = append(pieces, piece[:size])
	}
	if !errors.Is(err, io.EOF) || reader == nil {
		return qjs.Undefined, native.SyntaxError("codemode.gunzip: these %d bytes are not a whole gzip file (%v). They start with %s",
			len(data), err, native.Excerpt(data[:min(len(data), 16)]))
	}
	return c.newBytes(c.args[1], pieces), nil
}

func (c *libraryCall) indexOfBytes() (qjs.Value, error) {
	data, wanted := c.js.Bytes(c.args[0].js), c.js.Bytes(c.args[1].js)
	step := max(native.Piece, len(wanted))
	for at := 0; at <= len(data); at += step {
		window := data[at:min(len(data), at+step+len(wanted))]
		if found := bytes.Index(window, wanted); found >= 0 {
			return qjs.Number(float64(at + found)), nil
		}
		c.Spend(len(window))
	}
	return qjs.Number(-1), nil
}
