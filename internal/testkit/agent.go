package testkit

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"codemode/internal/testkit/expect"
)

// Agent is a bare MCP client of revision 2026-07-28 on HTTP. It sends each request once, and
// shows the answer as it came.
type Agent struct {
	// URL is the server's origin, without /mcp.
	URL string
	Key string
	// Capabilities are declared with each request.
	Capabilities map[string]any
	// Client defaults to http.DefaultClient.
	Client *http.Client
}

// Reply is an HTTP response to a request.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Get picks a value out of the JSON-RPC message, which in an event stream is the last.
func (r Reply) Get(path string) gjson.Result {
	message := r.Body
	if at := strings.LastIndex(message, "\ndata:"); at >= 0 {
		message = message[at+len("\ndata:"):]
	}
	return gjson.Get(message, path)
}

// Text joins the text blocks of a tool's result.
func (r Reply) Text() string {
	var texts []string
	for _, text := range r.Get("result.content.#.text").Array() {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, "\n")
}

// Run is one field of _meta["codemode/run"], such as id, status or error.
func (r Reply) Run(field string) string { return r.Get("result._meta.codemode/run." + field).String() }

// Send makes one request.
func (a Agent) Send(ctx context.Context, method string, params map[string]any) (Reply, error) {
	capabilities := map[string]any{}
	maps.Copy(capabilities, a.Capabilities)
	all := map[string]any{"_meta": map[string]any{
		mcp.MetaKeyProtocolVersion: mcp.ProtocolVersion20260728, mcp.MetaKeyClientCapabilities: capabilities,
	}}
	maps.Copy(all, params)
	header := map[string]string{mcp.HeaderProtocolVersion: mcp.ProtocolVersion20260728, "Mcp-Method": method}
	for _, field := range []string{"name", "uri"} {
		if name, ok := params[field].(string); ok {
			header["Mcp-Name"] = name
		}
	}
	return a.HTTP(ctx, http.MethodPost, "/mcp", map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": all}, header)
}

// HTTP makes any request with the agent's key. A nil message sends no body.
func (a Agent) HTTP(ctx context.Context, method, path string, message any, header map[string]string) (Reply, error) {
	var body bytes.Buffer
	if message != nil {
		if err := json.NewEncoder(&body).Encode(message); err != nil {
			return Reply{}, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, a.URL+path, &body)
	if err != nil {
		return Reply{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	if a.Key != "" {
		request.Header.Set("Authorization", "Bearer "+a.Key)
	}
	for name, value := range header {
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	client := a.Client
	if client == nil {
		client = http.DefaultClient
	}
	response, err := client.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return Reply{}, fmt.Errorf("reading the answer: %w", err)
	}
	return Reply{response.StatusCode, response.Header, string(text)}, nil
}

// Request is Send for a test that expects an answer.
func (a Agent) Request(t testing.TB, method string, params map[string]any) Reply {
	t.Helper()
	reply, err := a.Send(t.Context(), method, params)
	expect.NoError(t, err)
	return reply
}

// Call calls a tool.
func (a Agent) Call(t testing.TB, tool string, args map[string]any) Reply {
	t.Helper()
	return a.Request(t, "tools/call", map[string]any{"name": tool, "arguments": args})
}

// Execute runs a script.
func (a Agent) Execute(t testing.TB, code string) Reply {
	t.Helper()
	return a.Call(t, "execute", map[string]any{"code": code})
}
