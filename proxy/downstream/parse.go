package downstream

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ParseResult reads the JSON of an MCP tool result. The Result shares memory with raw.
func ParseResult(raw []byte) (*Result, error) {
	reader := NewReader(raw)
	result, err := reader.Result()
	if err == nil {
		err = reader.End()
	}
	if err != nil {
		return nil, fmt.Errorf("not a tool result: %w", err)
	}
	return result, nil
}

// Reader walks a JSON message once, so that a large result is not scanned again for each layer
// around it. What it returns shares memory with the message.
type Reader struct {
	data    []byte
	decoder *jsontext.Decoder
}

// NewReader starts at the beginning of data.
func NewReader(data []byte) *Reader {
	// Given a bytes.Buffer, the decoder reads in place.
	return &Reader{data: data, decoder: jsontext.NewDecoder(bytes.NewBuffer(data), Lenient())}
}

// Lenient accepts what JSON.parse accepts, and so lets JSON through as its server wrote it.
func Lenient() jsontext.Options {
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Value returns the next value as it was written.
func (r *Reader) Value() ([]byte, error) {
	value, err := r.decoder.ReadValue()
	end := int(r.decoder.InputOffset())
	return r.data[end-len(value) : end : end], err
}

// Object calls member with each name of the next value. That function must read one value.
func (r *Reader) Object(member func(name string) error) error {
	return r.each('{', "an object", func() error {
		name, err := r.decoder.ReadToken()
		if err != nil {
			return err
		}
		return member(name.String())
	})
}

// End checks that nothing is left.
func (r *Reader) End() error {
	if _, err := r.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("there is more after the JSON value")
	}
	return nil
}

// Result reads the next value as a tool result. Members that it does not know are left in Raw, so
// the result of any other method reads without error, and null or [] counts as an empty result.
func (r *Reader) Result() (*Result, error) {
	result := new(Result)
	var err error
	if r.decoder.PeekKind() == 'n' {
		result.Raw, err = r.Value()
		return result, err
	}
	if r.decoder.PeekKind() == '[' { // PHP writes an empty object so
		result.Raw = []byte("{}")
		return result, r.each('[', "an array", func() error { return errors.New("expected an object, found [") })
	}
	result.Raw, err = r.span(func(name string) error {
		if name == "content" && r.decoder.PeekKind() == '[' {
			result.Blocks = nil
			return r.each('[', "an array", func() error { return r.appendBlock(result) })
		}
		if name == "content" && r.decoder.PeekKind() != 'n' {
			return r.appendBlock(result)
		}
		value, err := r.Value()
		switch name {
		case "isError":
			result.IsError = string(value) == "true"
		case "resultType":
			result.Incomplete = string(value) != "null" && string(unquote(value)) != "complete"
		case "structuredContent":
			if string(value) != "null" {
				result.Structured = value
			}
		}
		return err
	})
	return result, err
}

// maxBlocks bounds the memory of a result whose blocks are a few bytes each.
const maxBlocks = 1_000_000

// appendBlock keeps even a malformed block, as one that is not text: a script can still read it.
func (r *Reader) appendBlock(result *Result) (err error) {
	if len(result.Blocks) >= maxBlocks {
		return errors.New("it has more than 1,000,000 blocks of content, which is the limit")
	}
	var block Block
	var text jsontext.Value
	if r.decoder.PeekKind() != '{' {
		block.Raw, err = r.Value()
		block.Type, text = textBlock, jsontext.Value(block.Raw)
	} else {
		block.Raw, err = r.span(func(name string) error {
			value, err := r.Value()
			switch name {
			case "type":
				block.Type = string(unquote(value))
			case "text":
				text = value
			}
			return err
		})
	}
	if block.Type == textBlock && text.Kind() == '"' {
		block.Text = unquote(text)
	} else if block.Type == textBlock {
		block.Type = ""
	}
	result.Blocks = append(result.Blocks, block)
	return err
}

// span is Object, and returns the object as it was written.
func (r *Reader) span(member func(name string) error) ([]byte, error) {
	start := r.decoder.InputOffset()
	if err := r.Object(member); err != nil {
		return nil, err
	}
	end := r.decoder.InputOffset()
	return bytes.TrimLeft(r.data[start:end:end], ":, \t\r\n"), nil
}

func (r *Reader) each(open jsontext.Kind, want string, item func() error) error {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != open {
		return fmt.Errorf("expected %s, found %v", want, token.Kind())
	}
	for kind := r.decoder.PeekKind(); kind != '}' && kind != ']'; kind = r.decoder.PeekKind() {
		if err := item(); err != nil {
			return err
		}
	}
	_, err = r.decoder.ReadToken()
	return err
}

// unquote decodes a JSON string that the reader has checked. Invalid UTF-8 and lone surrogates
// become U+FFFD.
func unquote(quoted []byte) []byte {
	text := make([]byte, len(quoted))
	if size, ok := unquoteSimple(text, quoted); ok {
		return text[:size]
	}
	text, _ = jsontext.AppendUnquote(text[:0], quoted)
	return text
}

// unquoteSimple takes valid UTF-8 with no \u escape. It moves eight bytes at a time, where the
// library decodes each character, and a tool's text is often megabytes.
func unquoteSimple(text, quoted []byte) (size int, ok bool) {
	const each, highBits = 0x0101010101010101, 0x8080808080808080
	if len(quoted) < 2 || quoted[0] != '"' || !utf8.Valid(quoted) {
		return 0, false
	}
	for at, end := 1, len(quoted)-1; at < end; {
		if at+8 <= end {
			word := binary.LittleEndian.Uint64(quoted[at:])
			binary.LittleEndian.PutUint64(text[size:], word)
			word ^= '\\' * each // The first backslash is now the first zero byte.
			plain := bits.TrailingZeros64((word-each)&^word&highBits) / 8
			at += plain
			size += plain
			if plain == 8 {
				continue
			}
		}
		c := quoted[at]
		if c == '\\' {
			at++
			c = unescaped[quoted[at]]
			if c == 0 {
				return 0, false
			}
		}
		text[size] = c
		at, size = at+1, size+1
	}
	return size, true
}

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
