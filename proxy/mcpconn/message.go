package mcpconn

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"codemode/proxy/downstream"
)

// message is one JSON-RPC message from a server. Its slices point into the bytes that were read.
type message struct {
	// tagged is set by the "jsonrpc" member, which tells a message from a line of a JSON log.
	tagged bool
	id     []byte
	method string
	params []byte
	// result is read as a tool result whatever the method was: the id may come last, and a
	// second pass over a large answer is what this package exists to avoid.
	result *downstream.Result
	fault  *rpcError
}

func parseMessage(data []byte) (*message, error) {
	msg, reader := new(message), downstream.NewReader(data)
	err := reader.Object(func(name string) (err error) {
		if name == "result" {
			msg.result, err = reader.Result()
			return err
		}
		value, err := reader.Value()
		if err != nil || string(value) == "null" {
			return err
		}
		switch name {
		case "jsonrpc":
			msg.tagged = true
		case "id":
			msg.id = value
		case "method":
			msg.method = gjson.ParseBytes(value).String()
		case "params":
			msg.params = value
		case "error":
			msg.fault = parseRPCError(gjson.ParseBytes(value))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return msg, reader.End()
}

// requestID reads one of our ids, also from a server that returns it in quotes. Ours start at 1.
func requestID(raw []byte) int64 {
	id, _ := strconv.ParseFloat(strings.Trim(string(raw), `"`), 64)
	return int64(id)
}

// salvageID finds whose answer an unreadable message was. Servers write the id either before the
// result or at the very end. It returns 0 when the id is in neither place.
func salvageID(head, tail []byte) int64 {
	if id := gjson.GetBytes(head, "id"); id.Exists() {
		return requestID([]byte(id.Raw))
	}
	if at := bytes.LastIndex(tail, []byte(`"id"`)); at >= 0 {
		if rest := append([]byte("{"), tail[at:]...); jsontext.Value(rest).IsValid() {
			return requestID([]byte(gjson.GetBytes(rest, "id").Raw))
		}
	}
	return 0
}

// rpcError is a server's JSON-RPC error.
type rpcError struct {
	code    int
	message string
	data    string
}

func parseRPCError(value gjson.Result) *rpcError {
	if !value.IsObject() {
		return &rpcError{message: value.String()}
	}
	return &rpcError{int(value.Get("code").Int()), value.Get("message").String(), value.Get("data").Raw}
}

func (e *rpcError) Error() string {
	text := fmt.Sprintf("%s (MCP error %d)", excerpt(e.message, 8000), e.code)
	if e.data != "" && e.data != "null" && e.data != `""` {
		text += ": " + excerpt(e.data, 2000)
	}
	return text
}

func (e *rpcError) Unwrap() error { return downstream.ErrRejected }

// unreadableError is an answer that is not JSON, or is nested past the decoder's limit.
type unreadableError struct {
	cause error
	data  []byte
}

func (e *unreadableError) Error() string {
	if strings.Contains(e.cause.Error(), "max depth") {
		return "the server's answer is nested too deeply: the limit is 10,000 levels"
	}
	return "the server's answer is not valid JSON-RPC: " + excerpt(e.cause.Error(), 300)
}

// frame writes a request, or with id 0 a notification, as one line.
func frame(id int64, method string, params []byte) []byte {
	line := append(make([]byte, 0, len(params)+len(method)+80), `{"jsonrpc":"2.0"`...)
	if id != 0 {
		line = strconv.AppendInt(append(line, `,"id":`...), id, 10)
	}
	line = appendMember(line, "method", quote(method))
	return endLine(appendMember(line, "params", params))
}

// frameAnswer writes the response to a server's request. The member is "result" or "error".
func frameAnswer(id []byte, member string, value []byte) []byte {
	return endLine(appendMember(appendMember([]byte(`{"jsonrpc":"2.0"`), "id", id), member, value))
}

// endLine closes the object. In valid JSON a line break can only be white space, so one from
// indented arguments can be blanked without parsing.
func endLine(line []byte) []byte {
	for _, lineBreak := range []byte("\r\n") {
		if bytes.IndexByte(line, lineBreak) >= 0 {
			line = bytes.ReplaceAll(line, []byte{lineBreak}, []byte(" "))
		}
	}
	return append(line, '}', '\n')
}

// appendMember adds to an object that is still open, unless the value is empty.
func appendMember(object []byte, name string, value []byte) []byte {
	if len(value) == 0 {
		return object
	}
	if len(object) > 1 {
		object = append(object, ',')
	}
	object, _ = jsontext.AppendQuote(object, name)
	return append(append(object, ':'), value...)
}

// quote writes a JSON string, with U+FFFD for invalid UTF-8.
func quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return quoted
}
