// Package edit takes entries out of a JSON or TOML file and puts others in. Every other byte stays.
package edit

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Entry is one key of an object or a table, with its value as the file's format spells it. In TOML
// that includes the table's header.
type Entry struct {
	Name, Text string
}

// File is an open file. A place is the keys that lead to one of its objects or tables.
type File interface {
	// Entries returns what stands at a place, which is nothing when the place is missing.
	Entries(place []string) ([]Entry, error)
	// Swap removes the named entries and adds others where the first of them stood. It creates a missing place.
	Swap(place, remove []string, add []Entry) error
	// Bytes returns the file in the encoding that it had.
	Bytes() ([]byte, error)
}

// encodeLike gives text the encoding and the byte order mark of original.
func encodeLike(original, text []byte) ([]byte, error) {
	for mark, marked := range encodings {
		if bytes.HasPrefix(original, []byte(mark)) {
			return marked.NewEncoder().Bytes(text)
		}
	}
	return text, nil
}

var encodings = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// lineEndsOf gives added the line ends that file has.
func lineEndsOf(file []byte, added string) string {
	added = strings.ReplaceAll(added, "\r\n", "\n")
	if bytes.Contains(file, []byte("\r\n")) {
		return strings.ReplaceAll(added, "\n", "\r\n")
	}
	return added
}
