package mcpconn

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"codemode/proxy/downstream"
)

const (
	eventStream = "text/event-stream"
	// endpointEvent opens a stream of the older HTTP+SSE transport.
	endpointEvent = "endpoint"
)

// eventReader reads server-sent events.
type eventReader struct {
	lines lineReader
	// lastID and retry say where and when to resume a stream that broke off.
	lastID string
	retry  time.Duration
}

// read goes on with another stream, and keeps the point of resumption.
func (r *eventReader) read(stream io.Reader) { r.lines = lineReader{source: stream} }

// next returns the next event that has data. With errTooLarge, data is the start of the event's.
func (r *eventReader) next() (name string, data []byte, err error) {
	id := r.lastID
	for {
		line, err := r.lines.next()
		field, value, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("\uFEFF")), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = string(value)
		case "id":
			id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 31); err == nil {
				r.retry = time.Duration(ms) * time.Millisecond
			}
		case "data":
			if len(data) == 0 {
				data = value[:len(value):len(value)]
			} else {
				data = append(append(data, '\n'), value...)
			}
		}
		switch {
		case len(data) > downstream.MaxMessage:
			return name, data, errTooLarge
		case errors.Is(err, io.EOF) && len(data) > 0 && jsontext.Value(data).IsValid():
			return name, data, nil // some servers end the stream without the blank line
		case err != nil:
			return name, data, err
		case len(line) == 0:
			r.lastID = id
			if len(data) > 0 {
				return name, data, nil
			}
			name = ""
		}
	}
}

// carriesMessage reports whether an event of this name holds JSON-RPC.
func carriesMessage(name string) bool { return name == "" || name == "message" }
