package runtime_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"codemode/catalog"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
	"codemode/runtime"
)

func TestACutValueCanBeFetchedWholeInAnyProcess(t *testing.T) {
	w := newWorld(t)
	first, second := w.start(), w.start()
	got := first.run("return {total: 8000, rows: await mock.rows({n: 8000}), last: true}").takesTokens(3000, 6000).says(`"last":true`)
	if got.says(got.Run.ID); !got.Run.Truncated || !json.Valid([]byte(got.Content[0].Text)) {
		t.Fatalf("%+v: %s", got.Run, got.Text())
	}
	fetch := fmt.Sprintf("return (await codemode.result(%q)).rows[7999].id", got.Run.ID)
	first.run(fetch).is("7999")
	second.run(fetch).is("7999")
	first.send(runtime.Request{Caller: stranger, Code: fetch}).fails(runtime.CodeException).says("no result is kept")
	w.called("rows", 1)

	text := first.run("return 'word '.repeat(1e5)")
	second.run(fmt.Sprintf("return (await codemode.result(%q)).length", text.Run.ID)).is("500000")
}

func TestATinyBudgetStillGivesAnAnswer(t *testing.T) {
	w := newWorld(t)
	w.limits.Output, w.limits.OutputCeiling = 1, 1
	p := w.start()
	p.run("return 'hello there'").is("hello there")
	p.run("throw new Error('no luck ' + 'word '.repeat(500))").fails(runtime.CodeException).says("no luck")
	for range 20 { // Ids differ in their tokens.
		for _, code := range []string{"return mock.rows({n: 400})", "console.log('log '.repeat(500)); return 'word '.repeat(500)"} {
			got := p.run(code).takesTokens(1, runtime.LeastBudget)
			if got.says(got.Run.ID); got.Content[0].Text == "" {
				t.Errorf("no value in %q", got.Text())
			}
		}
	}
}

func TestAValueThatIsNotStoredIsNotPromised(t *testing.T) {
	w := newWorld(t)
	p, faulty := w.startFaulty()
	faulty.down.Store(true)
	p.run("return 'word '.repeat(1e5)").has(runtime.Done).takesTokens(3000, 6000).says("is not kept").omits("codemode.result")

	w.limits.Kept = 100_000
	w.start().run("return 'word '.repeat(1e5)").says("only up to 98 KiB is kept").omits("codemode.result")
}

func TestOneBudgetCoversEverything(t *testing.T) {
	w := newWorld(t)
	w.limits = runtime.Limits{Output: 500, CPU: time.Minute}
	p := w.start()
	p.run("for (let i = 0; i < 1e5; i++) console.log('line', i); return 'end'").is("end").takesTokens(300, 500).says("line 0", "line 99999")
	p.run("await mock.write({item: 'a'}); throw new Error('ошибка '.repeat(1e5))").takesTokens(300, 500).says("succeeded: mock.write", "line 1")
	p.run("return 'x'.repeat(5e6)").takesTokens(100, 500)
	p.search("return Array(50).fill(tools)").takesTokens(300, 500).says("Filter further")
	p.got(p.Search(t.Context(), local, runtime.SearchRequest{Query: "answer with its name", Limit: 50})).takesTokens(10, 500)
}

func TestTheBudgetFollowsTheToolsCalled(t *testing.T) {
	w := newWorld(t)
	for name, budget := range map[string]proxy.Budget{"small": 300, "large": 9000, "free": proxy.NoBudget} {
		budgeted := w.server(name)
		budgeted.Budgets = map[string]proxy.Budget{"rows": budget}
		w.config.Servers = append(w.config.Servers, budgeted)
	}
	p := w.start()
	p.run("return small.rows({n: 500})").takesTokens(200, 300)
	p.run("await mock.echo(); return small.rows({n: 500})").takesTokens(5000, 6000)
	p.run("await large.rows({n: 1}); return small.rows({n: 500})").takesTokens(8000, 9000)
	p.run("return free.rows({n: 500})").is(testkit.Rows(500))
	p.run("return free.rows({n: 5000})").takesTokens(22_000, 25_000)
	p.run("await free.rows({n: 1}); return mock.rows({n: 5000})").takesTokens(5000, 6100)

	w.limits = runtime.Limits{Output: 1000, OutputCeiling: 1000}
	w.start().run("return free.rows({n: 500})").takesTokens(800, 1000)

	w.limits = runtime.Limits{Output: 12_000}
	w.config.DefaultBudgets = []proxy.BudgetPattern{{Glob: "*rows", Budget: 10_000}}
	w.start().run("return mock.rows({n: 5000})").takesTokens(11_000, 12_000)
}

