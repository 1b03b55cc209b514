package runtime_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"codemode/catalog"
	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/proxy/downstream"
	"codemode/runtime"
	"codemode/runtime/source"
)

func TestMain(m *testing.M) {
	source.ServeWorker()
	testkit.Main(m)
}

var (
	local     = proxy.Caller{Tenant: proxy.DefaultTenant, ID: "local"}
	stranger  = proxy.Caller{Tenant: proxy.DefaultTenant, ID: "key:other"}
	tokenizer = metrics.NewTokenizer()
)

// world is what several processes share: a store, a policy, and a real MCP server named "mock".
type world struct {
	t      testing.TB
	mock   *testkit.Mock
	store  *store.Store
	config proxy.Config
	// options are the start of each process's.
	options runtime.Options
	limits  runtime.Limits
	// hubStore, if set, is what the hubs have in place of store.
	hubStore proxy.Store
	// dial is set in a bubble.
	dial func(downstream.Spec, downstream.Host) downstream.Conn
}

func newWorld(t testing.TB) *world {
	mock := testkit.NewMock(t)
	w := &world{t: t, mock: mock, store: storetest.Open(t, store.Options{})}
	w.config.Servers = []proxy.Server{w.server("mock")}
	return w
}

// inBubble runs a test on a clock that moves only while everything waits. Its world reaches the mock
// without a network, and its scripts must be valid JavaScript, since there is no worker for TypeScript.
func inBubble(t *testing.T, test func(*testing.T, *world)) {
	mock := testkit.NewMock(t)
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, mock: mock, store: storetest.Open(t, store.Options{})}
		w.dial = func(downstream.Spec, downstream.Host) downstream.Conn { return directConn{mcp: mock.MCP} }
		w.config.Servers = []proxy.Server{w.server("mock")}
		test(t, w)
	})
}

// directConn hands requests to an MCP server on the caller's goroutine.
type directConn struct {
	instantServer
	mcp *server.MCPServer
}

func (c directConn) request(ctx context.Context, method, params string) []byte {
	reply, _ := json.Marshal(c.mcp.HandleMessage(ctx, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)))
	return []byte(gjson.GetBytes(reply, "result").Raw)
}

func (c directConn) List(ctx context.Context) (*downstream.Listing, error) {
	listing := &downstream.Listing{}
	for _, tool := range gjson.GetBytes(c.request(ctx, "tools/list", "{}"), "tools").Array() {
		name := tool.Get("name").Str
		listing.Tools = append(listing.Tools, &catalog.Tool{Name: name, InputSchema: []byte(tool.Get("inputSchema").Raw), ReadOnly: name == "echo"})
	}
	return listing, nil
}

func (c directConn) Call(ctx context.Context, call downstream.Call) (*downstream.Result, error) {
	result := c.request(ctx, "tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, call.Tool, call.Args))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return downstream.ParseResult(result)
}

func (c directConn) Read(ctx context.Context, uri string) (json.RawMessage, error) {
	return c.request(ctx, "resources/read", fmt.Sprintf(`{"uri":%q}`, uri)), nil
}

func (w *world) server(name string) proxy.Server {
	return proxy.Server{Spec: downstream.Spec{Name: name, URL: w.mock.URL}}
}

// process is one replica.
type process struct {
	*runtime.Runtime
	t   testing.TB
	hub *proxy.Hub
}

func (w *world) start() *process {
	w.t.Helper()
	hub := proxy.New(proxy.Options{Store: cmp.Or[proxy.Store](w.hubStore, w.store), DataDir: w.t.TempDir(), Dial: w.dial})
	w.t.Cleanup(func() { _ = hub.Close() })
	expect.NoError(w.t, hub.Apply(w.config))
	options, limits := w.options, w.limits
	options.Hub, options.CacheDir, options.Tokenizer = hub, testkit.EngineCache(w.t), tokenizer
	if options.Store == nil {
		options.Store = w.store
	}
	if options.Limits == nil {
		options.Limits = func(string) runtime.Limits { return limits }
	}
	rt := runtime.New(options)
	w.t.Cleanup(func() { _ = rt.Close() })
	expect.NoError(w.t, rt.Ready(w.t.Context()))
	return &process{Runtime: rt, t: w.t, hub: hub}
}

// run waits for a script to end or park.
func (p *process) run(code string) reply { return p.send(runtime.Request{Code: code, Wait: true}) }

func (p *process) send(request runtime.Request) reply {
	if request.Caller == (proxy.Caller{}) {
		request.Caller = local
	}
	return p.got(p.Execute(p.t.Context(), request))
}

func (p *process) resume(id string) reply {
	return p.got(p.Resume(p.t.Context(), runtime.Request{Caller: local, Wait: true}, id))
}

func (p *process) search(code string) reply {
	return p.got(p.Search(p.t.Context(), local, runtime.SearchRequest{Code: code}))
}

func (p *process) decide(id string, approve bool) {
	p.t.Helper()
	if _, err := p.Decide(p.t.Context(), id, approve, "operator"); err != nil {
		p.t.Fatal(err)
	}
}

func (p *process) got(answer *runtime.Answer) reply { return reply{answer, p.t} }

// reply is an answer with assertions.
type reply struct {
	*runtime.Answer
	t testing.TB
}

func (r reply) is(value string) reply {
	r.t.Helper()
	if r.IsError || r.Content[0].Text != value {
		r.t.Fatalf("want %s, got %+v: %.2000s", value, r.Run, r.Text())
	}
	return r
}

func (r reply) has(status runtime.Status) reply {
	r.t.Helper()
	if r.Run.Status != status || r.IsError != (status == runtime.Failed) {
		r.t.Fatalf("want %s, got %+v: %.2000s", status, r.Run, r.Text())
	}
	return r
}

func (r reply) fails(code string) reply {
	r.t.Helper()
	if !r.IsError || r.Run.Error != code {
		r.t.Fatalf("want the error %s, got %+v: %.2000s", code, r.Run, r.Text())
	}
	return r
}

func (r reply) says(phrases ...string) reply {
	r.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(r.Text(), phrase) {
			r.t.Fatalf("%q is not in: %.2000s", phrase, r.Text())
		}
	}
	return r
}

func (r reply) omits(phrase string) reply {
	r.t.Helper()
	if strings.Contains(r.Text(), phrase) {
		r.t.Fatalf("%q is in: %.2000s", phrase, r.Text())
	}
	return r
}

func (r reply) takesTokens(least, most int) reply {
	r.t.Helper()
	if tokens := tokenizer.Count(r.Text()); tokens < least || tokens > most {
		r.t.Fatalf("%d tokens, want %d to %d: %.300s", tokens, least, most, r.Text())
	}
	return r
}

func (w *world) called(tool string, times int) {
	w.t.Helper()
	if calls := w.mock.Called(tool); len(calls) != times {
		w.t.Fatalf("%s was called %d times, want %d: %v", tool, len(calls), times, calls)
	}
}

func (w *world) awaitCall(tool string) {
	w.t.Helper()
	testkit.Eventually(w.t, tool+" is called", func() bool { return len(w.mock.Called(tool)) > 0 })
}
