package server

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/internal/testkit/expect"
)

func TestUnreadAnswersAreBoundedForEachTenant(t *testing.T) {
	var all allowances
	large := mcp.NewToolResultText(strings.Repeat("x", allowanceBytes/4))
	handle := chargeAnswer(func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) { return large, nil })
	answer := func(tenant string) (c *charge, whole bool) {
		c, _ = all.take(t.Context(), tenant, 0)
		result, err := handle(withCharge(t.Context(), c), mcp.CallToolRequest{})
		expect.NoError(t, err)
		return c, result == large
	}
	var unread []*charge
	for c, whole := answer("slow"); whole && len(unread) < 10; c, whole = answer("slow") {
		unread = append(unread, c)
	}
	if len(unread) != 4 {
		t.Fatalf("%d answers are held, want 4", len(unread))
	}
	if _, whole := answer("neighbour"); !whole {
		t.Error("a neighbour lost its answer")
	}
	unread[0].release()
	if _, whole := answer("slow"); !whole {
		t.Error("an answer that was read made no room")
	}
}

// pipeListener accepts the connections that a test sends it.
type pipeListener chan net.Conn

func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{} }
func (l pipeListener) Close() error   { close(l); return nil }
func (l pipeListener) Accept() (net.Conn, error) {
	if conn, open := <-l; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		written, listener := make(chan error), make(pipeListener)
		server := &http.Server{Handler: withWriteDeadlines(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(10 * writePatience) // A long run is no fault of the client's.
			_, err := w.Write(make([]byte, 3*writePiece))
			written <- err
		}))}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()
		client, accepted := net.Pipe()
		defer client.Close()
		listener <- accepted
		_, err := io.WriteString(client, "GET / HTTP/1.1\r\nHost: a\r\n\r\n")
		expect.NoError(t, err)
		_, err = io.CopyN(io.Discard, client, writePiece)
		expect.NoError(t, err)
		if err := <-written; err == nil {
			t.Error("the write succeeded with nobody reading")
		}
	})
}
