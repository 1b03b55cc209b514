package testkit

import (
	"context"
	"log"
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"codemode/internal/testkit/expect"
)

const stdioMockVariable = "TESTKIT_STDIO_MOCK"

// Mock is a real MCP server on HTTP with the tools of mockTools. It records the calls that it gets.
type Mock struct {
	// MCP lets a test add or remove tools.
	MCP *server.MCPServer
	URL string

	mu    sync.Mutex
	calls []MockCall
}

// MockCall is one call as the mock got it.
type MockCall struct {
	Tool   string
	Args   string
	Header http.Header
}

// NewMock starts a mock that ends with the test.
func NewMock(t testing.TB) *Mock {
	mock := newMock()
	mock.URL = Serve(t, server.NewStreamableHTTPServer(mock.MCP)) + "/mcp"
	return mock
}

// StdioMock returns the command and the environment that start the mock as a child process. The
// command is the test binary, so the package's TestMain must call Main.
func StdioMock(t testing.TB) (command string, env map[string]string) {
	t.Helper()
	command, err := os.Executable()
	expect.NoError(t, err)
	return command, map[string]string{stdioMockVariable: "1"}
}

func serveStdioMock() {
	if err := server.ServeStdio(newMock().MCP, server.WithWorkerPoolSize(100), server.WithQueueSize(1000)); err != nil {
		log.Print(err)
	}
}

func newMock() *Mock {
	mock := &Mock{}
	mock.MCP = server.NewMCPServer("mock", "1", server.WithToolCapabilities(true), server.WithToolHandlerMiddleware(mock.record))
	for _, tool := range mockTools() {
		mock.MCP.AddTool(tool.definition(), func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return tool.handle(ctx, request), nil
		})
	}
	mock.MCP.AddResource(mcp.NewResource("mock://notes", "notes"), func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: "mock://notes", MIMEType: "text/plain", Text: "Some notes."}}, nil
	})
	return mock
}

func (m *Mock) record(next server.ToolHandlerFunc) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		m.mu.Lock()
		m.calls = append(m.calls, MockCall{request.Params.Name, string(request.Params.RawArguments), request.Header})
		m.mu.Unlock()
		return next(ctx, request)
	}
}

// Calls returns every call so far, in order.
func (m *Mock) Calls() []MockCall {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.calls)
}

// Called returns the JSON arguments of each call to one tool.
func (m *Mock) Called(tool string) []string {
	var args []string
	for _, call := range m.Calls() {
		if call.Tool == tool {
			args = append(args, call.Args)
		}
	}
	return args
}
