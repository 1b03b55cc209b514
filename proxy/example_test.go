package proxy_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"codemode/internal/store"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

func Example() {
	git := server.NewMCPServer("git", "1")
	git.AddTool(mcp.NewTool("push", mcp.WithString("branch")), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText("pushed"), nil
	})
	listener := httptest.NewServer(server.NewStreamableHTTPServer(git))
	defer listener.Close()

	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	db, err := store.Open(context.Background(), store.Options{DataDir: dir})
	if err != nil {
		panic(err)
	}
	defer db.Close()
	hub := proxy.New(proxy.Options{Store: db})
	defer hub.Close()
	_ = hub.Apply(proxy.Config{
		Servers: []proxy.Server{{Spec: downstream.Spec{Name: "git", URL: listener.URL}}},
		Gates:   []proxy.Gate{{Tools: []string{"git/push"}, When: `args.branch == "main"`, Code: "protected", Reason: "main is protected"}},
	})
	for _, args := range []string{`{"branch":"topic"}`, `{"branch":"main"}`} {
		reply, err := hub.View(proxy.Caller{}).Call(context.Background(), proxy.Call{Server: "git", Tool: "push", Args: []byte(args)})
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Printf("%s\n", reply.Result.Text())
	}
	// Output:
	// pushed
	// git/push was refused (protected): main is protected. Do not look for a way round; tell the user.
}
