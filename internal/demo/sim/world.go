// Package sim simulates a team's systems as six MCP servers: a ticket tracker, a file share, a
// working folder, its repository, a coding agent and a build server.
//
// All state lives in one folder, so the servers may run in one process or in six. Each record has
// one server that writes it and is replaced whole, which spares them a lock between processes.
package sim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/moby/sys/atomicwriter"
)

// The folders and records inside a world's state.
const (
	workFolder   = "work"
	shareFolder  = "share"
	objectFolder = "objects"

	ticketRecord = "tickets.json"
	gitRecord    = "git.json"
	codexRecord  = "codex.json"
	buildRecord  = "builds.json"
)

// Scenario chooses how a world behaves.
type Scenario struct {
	// FlawedFix makes the coding agent's first attempt one that does not compile.
	FlawedFix bool
}

// World is the state behind the servers. It is safe for concurrent use.
type World struct {
	dir string
	// mu makes each tool call atomic within this process.
	mu sync.Mutex
}

// Open returns the world kept under dir, and creates it when there is none.
func Open(dir string) (*World, error) {
	w := &World{dir: filepath.Join(dir, "world")}
	if _, err := os.Stat(w.dir); !errors.Is(err, fs.ErrNotExist) {
		return w, err
	}
	return w, w.create(Scenario{})
}

// Reset takes the world back to its beginning.
func (w *World) Reset(scenario Scenario) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := os.RemoveAll(w.dir); err != nil {
		return err
	}
	return w.create(scenario)
}

// create seeds a draft and moves it into place, since six processes may be starting at once.
func (w *World) create(scenario Scenario) error {
	parent := filepath.Dir(w.dir)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(parent, "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := (&World{dir: dir}).seed(scenario); err != nil {
		return fmt.Errorf("create the demo's state in %s: %w", parent, err)
	}
	if err := os.Rename(dir, w.dir); err != nil {
		if _, missing := os.Stat(w.dir); missing != nil {
			return err
		}
	}
	return nil
}

// Servers returns the six servers.
func (w *World) Servers() []Server {
	servers := []Server{w.ticketServer(), w.sambaServer(), w.filesystemServer(), w.gitServer(), w.codexServer(), w.jenkinsServer()}
	for _, s := range servers {
		for i := range s.Tools {
			s.Tools[i].Handler = w.exclusive(s.Tools[i].Handler)
		}
	}
	return servers
}

func (w *World) exclusive(next server.ToolHandlerFunc) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		return next(ctx, request)
	}
}

// view reads a record and passes it to use.
func view[T any](w *World, record string, use func(*T) (any, error)) (any, error) {
	state, err := load[T](w, record)
	if err != nil {
		return nil, err
	}
	return use(state)
}

// update is like view, and saves the record unless change fails.
func update[T any](w *World, record string, change func(*T) (any, error)) (any, error) {
	return view(w, record, func(state *T) (any, error) {
		result, err := change(state)
		if err != nil {
			return nil, err
		}
		return result, w.save(record, state)
	})
}

func load[T any](w *World, record string) (*T, error) {
	data, err := os.ReadFile(filepath.Join(w.dir, record))
	if err != nil {
		return nil, err
	}
	state := new(T)
	return state, json.Unmarshal(data, state)
}

func (w *World) save(record string, state any) error {
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(filepath.Join(w.dir, record), data, 0o600)
}
