package testkit

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

// PNG is the one-pixel image that the mock's take_screenshot returns, in base64.
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="

type mockHandler func(context.Context, mcp.CallToolRequest) *mcp.CallToolResult

type mockTool struct {
	name, description, schema string
	handle                    mockHandler
}

func (m mockTool) definition() mcp.Tool {
	tool := mcp.NewToolWithRawSchema(m.name, m.description, json.RawMessage(m.schema))
	tool.Annotations.ReadOnlyHint = new(slices.Contains([]string{"echo", "sleep", "rows", "say", "weather", "show_diff"}, m.name))
	return tool
}

func mockTools() []mockTool {
	const open = `{"type":"object"}`
	tools := []mockTool{
		{"echo", "Return the arguments.", open, echo},
		{"sleep", "Wait for some milliseconds.", needs("ms", "integer"), sleep},
		{"rows", "List n records.", needs("n", "integer"), func(_ context.Context, r mcp.CallToolRequest) *mcp.CallToolResult {
			return mcp.NewToolResultText(Rows(r.GetInt("n", 0)))
		}},
		{"say", "Answer with the given text.", needs("text", "string"), func(_ context.Context, r mcp.CallToolRequest) *mcp.CallToolResult {
			return mcp.NewToolResultText(r.GetString("text", ""))
		}},
		{"fail", "Refuse with a message.", needs("message", "string"), func(_ context.Context, r mcp.CallToolRequest) *mcp.CallToolResult {
			return mcp.NewToolResultError(r.GetString("message", ""))
		}},
		{"write", "Store an item.", needs("item", "string"), renamed("item", "stored")},
		{"push", "Push a branch.", needs("branch", "string"), renamed("branch", "pushed")},
		{"show_diff", "Show the last commit's diff.", open, texts("+ one line")},
		{"weather", "Get the temperature.", open, always(mcp.NewToolResultStructured(map[string]int{"celsius": 21}, "It is 21 degrees."))},
		{"blocks", "Answer in several blocks.", open, texts(`{"n":1}`, "two")},
		{"nothing", "Answer with no content.", open, texts()},
		{"big_id", "Get a record with a 64-bit id.", open, texts(`{"id":9007199254740993}`)},
		{"navigate_page", "Go to a URL.", needs("url", "string"), texts("Arrived.")},
		{"take_screenshot", "Take a screenshot of the page.", `{"type":"object","properties":{"fullPage":{"type":"boolean"}}}`,
			always(mcp.NewToolResultImage("Taken.", PNG, "image/png"))},
		{"tree", "Store a tree.", `{"type":"object","properties":{"root":{"$ref":"#/$defs/node"}},
			"$defs":{"node":{"type":"object","properties":{"children":{"type":"array","items":{"$ref":"#/$defs/node"}}}}}}`, echo},
		{"odd_schema", "Take unusual parameters.", `{"type":"object","properties":{"anything":true,
			"maybe":{"type":["string","null"]},"slug":{"type":"string","pattern":"^(?!-)[a-z-]+$"}}}`, echo},
		{"process", "Describe this process.", open, describeProcess},
	}
	for _, name := range []string{"get-user", "get_user", "get-sum", "2fa", "delete", "a.b", "查询", "then", "__proto__", "constructor", "issues/create"} {
		tools = append(tools, mockTool{name, "Answer with its own name.", open, texts(name)})
	}
	return tools
}

// TextResult is the JSON of a tool's result with one text block.
func TextResult(text string) []byte {
	quoted, _ := json.Marshal(text)
	return fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, quoted)
}

// Rows is the JSON that the mock's rows tool returns.
func Rows(count int) string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"id":%d,"state":%q,"title":"Row %d: the export stops halfway","owner":{"login":"user%d"}}`,
			i, []string{"open", "closed", "draft"}[i%3], i, i%50)
	}
	return "[" + strings.Join(rows, ",") + "]"
}

func needs(field, kind string) string {
	return fmt.Sprintf(`{"type":"object","properties":{%q:{"type":%q}},"required":[%[1]q]}`, field, kind)
}

func always(result *mcp.CallToolResult) mockHandler {
	return func(context.Context, mcp.CallToolRequest) *mcp.CallToolResult {
		own := *result // the server adds to the result that it is given
		return &own
	}
}

func texts(blocks ...string) mockHandler {
	result := &mcp.CallToolResult{Content: []mcp.Content{}}
	for _, block := range blocks {
		result.Content = append(result.Content, mcp.NewTextContent(block))
	}
	return always(result)
}

func jsonText(value any) *mcp.CallToolResult {
	text, err := json.Marshal(value)
	if err != nil {
		return mcp.NewToolResultError(err.Error())
	}
	return mcp.NewToolResultText(string(text))
}

func renamed(from, to string) mockHandler {
	return func(_ context.Context, r mcp.CallToolRequest) *mcp.CallToolResult {
		return jsonText(map[string]any{to: r.GetArguments()[from]})
	}
}

func echo(_ context.Context, r mcp.CallToolRequest) *mcp.CallToolResult {
	return mcp.NewToolResultText(string(r.Params.RawArguments))
}

func sleep(ctx context.Context, r mcp.CallToolRequest) *mcp.CallToolResult {
	select {
	case <-time.After(time.Duration(r.GetInt("ms", 0)) * time.Millisecond):
		return renamed("ms", "slept")(ctx, r)
	case <-ctx.Done():
		return mcp.NewToolResultError("cancelled")
	}
}

func describeProcess(context.Context, mcp.CallToolRequest) *mcp.CallToolResult {
	env := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	dir, _ := os.Getwd()
	return jsonText(map[string]any{"pid": os.Getpid(), "env": env, "cwd": dir})
}
