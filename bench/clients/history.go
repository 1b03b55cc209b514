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
)

// historyDir is the data folder that makeHistory fills.
func (r *round) historyDir() string { return r.home() + "-history" }

// makeHistory makes the data folder of a user who has done every task but one, once.
func (r *round) makeHistory(ctx context.Context, without tokens.Task) (err error) {
	dir := r.historyDir()
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	args, err := r.prepare(dir, 0)
	if err != nil {
		return err
	}
	agent, err := client.NewStdioMCPClient(r.binary, nil, append(args, "serve")...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, agent.Close(), os.Remove(filepath.Join(dir, "cache"))) }()
	if _, err := agent.Initialize(ctx, mcp.InitializeRequest{}); err != nil {
		return err
	}
	for _, task := range r.allTasks {
		if task.Name == without.Name {
			continue
		}
		if err := r.world.Reset(); err != nil {
			return err
		}
		m := &model{task: task.ForCodemode()}
		if err := m.runScripts(func(script string) (string, error) {
			result, err := agent.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "execute", Arguments: map[string]any{"code": script}}})
			if err != nil {
				return "", err
			}
			if result.IsError && script != task.Mistake {
				return "", fmt.Errorf("a script of %q failed: %v", task.Name, result.Content)
			}
			return fmt.Sprint(result.Content), nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// prepare writes a configuration into a data folder, and returns the flags that name both. All
// folders share one cache, which holds the compiled engine.
func (r *round) prepare(dir string, alwaysOn int) (args []string, err error) {
	servers := map[string]any{"team": map[string]string{"scripts": filepath.Join(r.dir, "examples", "scripts")}}
	for name, url := range r.urls {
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
	cache, file := filepath.Join(r.dir, "cache"), filepath.Join(dir, "codemode.json")
	err = errors.Join(os.MkdirAll(dir, 0o700), os.MkdirAll(cache, 0o700), os.Symlink(cache, filepath.Join(dir, "cache")), os.WriteFile(file, text, 0o600))
	return []string{"--config", file, "--data-dir", dir}, err
}
