package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"codemode/bench/tokens"
	"codemode/catalog"
	"codemode/e2e/clients"
	"codemode/internal/demo/sim"
	"codemode/internal/toolset"
	"codemode/metrics"
)

// cost is what the model was sent in one conversation.
type cost struct{ turns, tokens int }

// round is all the tasks, in each way, for one client and one size of catalog.
type round struct {
	*bench
	client clients.Client
	size   int
	world  *tokens.World
	// urls holds the address of each server, by its name.
	urls map[string]string

	// bare is the tokens of a conversation of one turn with no server at all.
	bare int
	// costs holds those of the tasks, in their order.
	costs map[way][]cost
}

func (r *round) run(ctx context.Context, padding []*catalog.Server) (err error) {
	if r.world, err = tokens.OpenWorld(r.home() + "-world"); err != nil {
		return err
	}
	defer r.world.Host.Close()
	servers := withPadding(r.world.Servers, padding)
	host, err := sim.Listen(servers)
	if err != nil {
		return err
	}
	defer host.Close()
	if r.bare, err = r.measureBare(ctx); err != nil {
		return err
	}
	r.urls, r.costs = map[string]string{}, map[way][]cost{}
	for _, s := range servers {
		r.urls[s.Name] = host.URL(s.Name)
	}
	for _, task := range r.tasks {
		if err := r.makeHistory(ctx, task); err != nil {
			return fmt.Errorf("the history for %q: %w", task.Name, err)
		}
		var firstState string
		var spent []cost
		for i, way := range r.ways {
			state, err := r.attempt(ctx, task, way)
			if i == 0 {
				firstState = state
			}
			if err == nil && state != firstState {
				err = fmt.Errorf("it ended in another state than the first way:\n%s\nagainst\n%s", state, firstState)
			}
			if err != nil {
				return fmt.Errorf("%s at %d tools, %q, %s: %w", r.client.Name, r.size, task.Name, way.name, err)
			}
			spent = append(spent, r.costs[way][len(r.costs[way])-1])
		}
		fmt.Fprintf(os.Stderr, "%s at %d tools, %s: turns and tokens of each way are %v\n", r.client.Name, r.size, task.Name, spent)
	}
	return nil
}

// home is the client's. Its path is in the client's prompt, so it is the same for every way.
func (r *round) home() string {
	return filepath.Join(r.dir, fmt.Sprint(catalog.Identifier(r.client.Name), r.size))
}

// withPadding adds servers that have definitions and nothing behind them, under names that Codex takes.
func withPadding(servers []sim.Server, padding []*catalog.Server) []sim.Server {
	refuse := func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return nil, errors.New("this server comes from a catalog file")
	}
	for _, described := range padding {
		s := sim.Server{Name: catalog.Identifier(described.Name)}
		for slices.ContainsFunc(servers, func(other sim.Server) bool { return other.Name == s.Name }) {
			s.Name += "2"
		}
		for _, tool := range described.Tools {
			s.Tools = append(s.Tools, server.ServerTool{Tool: mcp.NewToolWithRawSchema(tool.Name, tool.Description, toolset.ObjectSchema(tool.InputSchema)), Handler: refuse})
		}
		servers = append(servers, s)
	}
	return servers
}

func (r *round) measureBare(ctx context.Context) (int, error) {
	spent, err := r.converse(ctx, tokens.Task{Prompt: "Hello.", Answer: "Hello."}, alone, func(*clients.Conversation) error { return nil })
	return spent.tokens, err
}

// attempt does a task from its starting state, and returns the state in which it ended.
func (r *round) attempt(ctx context.Context, task tokens.Task, way way) (state string, err error) {
	if err := r.world.Reset(); err != nil {
		return "", err
	}
	spent, err := r.converse(ctx, task, way, func(talk *clients.Conversation) error {
		m := &model{Conversation: talk, task: task, size: r.size}
		return m.work(r.client, way)
	})
	if err != nil {
		return "", err
	}
	r.costs[way] = append(r.costs[way], spent)
	state, err = r.world.State()
	for _, text := range task.State {
		if err == nil && !strings.Contains(state, text) {
			err = fmt.Errorf("its end state lacks %q:\n%s", text, state)
		}
	}
	return state, err
}

// converse starts the client afresh, so that no conversation has a tool that another has loaded.
func (r *round) converse(ctx context.Context, task tokens.Task, way way, work func(*clients.Conversation) error) (cost, error) {
	home := r.home()
	defer os.RemoveAll(home)
	entries, err := r.entries(ctx, way)
	if err != nil {
		return cost{}, err
	}
	if err := r.client.Configure(home, entries); err != nil {
		return cost{}, err
	}
	setup := clients.Setup{Home: home, Prompt: task.Prompt, Servers: slices.Sorted(maps.Keys(entries))}
	// Claude Code would otherwise begin before the last of many servers has connected.
	setup.Env = []string{"MCP_CONNECTION_NONBLOCKING=false", "MCP_CONNECT_TIMEOUT_MS=120000", "CLAUDE_CODE_MCP_STARTUP_WAIT_MS=120000"}
	talk, err := r.client.Start(ctx, setup)
	if err != nil {
		return cost{}, err
	}
	defer talk.Close()
	if err := work(talk); err != nil {
		return cost{}, err
	}
	spent := cost{turns: len(talk.Requests)}
	for _, request := range talk.Requests {
		content := request.Content()
		spent.tokens += r.count(content.Text)
		for _, image := range content.Images {
			spent.tokens += metrics.ImageTokens(image)
		}
	}
	return spent, talk.Finish(task.Answer)
}

func (r *round) entries(ctx context.Context, way way) (map[string]clients.Entry, error) {
	entries := map[string]clients.Entry{}
	if way.codemode {
		dir := filepath.Join(r.home(), ".codemode")
		if way.history {
			if err := os.CopyFS(dir, os.DirFS(r.historyDir())); err != nil {
				return nil, err
			}
		}
		args, err := r.prepare(dir, way.alwaysOn)
		if err != nil {
			return nil, err
		}
		// A user's servers have been listed before, and a busy machine must not decide what is shown.
		if output, err := exec.CommandContext(ctx, r.binary, append(args, "check")...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("codemode check: %w\n%s", err, output)
		}
		entries["codemode"] = clients.Entry{"command": r.binary, "args": append(args, "serve")}
	} else {
		for name, url := range r.urls {
			entries[name] = clients.Entry{"url": url}
		}
	}
	for _, entry := range entries {
		if r.client.Name == clients.Codex.Name {
			addCodexKeys(entry, way)
		} else if way.codemode {
			entry["alwaysLoad"] = true
		} else {
			entry["type"], entry["alwaysLoad"] = "http", way.preloaded
		}
	}
	return entries, nil
}

func addCodexKeys(entry clients.Entry, way way) {
	entry["required"], entry["startup_timeout_sec"], entry["default_tools_approval_mode"] = true, 60, "approve"
	switch {
	case way.codemode:
		entry["omit_tools_from"] = []string{"deferred", "code_mode"}
	case way.preloaded:
		entry["omit_tools_from"] = []string{"deferred", "direct"}
	}
}