func TestSearchByCode(t *testing.T) {
	w := newWorld(t)
	p := w.start()
	const echo = `{"server":"mock","name":"echo","description":"Return the arguments.","inputSchema":{"type":"object"}}`
	const find = "const t = tools.find(t => t.name === 'echo'); "
	p.search(find + "return t").is(echo)
	p.search(find + "return {...t}").is(echo)
	p.search(find + "return JSON.stringify(t)").is(echo)
	p.search(find + "return Object.keys(t)").is(`["server","name","description","inputSchema"]`)
	p.search(find + "t.description = 'mine'; return [t.description, t.inputSchema === t.inputSchema]").is(`["mine",true]`)
	p.search("tools.filter(({description}) => /screenshot/.test(description)).map(t => t.name)").is(`["take_screenshot"]`)
	for _, code := range []string{"mock.write({item: 'a'})", "codemode.call('mock/write', {item: 'a'})"} {
		if got := p.search("return " + code).says("use execute"); !got.IsError {
			t.Errorf("%s is no error", code)
		}
	}
	w.called("write", 0)
}

func TestOpenAPITools(t *testing.T) {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusConflict)
		_, _ = w.Write([]byte(`{"reason":"locked"}`))
	}))
	defer service.Close()
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"api.json": `{"openapi":"3.0.0","info":{"title":"a","version":"1"},
		"paths":{"/bills":{"get":{"operationId":"list","tags":["money"],"responses":{"200":{"description":"ok"}}}}}}`})
	w := newWorld(t)
	w.config.Servers = append(w.config.Servers, proxy.Server{Spec: downstream.Spec{Name: "billing", OpenAPI: filepath.Join(dir, "api.json"), BaseURL: service.URL}})
	p := w.start()
	p.search("return tools.filter(t => t.path).map(({name, method, path, tags}) => [name, method, path, tags])").is(`[["list","GET","/bills",["money"]]]`)
	p.run("return billing.list().catch(e => [e.status, e.data.reason])").is(`[409,"locked"]`)
}

func TestCallToolTakesTheSamePath(t *testing.T) {
	w := newWorld(t)
	w.config.Gates = []proxy.Gate{{Tools: []string{"mock/push"}, Action: proxy.Approve}, {Tools: []string{"mock/write"}, Action: proxy.Deny, Code: "frozen"}}
	p := w.start()
	call := func(id, args string) reply {
		return p.got(p.CallTool(t.Context(), runtime.Request{Caller: local}, id, json.RawMessage(args)))
	}
	call("mock/echo", `{"id":9007199254740993,"x":1.0}`).is(`{"id":9007199254740993,"x":1.0}`)
	call("mock/rows", `{"n":8000}`).takesTokens(3000, 6000).says("codemode.result")
	call("mock/fail", `{"message":"no luck"}`).fails(runtime.CodeException).says("no luck")
	call("mock/write", `{"item":"a"}`).fails("frozen")
	if shot := call("mock/take_screenshot", ""); len(shot.Content) != 2 || shot.Content[1].Data != testkit.PNG {
		t.Errorf("content is %+v", shot.Content)
	}
	id := call("mock/push", `{"branch":"main"}`).has(runtime.AwaitingApproval).Run.ID
	w.called("push", 0)
	p.decide(id, true)
	w.start().resume(id).is(`{"pushed":"main"}`)
}

