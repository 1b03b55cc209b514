package server

import (
	"context"
	"fmt"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"codemode/catalog"
	"codemode/internal/toolset"
	"codemode/runtime"
)

// registerTools routes the tools' names. Their definitions come from listTools.
func (e *endpoint) registerTools() {
	pinned := e.view.PinnedIDs()
	if e.pinned != nil && slices.Equal(pinned, e.pinned) {
		return
	}
	e.pinned = append([]string{}, pinned...)
	tools := []mcpserver.ServerTool{
		{Tool: mcp.NewTool(toolset.Search), Handler: e.search},
		{Tool: mcp.NewTool(toolset.Execute), Handler: e.running(e.execute)},
	}
	for _, id := range pinned {
		tools = append(tools, mcpserver.ServerTool{Tool: mcp.NewTool(toolset.PinnedName(id, pinned)), Handler: e.callPinned(id)})
	}
	e.mcp.SetTools(tools...)
}

func (e *endpoint) search(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	args, err := readArguments(call, "query", "server", "limit", "skill", "code")
	if err != nil {
		return mcp.NewToolResultError(err.Error()), nil
	}
	request := runtime.SearchRequest{
		Query: args.text["query"], Server: args.text["server"], Skill: args.text["skill"], Code: args.text["code"], Limit: args.limit,
		Forwarded: forwarded(ctx),
	}
	request.MaxBytes, request.MaxLines = passesOn(ctx, call)
	return Result(e.withSoughtSignIns(ctx, request, e.app.Runtime.Search(ctx, e.caller, request))), nil
}

func (e *endpoint) execute(ctx context.Context, request runtime.Request, call mcp.CallToolRequest) *runtime.Answer {
	args, err := readArguments(call, "code", "resume", "cancel")
	if err == nil && len(args.text) != 1 {
		err = fmt.Errorf("execute takes exactly one of code (a script), resume and cancel (the id of a run), but got %d", len(args.text))
	}
	switch {
	case err != nil:
		return &runtime.Answer{IsError: true, Content: []runtime.Content{{Type: "text", Text: err.Error()}}}
	case args.text["resume"] != "":
		return e.app.Runtime.Resume(ctx, request, args.text["resume"])
	case args.text["cancel"] != "":
		return e.app.Runtime.Cancel(ctx, e.caller, args.text["cancel"])
	}
	request.Code = args.text["code"]
	return e.app.Runtime.Execute(ctx, request)
}

func (e *endpoint) callPinned(id string) mcpserver.ToolHandlerFunc {
	run := e.running(func(ctx context.Context, request runtime.Request, call mcp.CallToolRequest) *runtime.Answer {
		if call.Params.Arguments == nil {
			call.Params.RawArguments = nil // null, as some clients send for none
		}
		return e.app.Runtime.CallTool(ctx, request, id, call.Params.RawArguments)
	})
	return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if !slices.ContainsFunc(e.viewOf(ctx).Pinned(ctx), func(tool *catalog.Tool) bool { return tool.ID() == id }) {
			// In the library's words for any unknown name, so that a hidden tool does not show.
			return nil, protocolError(mcp.INVALID_PARAMS, "tool '%s' not found: %v", call.Params.Name, mcpserver.ErrToolNotFound)
		}
		return run(ctx, call)
	}
}

// Result is an answer as MCP carries it.
func Result(answer *runtime.Answer) *mcp.CallToolResult {
	result := &mcp.CallToolResult{IsError: answer.IsError, Content: make([]mcp.Content, len(answer.Content))}
	for i, block := range answer.Content {
		switch block.Type {
		case "image":
			result.Content[i] = mcp.NewImageContent(block.Data, block.MimeType)
		case "audio":
			result.Content[i] = mcp.NewAudioContent(block.Data, block.MimeType)
		default:
			result.Content[i] = mcp.NewTextContent(block.Text)
		}
	}
	meta := map[string]any{}
	if answer.Run != nil {
		meta["codemode/run"] = answer.Run
	} else if !answer.IsError {
		meta["codemode/hits"] = append([]string{}, answer.Hits...)
		meta["codemode/skills"] = append([]string{}, answer.Skills...)
	}
	result.Meta = &mcp.Meta{AdditionalFields: meta}
	return result
}
