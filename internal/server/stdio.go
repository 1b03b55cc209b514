package server

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"regexp"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"codemode/internal/app"
	"codemode/proxy"
)

// firstMessageWait is how long discovery holds back for the first message, which tells whether
// the client is a codemode that this one must not multiply.
const firstMessageWait = 200 * time.Millisecond

// ServeStdio serves one client until its input or ctx ends. Each Write to out is one whole
// message, and out must allow them to be concurrent, as a file does.
func (s *Server) ServeStdio(ctx context.Context, caller proxy.Caller, roots *Roots, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e := s.enter(caller)
	defer e.leave()
	e.roots = roots
	roots.follow(e.mcp, s.app.Hub.RootsChanged)
	go s.tend(ctx)

	discover := time.AfterFunc(firstMessageWait, s.app.Hub.Discover)
	defer discover.Stop()
	lines := &lineGuard{in: bufio.NewReaderSize(in, 64<<10), out: out}
	lines.first = sync.OnceValue(func() error {
		if s.isOwnHandshake(lines.line) {
			return app.ErrRecursion
		}
		if gjson.GetBytes(lines.line, "method").Str != string(mcp.MethodInitialize) {
			roots.settle()
		}
		discover.Reset(0)
		return nil
	})

	stdio := mcpserver.NewStdioServer(e.mcp)
	stdio.SetErrorLogger(slog.NewLogLogger(s.app.Logger.Handler(), slog.LevelDebug))
	mcpserver.WithWorkerPoolSize(100)(stdio) // the most that the library allows
	mcpserver.WithQueueSize(1000)(stdio)
	if err := stdio.Listen(ctx, lines, out); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// lineGuard passes on the client's messages, and refuses one over maxMessage without holding it.
type lineGuard struct {
	in  *bufio.Reader
	out io.Writer
	// first judges the first line.
	first func() error
	line  []byte
}

func (g *lineGuard) Read(buffer []byte) (int, error) {
	for len(g.line) == 0 {
		if err := g.next(); err != nil {
			return 0, err
		}
	}
	if err := g.first(); err != nil {
		return 0, err
	}
	n := copy(buffer, g.line)
	g.line = g.line[n:]
	return n, nil
}

func (g *lineGuard) next() error {
	var line, tail []byte
	size, err := 0, bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		var piece []byte
		piece, err = g.in.ReadSlice('\n')
		if size += len(piece); size <= maxMessage {
			line = append(line, piece...)
		} else {
			tail = append(tail[max(0, len(tail)-256):], piece[max(0, len(piece)-256):]...)
		}
	}
	if size > maxMessage {
		_, err := g.out.Write(tooLarge(int64(size)).response(requestID(line, tail)))
		return err
	}
	switch {
	case len(bytes.TrimSpace(line)) == 0:
	case isBatch(line):
		_, err = g.out.Write(batchRefusal().response(""))
	default:
		g.line, err = line, nil
	}
	return err
}

// requestID finds the id of a message whose middle is gone. Clients write it first or last.
func requestID(head, tail []byte) string {
	if id := gjson.GetBytes(head, "id"); id.Exists() {
		return id.Raw
	}
	if last := regexp.MustCompile(`"id"\s*:\s*(\d+|"[^"]*")[^{}]*}\s*$`).FindSubmatch(tail); last != nil {
		return string(last[1])
	}
	return ""
}