func TestGatesAndSkillsAreNamed(t *testing.T) {
	w := newWorld(t)
	w.config.Skills = []*catalog.Skill{{Name: "release", Description: "Use when a server answers change_not_approved."}}
	w.config.Gates = []proxy.Gate{{Tools: []string{"mock/push"}, After: []string{"mock/show_diff"}, Action: proxy.Deny, Code: "unread", Skill: "release"}}
	p := w.start()
	const push = "mock.push({branch: 'main'})"
	p.run("return "+push).fails("unread").says("show_diff", "release")
	p.run("try { await " + push + " } catch (e) { return e.code }").is("unread").says("show_diff")
	for range 2 {
		p.run("await mock.show_diff(); return " + push).fails("unread")
	}
	p.run("return mock.show_diff()").has(runtime.Done)
	p.run("return " + push).is(`{"pushed":"main"}`)
	p.run("return " + push).fails("unread")
	p.run("return mock.fail({message: '409 change_not_approved'})").fails(runtime.CodeException).says("release")
}

func TestReadingAResource(t *testing.T) {
	w := newWorld(t)
	w.mock.MCP.AddResources(server.ServerResource{Resource: mcp.NewResource("notes://a", "a"), Handler: fixedResource(mcp.TextResourceContents{URI: "notes://a", Text: "hello"})},
		server.ServerResource{Resource: mcp.NewResource("notes://b", "b"), Handler: fixedResource(mcp.BlobResourceContents{URI: "notes://b", MIMEType: "image/png", Blob: testkit.PNG})},
		server.ServerResource{Resource: mcp.NewResource("notes://d", "d"), Handler: fixedResource(mcp.BlobResourceContents{URI: "notes://d", MIMEType: "text/plain", Blob: "0Y8="})})
	p := w.start()
	p.run("return (await codemode.read('mock', 'notes://d')).text").is("я")
	p.run("return (await codemode.read('mock', 'notes://a')).text").is("hello")
	p.run("return codemode.read('mock', 'notes://b')").is(`"[image 1, attached]"`)
	p.run("return codemode.read('mock', 'notes://c')").fails(runtime.CodeException)
}

func fixedResource(contents mcp.ResourceContents) server.ResourceHandlerFunc {
	return func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{contents}, nil
	}
}

func TestSearchByCodeInOneServer(t *testing.T) {
	w := newWorld(t)
	w.config.Servers = append(w.config.Servers, w.server("other-one"))
	p := w.start()
	in := func(server string) reply {
		return p.got(p.Search(t.Context(), local, runtime.SearchRequest{Server: server, Code: "return new Set(tools.map(t => t.server))"}))
	}
	in("other_one").is(`["other-one"]`)
	in("Other-One").is(`["other-one"]`)
	in("mokc").says("no server", "mock")
}

func TestAnAnswerStaysUnderTheClientsCeiling(t *testing.T) {
	p := newWorld(t).start()
	for _, code := range []string{"console.log('x '.repeat(9000)); return mock.rows({n: 8000})", "return 'a\\n'.repeat(2500)", "return 'слово '.repeat(1e4)"} {
		for _, size := range []int{1500, 12_000} {
			got := p.send(runtime.Request{Code: code, MaxBytes: size, MaxLines: 200}).has(runtime.Done)
			if text := got.Text(); len(text) > size || strings.Count(text, "\n") >= 200 || len(text) < 400 {
				t.Errorf("%s: %d bytes and %d lines under a ceiling of %d", code, len(text), strings.Count(text, "\n")+1, size)
			}
			expect.Contains(t, got.Content[0].Text, `codemode.result("`+got.Run.ID)
		}
	}
	p.send(runtime.Request{Code: "return [1]", MaxBytes: 1500, MaxLines: 200}).is("[1]")
	if found := p.Search(t.Context(), local, runtime.SearchRequest{Code: "return Array(50).fill(tools)", MaxBytes: 2000}); len(found.Text()) > 2000 {
		t.Errorf("a search gave %d bytes", len(found.Text()))
	}
}
