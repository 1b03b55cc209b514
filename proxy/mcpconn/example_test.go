package mcpconn_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"codemode/proxy/downstream"
	"codemode/proxy/mcpconn"
)

func Example() {
	greeter := server.NewMCPServer("greeter", "1")
	greeter.AddTool(mcp.NewTool("greet"), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText("Hello, " + r.GetString("name", "")), nil
	})
	listener := httptest.NewServer(server.NewStreamableHTTPServer(greeter))
	defer listener.Close()

	conn := mcpconn.New(downstream.Spec{Name: "greeter", URL: listener.URL}, downstream.Host{})
	defer conn.Close()
	result, err := conn.Call(context.Background(), downstream.Call{Tool: "greet", Args: []byte(`{"name":"world"}`)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(result.Text()))
	// Output: Hello, world
}
