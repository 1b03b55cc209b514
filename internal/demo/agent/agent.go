// Package agent is the MCP client through which the demo and the token benchmark use codemode.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"codemode/internal/app"
	"codemode/internal/config"
	"codemode/internal/server"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime"
)

// Isolated loads a configuration whose data stays beside it. CODEMODE_* variables describe the
// user's real deployment, so they choose neither its store nor its listeners and limits.
func Isolated(path string) (*config.Config, error) {
	c, err := config.Load(config.Options{Path: path, DataDir: filepath.Join(filepath.Dir(path), "data")})
	if err != nil {
		return nil, err
	}
	c.Store, c.HTTP, c.OIDC, c.Limits = "", config.HTTP{}, nil, runtime.DefaultLimits()
	return c, nil
}

// Agent is one caller's MCP session with an App in this process.
type Agent struct {
	app    *app.App
	client *client.Client
}

// Connect opens a session. The caller closes it before the App.
func Connect(ctx context.Context, a *app.App, caller proxy.Caller) (*Agent, error) {
	c, err := client.NewInProcessClient(server.New(a).MCP(caller))
	if err != nil {
		return nil, err
	}
	if err = c.Start(ctx); err == nil {
		_, err = c.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{
			ClientInfo: mcp.Implementation{Name: "scripted-agent", Version: a.Version},
		}})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("connect to codemode: %w", err), c.Close())
	}
	return &Agent{app: a, client: c}, nil
}

// Close ends the session.
func (a *Agent) Close() error { return a.client.Close() }

// Answer is what search or execute said.
type Answer struct {
	Text string
	// Value is the first block of Text, without logs and notices.
	Value  string
	Images int
	// Tokens covers the text and the images.
	Tokens int
	Failed bool
	// Hits are the tools that a search showed.
	Hits []string
	// Run, Status and Calls describe a run.
	Run, Status string
	Calls       int
}

// Call calls search or execute. A failure that the model would read is an Answer, not an error.
func (a *Agent) Call(ctx context.Context, tool string, args map[string]any) (*Answer, error) {
	result, err := a.client.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: args}})
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, fmt.Errorf("%s: %w", tool, err)
	}
	var meta struct {
		Hits []string        `json:"codemode/hits"`
		Run  runtime.RunInfo `json:"codemode/run"`
	}
	data, err := json.Marshal(result.Meta)
	if err == nil {
		err = json.Unmarshal(data, &meta)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: read _meta: %w", tool, err)
	}
	answer := &Answer{Failed: result.IsError, Hits: meta.Hits, Run: meta.Run.ID, Status: string(meta.Run.Status), Calls: meta.Run.Calls}
	var texts []string
	for _, block := range result.Content {
		switch block := block.(type) {
		case mcp.TextContent:
			texts = append(texts, block.Text)
		case mcp.ImageContent:
			answer.Images++
			answer.Tokens += metrics.ImageTokens(block.Data)
		}
	}
	if len(texts) > 0 {
		answer.Value = texts[0]
	}
	answer.Text = strings.Join(texts, "\n")
	answer.Tokens += a.app.Tokenizer.Count(answer.Text)
	return answer, nil
}
