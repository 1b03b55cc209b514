package downstream

import (
	"bytes"
	"encoding/base64"
	"errors"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// ErrBinary says that a result's embedded file is not text.
var ErrBinary = errors.New("the file in its result is not UTF-8 text")

// Document is the text that a result is about: that of its embedded files if it has any, since its
// text blocks then only say how the call went, and otherwise Text.
func (r *Result) Document() ([]byte, error) {
	var files [][]byte
	for _, block := range r.Blocks {
		if block.Type != "resource" {
			continue
		}
		resource := gjson.GetBytes(block.Raw, "resource")
		if text := resource.Get("text"); text.Type == gjson.String {
			files = append(files, unquote([]byte(text.Raw)))
		} else if blob := resource.Get("blob"); blob.Type == gjson.String {
			file, err := base64.StdEncoding.DecodeString(blob.Str)
			if err != nil || !utf8.Valid(file) {
				return nil, ErrBinary
			}
			files = append(files, file)
		}
	}
	if files == nil {
		return r.Text(), nil
	}
	return bytes.Join(files, []byte("\n")), nil
}

const (
	// sampleSize is how much of a text is compared with the structured content.
	sampleSize = 256
	// maxSwelling is how many times longer than the structured content a rendering of it may be, when indented.
	maxSwelling = 8
)

// HiddenText returns the text that Data leaves out, when the structured content is only about it,
// as a file's name and size are. It is nil when the text says the same in other words.
func (r *Result) HiddenText() []byte {
	if r.Structured == nil {
		return nil
	}
	text, _ := r.Document() // A binary file has no text to hide.
	if len(text) == 0 || bytes.Equal(text, r.Structured) || isRendering(text, r.Structured) || isSentence(text, r.Structured) {
		return nil
	}
	return text
}

// isRendering reports whether most words at the start of a text are in the structured content.
func isRendering(text, structured []byte) bool {
	if len(text) > maxSwelling*len(structured) {
		return false
	}
	escaped := bytes.Contains(structured, []byte(`\u`))
	words := bytes.FieldsFunc(text[:min(len(text), sampleSize)], func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) || escaped && r > unicode.MaxASCII
	})
	found := 0
	for _, word := range words {
		if bytes.Contains(structured, word) {
			found++
		}
	}
	return 2*found > len(words) || len(words) == 0
}

// isSentence reports whether a text is one short line that gives each value of the structured content.
func isSentence(text, structured []byte) bool {
	if len(text) > sampleSize || bytes.ContainsRune(bytes.TrimSpace(text), '\n') {
		return false
	}
	count := 0
	for _, value := range gjson.ParseBytes(structured).ForEach {
		if !bytes.Contains(text, []byte(value.String())) {
			return false
		}
		count++
	}
	return count > 0
}
