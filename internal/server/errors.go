package server

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
)

// rpcError is a JSON-RPC error with a code of our choosing.
type rpcError struct {
	code    int
	message string
	data    any
}

func protocolError(code int, format string, args ...any) error {
	return mcpserver.NewHandlerError(rpcError{code: code, message: fmt.Sprintf(format, args...)})
}

func (e rpcError) Error() string { return e.message }

func (e rpcError) JSONRPCError() mcp.JSONRPCError {
	return mcp.NewJSONRPCError(mcp.NewRequestId(nil), e.code, e.message, e.data)
}

// response is the error as the answer to a request, for one that never reaches the library.
func (e rpcError) response(id string) []byte {
	message := e.JSONRPCError()
	_ = json.Unmarshal([]byte(id), &message.ID) // an id that cannot be read stays null
	line, _ := json.Marshal(message)
	return append(line, '\n')
}

func tooLarge(size int64) rpcError {
	actual := "too large"
	if size > 0 {
		actual = humanize.IBytes(uint64(size))
	}
	return rpcError{code: mcp.INVALID_REQUEST, message: fmt.Sprintf(
		"the request is %s; the limit is %s, and 1 MiB for a script. Let the script fetch large data with a tool instead",
		actual, humanize.IBytes(maxMessage))}
}

func isBatch(message []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(message), []byte("[")) }

func batchRefusal() rpcError {
	return rpcError{code: mcp.INVALID_REQUEST, message: "JSON-RPC batches are not supported; send each message by itself"}
}
