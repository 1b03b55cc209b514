package server

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/tidwall/gjson"
)

// lineReader reads a client's messages, and never holds more of one than maxMessage.
type lineReader struct{ in *bufio.Reader }

func newLineReader(in io.Reader) *lineReader { return &lineReader{bufio.NewReaderSize(in, 64<<10)} }

// refusedLine is the error for a message that is not served. The next one can still be read.
type refusedLine struct {
	rpcError
	id string
}

// next returns the next line that is not blank.
func (r *lineReader) next() ([]byte, error) {
	for {
		line, err := r.line()
		switch {
		case isBatch(line):
			return nil, refusedLine{rpcError: batchRefusal()}
		case len(bytes.TrimSpace(line)) > 0:
			return line, nil
		case err != nil:
			return nil, err
		}
	}
}

func (r *lineReader) line() ([]byte, error) {
	const tailSize = 256
	var line, tail []byte
	size, err := 0, bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		var piece []byte
		piece, err = r.in.ReadSlice('\n')
		size += len(piece)
		if size <= maxMessage {
			line = append(line, piece...)
		} else {
			tail = append(tail[max(0, len(tail)-tailSize):], piece[max(0, len(piece)-tailSize):]...)
		}
	}
	if size > maxMessage {
		return nil, refusedLine{tooLarge(int64(size)), requestID(line, tail)}
	}
	return line, err
}

// requestID finds the id of a message whose middle is gone. Clients write it first or last.
func requestID(head, tail []byte) string {
	if id := gjson.GetBytes(head, "id"); id.Exists() {
		return id.Raw
	}
	if last := regexp.MustCompile(`"id"\s*:\s*(\d+|"[^"]*")[^{}]*}\s*$`).FindSubmatch(tail); last != nil {
		return string(last[1])
	}
	return ""
}
