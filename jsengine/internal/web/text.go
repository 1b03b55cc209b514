package web

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"
)

// EncodingName returns the standard name of the encoding that a label stands for, or "".
func EncodingName(label string) string {
	encoding, err := htmlindex.Get(label)
	if err != nil {
		return ""
	}
	name, _ := htmlindex.Name(encoding) // Whatever Get returns has a name.
	return name
}

// Decode returns data as UTF-8, and whether it was valid. Unless the data is final, a character
// that is cut off at its end is left unused. spend is told of progress, and may panic to end it.
func Decode(data []byte, label string, final bool, spend func(bytes int)) (text []byte, used int, valid bool) {
	encoding, err := htmlindex.Get(label)
	if err != nil {
		return nil, 0, false
	}
	decoder, valid := encoding.NewDecoder(), true
	text = make([]byte, 0, len(data))
	piece := make([]byte, min(32<<10, utf8.UTFMax*(len(data)+1)))
	for err = transform.ErrShortDst; errors.Is(err, transform.ErrShortDst); {
		var written, read int
		written, read, err = decoder.Transform(piece, data[used:], final)
		if label == "utf-8" {
			valid = valid && utf8.Valid(data[used:used+read])
		} else {
			valid = valid && !bytes.ContainsRune(piece[:written], utf8.RuneError)
		}
		text = append(text, piece[:written]...)
		used += read
		spend(written)
	}
	return text, used, valid
}
