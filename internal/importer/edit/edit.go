// Package edit takes entries out of a JSON or TOML file and puts others in. Every other byte stays.
package edit

import (
	"bytes"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"codemode/internal/config/document"
)

// Entry is one key of an object or a table, with its value as the file's format spells it. In TOML
// that includes the table's header.
type Entry struct {
	Name, Text string
}

// Format is a way to write a file. A place is the keys that lead to an object or a table.
type Format struct {
	entries func(text []byte, place []string) ([]Entry, error)
	swap    func(text []byte, place, remove []string, add []Entry) ([]byte, error)
}

// The formats of the clients' files. JSON may have comments and trailing commas.
var (
	JSON = Format{jsonEntries, jsonSwap}
	TOML = Format{tomlEntries, tomlSwap}
)

// Entries returns what a file holds at a place, which is nothing when the place is missing.
func (f Format) Entries(data []byte, place []string) ([]Entry, error) {
	text, err := document.Text(data)
	if err != nil {
		return nil, err
	}
	return f.entries(text, place)
}

// Swap removes the named entries and adds others where the first of them stood. A missing place is created.
func (f Format) Swap(data []byte, place, remove []string, add []Entry) ([]byte, error) {
	text, err := document.Text(data)
	if err != nil {
		return nil, err
	}
	if text, err = f.swap(text, place, remove, add); err != nil {
		return nil, err
	}
	for mark, marked := range encodings {
		if bytes.HasPrefix(data, []byte(mark)) {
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
