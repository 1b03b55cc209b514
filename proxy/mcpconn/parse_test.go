package mcpconn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

// choppy returns its text in pieces of random size.
type choppy struct {
	text   io.Reader
	random *rand.Rand
}

func (c choppy) Read(p []byte) (int, error) { return c.text.Read(p[:1+c.random.IntN(len(p))]) }

func TestLinesStayValidHoweverTheyArrive(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		want := make([]string, 1+random.IntN(40))
		for i := range want {
			want[i] = strings.Repeat(string(rune('a'+i%26)), random.IntN(1<<random.IntN(17)))
		}
		lines := lineReader{source: choppy{strings.NewReader(strings.Join(want, "\r\n")), random}}
		var got [][]byte
		for err := error(nil); err == nil; {
			var line []byte
			line, err = lines.next()
			got = append(got, line)
		}
		if string(bytes.Join(got, []byte("|"))) != strings.Join(want, "|") {
			t.Fatal("a line was lost or overwritten")
		}
	}
}

func TestEvents(t *testing.T) {
	stream := "\uFEFFid: 1\nretry: 20\ndata:\n\n: comment\nevent: ping\ndata: x\n\ndata: {\r\ndata:}\r\nid: 2\r\n\r\nid: 3\ndata: {\"cut"
	events := new(eventReader)
	events.read(iotest.OneByteReader(strings.NewReader(stream)))
	for _, want := range []string{"ping x", " {\n}"} {
		name, data, err := events.next()
		expect.Equal(t, err, nil)
		expect.Equal(t, name+" "+string(data), want)
	}
	_, _, err := events.next()
	expect.Equal(t, err, io.EOF)
	expect.Equal(t, events.lastID, "2") // an event that was cut off must come again
	expect.Equal(t, events.retry.Milliseconds(), 20)
}

func TestSalvageID(t *testing.T) {
	for _, test := range []struct {
		head, tail string
		want       int64
	}{
		{`{"jsonrpc":"2.0","id":12,"result":{"id":3,"a`, ``, 12},
		{`{"result":{"id":3,"a`, `"id":4},"jsonrpc":"2.0","id":"12"}`, 12},
		{`{"result":{"id":3,"a`, `x"},"id":12,"jsonrpc":"2.0"}`, 12},
		{`{"result":{"id":3,"a`, `x","id":4}}`, 0},
	} {
		expect.Equal(t, salvageID([]byte(test.head), []byte(test.tail)), test.want)
	}
}

// nowhere is a wire that loses everything.
type nowhere struct{ wire }

func (nowhere) send(context.Context, []byte, *request) error { return errors.New("lost") }

func FuzzReceive(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"a\ud800"}]}}`,
		`[{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"no"}},{"jsonrpc":"2.0","id":"a","method":"ping"}]`,
		`{"result":{"tools":[{"name":"a","inputSchema":{"x-mcp-header":NaN}}]},"jsonrpc":"2.0","id":1}`,
		"event: message\ndata: {}\nid: 1\n\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		l := newLink(t.Context(), downstream.Host{Logger: slog.New(slog.DiscardHandler), Changed: func() {}})
		l.wire = nowhere{}
		req := new(request)
		_ = l.register(t.Context(), req)
		l.receive(data, new(meter))
		if req.settled.Load() {
			if out := <-req.outcome; out.err == nil && !json.Valid(out.result.Raw) {
				t.Errorf("accepted %q", out.result.Raw)
			}
		}
		tools := &toolList{seen: map[string]bool{}, demands: demands{mirroring: map[string]*mcp.Tool{}, tasks: map[string]bool{}}}
		for _, item := range gjson.GetBytes(data, "result.tools").Array() {
			tools.add(item)
		}
		if _, err := json.Marshal(tools.tools); err != nil {
			t.Errorf("the listing cannot be stored: %v", err)
		}
		events := new(eventReader)
		events.read(bytes.NewReader(data))
		for err := error(nil); err == nil; {
			_, _, err = events.next()
		}
	})
}

func TestACutLeavesNoHalfOfASecret(t *testing.T) {
	expect.Equal(t, excerpt("refused: sk-0123456789", 15), "refused: …")
	output := new(tail)
	_, _ = output.Write([]byte("sk-0123456789" + strings.Repeat(" ", tailSize-8) + "end"))
	expect.Equal(t, output.String(), "end")
}
