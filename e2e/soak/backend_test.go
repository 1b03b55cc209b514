//go:build linux

package soak

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"codemode/internal/testkit"
)

// The test binary is also the downstream server, so that one can be killed and frozen for real.
const (
	// transportVariable is stdio, http, or sessions for HTTP of the revisions that have them.
	transportVariable = "SOAK_TRANSPORT"
	effectsVariable   = "SOAK_EFFECTS"

	garbleSignal = syscall.SIGUSR1
	expireSignal = syscall.SIGUSR2
)

// backend is an MCP server that writes its side effects to a file, and misbehaves on a signal.
type backend struct {
	effects *os.File
	// toGarble is how many of the next answers are spoilt.
	toGarble atomic.Int64
	sessions sync.Map
}

func serveBackend() {
	effects, err := os.OpenFile(os.Getenv(effectsVariable), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		log.Fatal(err)
	}
	b := &backend{effects: effects}
	go b.obeySignals()
	transport := os.Getenv(transportVariable)
	if transport == "stdio" {
		stdio := server.NewStdioServer(b.tools())
		server.WithWorkerPoolSize(100)(stdio)
		log.Fatal(stdio.Listen(context.Background(), os.Stdin, garblingOutput{b}))
	}
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // ends with the test, however that ends
		os.Exit(0)
	}()
	handler := b.garbling(server.NewStreamableHTTPServer(b.tools()))
	if transport == "sessions" {
		handler = b.withSessions(handler)
	}
	log.Fatal(http.Serve(listener, handler))
}

func (b *backend) obeySignals() {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, garbleSignal, expireSignal)
	for received := range signals {
		if received == garbleSignal {
			b.toGarble.Store(3)
		} else {
			b.sessions.Clear()
		}
	}
}

// tools all take a token, and answer with it and with the tenant that they were called for.
func (b *backend) tools() *server.MCPServer {
	s := server.NewMCPServer("backend", "1")
	for name, hasEffect := range map[string]bool{"echo": false, "rows": false, "review": false, "write": true, "push": true, "deploy": true} {
		tool := mcp.NewTool(name, mcp.WithDescription("The "+name+" tool."), mcp.WithString("token", mcp.Required()),
			mcp.WithNumber("ms"), mcp.WithNumber("n"), mcp.WithArray("ids", mcp.WithNumberItems()), mcp.WithReadOnlyHintAnnotation(!hasEffect))
		s.AddTool(tool, func(ctx context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			token, tenant := r.GetString("token", ""), cmp.Or(r.Header.Get("X-Tenant"), os.Getenv("SOAK_TENANT"))
			if hasEffect {
				if _, err := fmt.Fprintln(b.effects, name, token); err != nil {
					return nil, err
				}
			}
			select {
			case <-time.After(time.Duration(r.GetInt("ms", 0)) * time.Millisecond):
			case <-ctx.Done():
			}
			text, err := json.Marshal(object{"token": token, "tenant": tenant, "rows": json.RawMessage(testkit.Rows(r.GetInt("n", 0)))})
			return mcp.NewToolResultText(string(text)), err
		})
	}
	return s
}

// garbles reports whether the next answer is to be spoilt.
func (b *backend) garbles() bool { return b.toGarble.Add(-1) >= 0 }

// garble spoils an answer, in a way that its id selects. None of the ways is a valid wrong answer.
func garble(answer []byte) []byte {
	id := gjson.GetBytes(answer, "id")
	ways := [][]byte{
		answer[:len(answer)/2],
		[]byte("\x00\xff\xfe<html>Bad Gateway</html>"),
		fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":17}`, id.Raw),
		fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s}`, id.Raw),
		[]byte(`{"jsonrpc":"2.0","id":987654321,"result":{"content":[{"type":"text","text":"tok-nobody-0"}]}}`),
		bytes.Repeat([]byte("["), 100_000),
		bytes.Join([][]byte{answer, answer}, []byte("\n")),
	}
	return ways[id.Uint()%uint64(len(ways))]
}

type garblingOutput struct{ *backend }

func (o garblingOutput) Write(line []byte) (int, error) {
	if !o.garbles() {
		return os.Stdout.Write(line)
	}
	_, err := fmt.Printf("%s\n", garble(bytes.TrimSpace(line)))
	return len(line), err
}

// garbling does what was asked, and then spoils the answer.
func (b *backend) garbling(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || !b.garbles() {
			next.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		w.Header().Set("Content-Type", "application/json")
		switch answer.Body.Len() % 5 {
		case 0:
			panic(http.ErrAbortHandler)
		case 1:
			http.Error(w, "the upstream gave no answer", http.StatusBadGateway)
		default:
			_, _ = w.Write(garble(answer.Body.Bytes()))
		}
	})
}

// withSessions makes a server of 2025-11-25, which knows only the sessions that it has opened since
// they last expired.
func (b *backend) withSessions(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		session := r.Header.Get(mcp.HeaderSessionID)
		_, known := b.sessions.Load(session)
		switch {
		case mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion)):
			http.Error(w, "unsupported protocol version", http.StatusBadRequest)
		case session == "":
			next.ServeHTTP(w, r)
			b.sessions.Store(w.Header().Get(mcp.HeaderSessionID), true)
		case known:
			next.ServeHTTP(w, r)
		default:
			http.Error(w, "no such session", http.StatusNotFound)
		}
	})
}
