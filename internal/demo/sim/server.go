package sim

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// Server is a named set of tools.
type Server struct {
	Name        string
	Description string
	Tools       []server.ServerTool
}

// MCP returns an MCP server that offers the tools.
func (s Server) MCP() *server.MCPServer {
	m := server.NewMCPServer(s.Name, "1.0.0", server.WithToolCapabilities(false), server.WithRecovery())
	m.AddTools(s.Tools...)
	return m
}

// Effect is what a tool declares that it does.
type Effect int

// The effects of a tool.
const (
	Reads Effect = iota
	Writes
)

// Tool declares a tool whose arguments decode into A. When run returns a string, it is sent as
// text; an *mcp.CallToolResult, as it is; anything else, as compact JSON.
func Tool[A any](name string, effect Effect, description string, run func(A) (any, error), params ...mcp.ToolOption) server.ServerTool {
	options := append([]mcp.ToolOption{
		mcp.WithDescription(description),
		mcp.WithToolAnnotation(mcp.ToolAnnotation{ReadOnlyHint: new(effect == Reads), DestructiveHint: new(false)}),
	}, params...)
	return server.ServerTool{
		Tool: mcp.NewTool(name, options...),
		Handler: func(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var args A
			if err := request.BindArguments(&args); err != nil {
				return mcp.NewToolResultErrorFromErr("bad arguments", err), nil
			}
			value, err := run(args)
			if err != nil {
				return mcp.NewToolResultError(err.Error()), nil
			}
			return toResult(value)
		},
	}
}

func toResult(value any) (*mcp.CallToolResult, error) {
	switch value := value.(type) {
	case *mcp.CallToolResult:
		return value, nil
	case string:
		return mcp.NewToolResultText(value), nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return mcp.NewToolResultText(strings.TrimSuffix(text.String(), "\n")), nil
}

// Text declares a required string parameter.
func Text(name, description string) mcp.ToolOption {
	return mcp.WithString(name, mcp.Required(), mcp.Description(description))
}

func integer(name, description string) mcp.ToolOption {
	return mcp.WithInteger(name, mcp.Required(), mcp.Description(description))
}

// object is a result that needs no type of its own.
type object = map[string]any

// Host serves MCP servers over Streamable HTTP, on one loopback port.
type Host struct {
	urls map[string]string
	http *http.Server
}

// Listen starts serving. The caller closes the Host.
func Listen(servers []Server) (*Host, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen on loopback for the built-in servers: %w", err)
	}
	mux := http.NewServeMux()
	h := &Host{urls: map[string]string{}, http: &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}}
	// Other users of the machine can reach the port, but cannot guess the path.
	prefix := "/" + rand.Text() + "/"
	for i, s := range servers {
		path := prefix + strconv.Itoa(i)
		mux.Handle(path, server.NewStreamableHTTPServer(s.MCP(), server.WithStateLess(true)))
		h.urls[s.Name] = "http://" + listener.Addr().String() + path
	}
	go func() { _ = h.http.Serve(listener) }()
	return h, nil
}

// URL returns the endpoint of the named server.
func (h *Host) URL(name string) string { return h.urls[name] }

// Close stops serving.
func (h *Host) Close() error { return h.http.Close() }
