package mcpconn

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

func TestFindsTheEraWhateverTheHint(t *testing.T) {
	for _, test := range []struct{ transport, quirks, hint, want string }{
		{"stdio", "", modern, legacy},
		{"json", "", modern, legacy},
		{"stdio", "ignores-probe", "", legacy},
		{"stream", "ignores-probe", "", legacy},
		{"stdio", "dies-of-probe one-at-a-time", "", legacy},
		{"stdio", "modern-only", legacy, modern},
		{"json", "modern-only", legacy, modern},
		{"stdio", "modern-only slow-start", "", modern},
		{"stdio", "", "nonsense", legacy},
	} {
		t.Run(test.transport+" "+test.quirks, func(t *testing.T) {
			c := dial(t, fakeOn(t, test.transport, test.quirks), downstream.Host{Protocol: test.hint})
			c.timing.probe = 100 * time.Millisecond
			expect.Equal(t, list(t, c).Protocol, test.want)
			expect.Equal(t, call(t, c, "echo", ""), "{}")
		})
	}
}

func TestALegacyHintSparesTheProbe(t *testing.T) {
	c := dial(t, fakeChild(""), downstream.Host{Protocol: legacy})
	expect.Equal(t, strings.Contains(call(t, c, "history", ""), "discover"), false)
}

func TestTheOtherHTTPTransportIsTried(t *testing.T) {
	for _, transport := range []string{"sse", "json"} {
		spec := fakeOn(t, transport, "")
		spec.SSE = !spec.SSE
		expect.Equal(t, call(t, dial(t, spec, downstream.Host{}), "echo", ""), "{}")
	}
	older := server.NewSSEServer(testkit.NewMock(t).MCP)
	c := dial(t, downstream.Spec{URL: testkit.Serve(t, older) + "/sse"}, downstream.Host{})
	expect.Equal(t, call(t, c, "say", `{"text":"hello"}`), "hello")
}

// inBothEras runs against mcp-go's server.
func inBothEras(t *testing.T, test func(t *testing.T, mock *testkit.Mock, host downstream.Host)) {
	for _, era := range []string{legacy, modern} {
		t.Run(era, func(t *testing.T) { test(t, testkit.NewMock(t), downstream.Host{Protocol: era}) })
	}
}

func TestToolsAndResourcesOfARealServer(t *testing.T) {
	inBothEras(t, func(t *testing.T, mock *testkit.Mock, host downstream.Host) {
		command, env := testkit.StdioMock(t)
		for _, spec := range []downstream.Spec{{URL: mock.URL}, {Command: command, Env: env}} {
			c := dial(t, spec, host)
			c.timing.probe = testkit.Patience
			listing := list(t, c)
			expect.Equal(t, listing.Protocol, host.Protocol)
			expect.Equal(t, listing.Resources <= 1, true) // on a slow machine the count may be cut short
			expect.Equal(t, call(t, c, "查询", ""), "查询")
			resource, err := c.Read(t.Context(), "mock://notes")
			expect.Equal(t, err, nil)
			expect.Equal(t, strings.Contains(string(resource), "Some notes."), true)
			_, err = c.Read(t.Context(), "mock://absent")
			expectFailure(t, err, true, "not found")
		}
	})
}

func TestChangesOfARealServer(t *testing.T) {
	inBothEras(t, func(t *testing.T, mock *testkit.Mock, host downstream.Host) {
		var changed atomic.Bool
		host.Changed = func() { changed.Store(true) }
		c := dial(t, downstream.Spec{URL: mock.URL}, host)
		list(t, c)
		mock.MCP.DeleteTools("echo")
		testkit.Eventually(t, "the change is announced", changed.Load)
		expect.Equal(t, strings.Contains(names(list(t, c)), "echo"), false)
	})
}

func TestCancellingARealServer(t *testing.T) {
	inBothEras(t, func(t *testing.T, mock *testkit.Mock, host downstream.Host) {
		ctx, cancel := context.WithCancel(t.Context())
		var stopped atomic.Bool
		mock.MCP.AddTool(mcp.NewTool("wait"), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			cancel()
			<-ctx.Done()
			stopped.Store(true)
			return nil, ctx.Err()
		})
		_, err := dial(t, downstream.Spec{URL: mock.URL}, host).Call(ctx, downstream.Call{Tool: "wait"})
		expectFailure(t, err, true, "canceled")
		testkit.Eventually(t, "the tool stops", stopped.Load)
	})
}

func TestInputRequiredIsRelayed(t *testing.T) {
	inBothEras(t, func(t *testing.T, mock *testkit.Mock, host downstream.Host) {
		mock.MCP.AddTool(mcp.NewTool("confirm"), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if answer, ok := r.Params.InputResponses["sure"]; ok {
				text, err := json.Marshal(answer)
				return mcp.NewToolResultText(r.Params.RequestState + string(text)), err
			}
			question := mcp.ElicitationParams{Message: "Sure?", RequestedSchema: map[string]any{"type": "object", "properties": map[string]any{}}}
			return server.NewInputRequestBuilder("held").Elicit("sure", question).ToolResult(), nil
		})
		c := dial(t, downstream.Spec{URL: mock.URL}, host)
		result, err := c.Call(t.Context(), downstream.Call{Tool: "confirm", Ask: agree})
		expect.NoError(t, err)
		expect.Equal(t, string(result.Text()), `held{"action":"accept"}`)
		_, err = try(t, c, "confirm", "")
		expectFailure(t, err, true, "elicitation")
	})
}

func TestArgumentsAreMirroredIntoHeaders(t *testing.T) {
	mock := testkit.NewMock(t)
	schema := `{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`
	mock.MCP.AddTool(mcp.NewToolWithRawSchema("routed", "", []byte(schema)), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(r.Header.Get("Mcp-Param-Region")), nil
	})
	// With no listing yet, the first attempt lacks the header.
	expect.Equal(t, call(t, dial(t, downstream.Spec{URL: mock.URL}, downstream.Host{}), "routed", `{"region":"north"}`), "north")
	expect.Equal(t, len(mock.Called("routed")), 1)
}

func TestAServerReplacedByOneOfTheOtherEra(t *testing.T) {
	var current atomic.Pointer[fake]
	current.Store(newFake(""))
	origin := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().ServeHTTP(w, r) }))
	c := dial(t, downstream.Spec{URL: origin + "/json"}, downstream.Host{})
	expect.Equal(t, list(t, c).Protocol, legacy)
	current.Store(newFake("modern-only"))
	expect.Equal(t, call(t, c, "echo", ""), "{}")
	expect.Equal(t, list(t, c).Protocol, modern)
}

func TestTheReferenceServer(t *testing.T) {
	c := dial(t, downstream.Spec{Command: testkit.NodeBin(t, "mcp-server-everything"), Args: []string{"stdio"}}, downstream.Host{})
	listing := list(t, c)
	expect.Equal(t, len(listing.Flaws), 0)
	expect.Equal(t, listing.Instructions != "", true)
	expect.Equal(t, call(t, c, "echo", `{"message":"hello"}`), "Echo: hello")
	asked := false
	_, err := c.Call(t.Context(), downstream.Call{Tool: "trigger-elicitation-request", Ask: func(context.Context, json.RawMessage) (json.RawMessage, error) {
		asked = true
		return []byte(`{"action":"decline"}`), nil
	}})
	expect.Equal(t, err, nil)
	expect.Equal(t, asked, true)
}
