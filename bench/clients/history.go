package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"codemode/bench/tokens"
	"codemode/catalog"
)

// historyOf is the data folder of a user who has done every task but this one, once.
func (b *bench) historyOf(task tokens.Task) string {
	return filepath.Join(b.dir, "history", catalog.Identifier(task.Name))
}

func (b *bench) makeHistories(ctx context.Context, all []tokens.Task) error {
	world, err := b.openWorld()
	if err != nil {
		return err
	}
	defer world.Host.Close()
	for _, task := range b.tasks {
		if err := b.makeHistory(ctx, world, task, all); err != nil {
			return fmt.Errorf("the history for %q: %w", task.Name, err)
		}
	}
	return nil
}

func (b *bench) makeHistory(ctx context.Context, world *tokens.World, without tokens.Task, all []tokens.Task) (err error) {
	dir := b.historyOf(without)
	args, err := b.prepare(dir, urlsOf(world.Host, world.Servers), 0)
	if err != nil {
		return err
	}
	agent, err := client.NewStdioMCPClient(b.binary, nil, append(args, "serve")...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, agent.Close(), os.Remove(filepath.Join(dir, "cache"))) }()
	if _, err := agent.Initialize(ctx, mcp.InitializeRequest{}); err != nil {
		return err
	}
	for _, task := range all {
		if task.Name == without.Name {
			continue
		}
		if err := world.Reset(); err != nil {
			return err
		}
		for _, script := range task.Scripts {
			result, err := agent.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "execute", Arguments: map[string]any{"code": script}}})
			if err != nil {
				return err
			}
			if result.IsError {
				return fmt.Errorf("a script of %q failed: %v", task.Name, result.Content)
			}
		}
	}
	return nil
}

// prepare writes a configuration into a data folder, and returns the flags that name both. All
// folders share one cache, which holds the compiled engine.
func (b *bench) prepare(dir string, urls map[string]string, alwaysOn int) (args []string, err error) {
	servers := map[string]any{}
	for name, url := range urls {
		servers[name] = map[string]string{"url": url}
	}
	settings := map[string]any{"mcpServers": servers}
	if alwaysOn > 0 {
		settings["alwaysOn"] = alwaysOn
	}
	text, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	cache, file := filepath.Join(b.dir, "cache"), filepath.Join(dir, "codemode.json")
	err = errors.Join(os.MkdirAll(dir, 0o700), os.MkdirAll(cache, 0o700), os.Symlink(cache, filepath.Join(dir, "cache")), os.WriteFile(file, text, 0o600))
	return []string{"--config", file, "--data-dir", dir}, err
}
