package runtime_test

import (
	"context"
	"encoding/json"
	"os"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/catalog"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
	"codemode/runtime"
)

func (w *world) addResult(name string, structured any, content ...mcp.Content) {
	w.mock.MCP.AddTool(mcp.NewTool(name), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{StructuredContent: structured, Content: content}, nil
	})
}

func TestStructuredContentIsTheValueBesideAnImageOrALink(t *testing.T) {
	w := newWorld(t)
	w.addResult("shoot", map[string]int{"width": 1}, mcp.NewImageContent(testkit.PNG, "image/png"))
	w.addResult("export", map[string]int{"rows": 2}, mcp.NewResourceLink("mock://export.csv", "export", "", "text/csv"))
	p := w.start()
	images := func(got reply) (count int) {
		for _, block := range got.Content {
			if block.Type == "image" && block.Data == testkit.PNG {
				count++
			}
		}
		return count
	}
	expect.Equal(t, images(p.run("return mock.shoot()").is(`{"width":1}`)), 1)
	expect.Equal(t, images(p.run("return {all: [mock.take_screenshot(), mock.shoot()]}").says("[image 1, attached]", "[image 2, attached]")), 2)
	expect.Equal(t, images(p.run("return (await mock.shoot()).width").is("1").says("mock.shoot also sent media")), 0)
	expect.Equal(t, images(p.got(p.CallTool(t.Context(), runtime.Request{Caller: local}, "mock/shoot", nil)).is(`{"width":1}`)), 1)
	p.run("return mock.export()").is(`{"rows":2}`).says("mock://export.csv")
	p.run("return mock.echo(await mock.export())").is(`{"rows":2}`)
}

func TestTheTextOfAResultIsNotLost(t *testing.T) {
	w := newWorld(t)
	status := mcp.NewTextContent("Fetched the file")
	w.addResult("file", nil, status, mcp.NewEmbeddedResource(mcp.TextResourceContents{URI: "repo://a", Text: "Line one\n"}))
	w.addResult("binary", nil, status, mcp.NewEmbeddedResource(mcp.BlobResourceContents{URI: "repo://b", Blob: testkit.PNG}))
	w.addResult("note", map[string]string{"fileName": "notes.md"}, mcp.NewTextContent("Line one"))
	p := w.start()
	p.run("return mock.file.text()").is("Line one\n")
	p.run("return mock.write({item: await mock.binary.text()})").fails(runtime.CodeException).says("not UTF-8", ".raw")
	w.called("write", 0)
	p.run("return mock.note()").is(`{"fileName":"notes.md"}`).says(`.text(args) gives: "Line one"`)
	expect.Equal(t, p.run("return mock.weather()").Text(), `{"celsius":21}`)
}

func TestAClientLearnsATypeAtItsFirstUse(t *testing.T) {
	p := newWorld(t).start()
	run := func(code string) reply { return p.send(runtime.Request{Code: code, Wait: true, TellTypes: true}) }
	const count = "return (await mock.rows({n: 3})).length"
	run(count).is("3").says("First use: mock.rows → ", "login: string").takesTokens(1, 50)
	expect.Equal(t, run(count).Text(), "3")
	run("return [await mock.weather()]").omits("First use")
	expect.Equal(t, p.run("return (await mock.write({item: 'a'})).stored").Text(), "a")
}

func TestEachCallerHearsOnceOfARestart(t *testing.T) {
	w := newWorld(t)
	w.config.Servers[0].URL = ""
	w.config.Servers[0].Command, w.config.Servers[0].Env = testkit.StdioMock(t)
	p := w.start()
	const pid, notice = "return (await mock.process()).pid", "mock has restarted"
	first := p.run(pid).omits(notice).Content[0].Text
	p.send(runtime.Request{Caller: stranger, Code: pid}).omits(notice)

	number, err := strconv.Atoi(first)
	expect.NoError(t, err)
	child, err := os.FindProcess(number)
	expect.NoError(t, err)
	expect.NoError(t, child.Kill())
	var got reply
	testkit.Eventually(t, "the server is back", func() bool {
		got = p.run(pid)
		return !got.IsError && got.Content[0].Text != first
	})
	got.says(notice)
	p.run(pid).omits(notice)
	p.send(runtime.Request{Caller: stranger, Code: "await mock.fail({message: 'no page is open'})"}).says(notice)
}

// changingServer has one tool, whose name changes with no announcement.
type changingServer struct {
	instantServer
	ttl   *int64
	tool  atomic.Value
	lists atomic.Int32
	slow  atomic.Bool
}

func (s *changingServer) List(ctx context.Context) (*downstream.Listing, error) {
	s.lists.Add(1)
	if s.slow.Load() {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	tool := &catalog.Tool{Name: s.tool.Load().(string), InputSchema: json.RawMessage(`{"type":"object"}`)}
	return &downstream.Listing{Tools: []*catalog.Tool{tool}, TTLMs: s.ttl}, nil
}

func (w *world) startChanging(ttl *int64) (*process, *changingServer) {
	server := &changingServer{ttl: ttl}
	server.tool.Store("paint_wall")
	w.dial = func(downstream.Spec, downstream.Host) downstream.Conn { return server }
	p := w.start()
	p.search("return tools[0].name").is("paint_wall")
	time.Sleep(time.Second)
	return p, server
}

func TestSearchLooksAgainAfterAMiss(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		p, server := w.startChanging(nil)
		hits := func(query string) int {
			return len(p.Search(t.Context(), local, runtime.SearchRequest{Query: query}).Hits)
		}
		server.tool.Store("bake_bread")
		expect.Equal(t, hits("paint wall"), 1)
		expect.Equal(t, server.lists.Load(), 1)
		expect.Equal(t, hits("bake bread"), 1)

		server.tool.Store("feed_goat")
		time.Sleep(59 * time.Second)
		expect.Equal(t, hits("feed goat"), 0)
		time.Sleep(time.Second)
		expect.Equal(t, hits("feed goat"), 1)
		expect.Equal(t, server.lists.Load(), 3)

		time.Sleep(time.Minute)
		server.slow.Store(true)
		started := time.Now()
		expect.Equal(t, hits("launch rocket"), 0)
		expect.Equal(t, time.Since(started), 2*time.Second)
	})
}

func TestSearchHonoursATimeToLive(t *testing.T) {
	for ttl, lasts := range map[int64]time.Duration{5000: 5 * time.Second, 0: time.Minute} {
		inBubble(t, func(_ *testing.T, w *world) {
			p, server := w.startChanging(&ttl)
			server.tool.Store("bake_bread")
			time.Sleep(lasts - 2*time.Second)
			p.search("return tools[0].name").is("paint_wall")
			time.Sleep(time.Second)
			p.search("return tools[0].name").is("bake_bread")
		})
	}
}
