package console_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"codemode/internal/app"
	"codemode/internal/auth"
	"codemode/internal/config"
	"codemode/internal/console"
	"codemode/internal/server"
	"codemode/internal/store"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/runtime/source"
)

func TestMain(m *testing.M) {
	source.ServeWorker()
	testkit.Main(m)
	closeChromium()
}

type object = map[string]any

const (
	oneServer  = "mcpServers: {mock: {url: MOCK}}\n"
	twoTenants = oneServer + "tenants: {acme: {tools: ['*'], skills: ['*']}, small: {tools: [mock/echo]}}\n"
)

// fixture is codemode in this process, on HTTP, with a mock whose URL replaces MOCK in the configuration.
type fixture struct {
	t       testing.TB
	dir     string
	mock    *testkit.Mock
	options app.Options
	app     *app.App
	console *console.Console
	url     string
	links   chan string
}

// prepare leaves room to add tools and files before start.
func prepare(t testing.TB) *fixture {
	return &fixture{t: t, dir: t.TempDir(), mock: testkit.NewMock(t)}
}

func serve(t testing.TB, settings string) *fixture { return prepare(t).start(settings) }

func (f *fixture) configure(settings string) {
	testkit.WriteFiles(f.t, f.dir, map[string]string{"codemode.yaml": strings.ReplaceAll(settings, "MOCK", f.mock.URL)})
}

func (f *fixture) reload(settings string) {
	f.t.Helper()
	f.configure(settings)
	expect.NoError(f.t, f.app.Reload())
}

func (f *fixture) start(settings string) *fixture {
	f.t.Helper()
	f.configure(settings)
	return f.replica()
}

// replica starts another codemode on the same file and store.
func (f *fixture) replica() *fixture {
	f.t.Helper()
	r := &fixture{t: f.t, dir: f.dir, mock: f.mock, options: f.options, links: make(chan string, 8)}
	loaded, err := config.Load(config.Options{Path: filepath.Join(f.dir, "codemode.yaml"), DataDir: filepath.Join(f.dir, "data")})
	expect.NoError(f.t, err)
	r.options.CacheDir, r.options.Version = testkit.EngineCache(f.t), "1.2.3"
	r.app, err = app.Open(f.t.Context(), loaded, r.options)
	expect.NoError(f.t, err)
	s := server.New(r.app)
	listener, err := s.Listen("127.0.0.1:0")
	expect.NoError(f.t, err)
	r.url = listener.URL
	r.console = console.New(r.app, console.Options{URL: r.url, ShowLink: func(link string) { r.links <- link }})
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- s.Serve(ctx, listener, server.Routes{MCP: true, Console: r.console}) }()
	f.t.Cleanup(func() {
		cancel()
		expect.NoError(f.t, errors.Join(<-served, r.app.Close()))
	})
	local, _ := r.app.Local("")
	r.app.Hub.View(local).Catalog(f.t.Context(), testkit.Patience)
	return r
}

// addTool gives the mock a tool that only reads, and always gives one answer.
func (f *fixture) addTool(name, description, schema, answer string) {
	tool := mcp.NewToolWithRawSchema(name, description, json.RawMessage(schema))
	tool.Annotations.ReadOnlyHint = new(true)
	f.mock.MCP.AddTool(tool, func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(answer), nil
	})
}

func (f *fixture) link() string {
	f.t.Helper()
	expect.NoError(f.t, f.console.OfferLink(f.t.Context()))
	return <-f.links
}

func (f *fixture) key(wanted auth.NewKey) string {
	f.t.Helper()
	token, _, err := f.app.Auth.Create(f.t.Context(), wanted, "test")
	expect.NoError(f.t, err)
	return token
}

func (f *fixture) agentKey(tenant string) string {
	return f.key(auth.NewKey{Tenant: tenant, Role: store.RoleAgent})
}

func (f *fixture) adminKey() string { return f.key(auth.NewKey{Role: store.RoleAdmin}) }

func (f *fixture) revoke(key string) {
	f.t.Helper()
	_, err := f.app.Auth.Revoke(f.t.Context(), key, "test")
	expect.NoError(f.t, err)
}

func idOf(key string) string { return strings.Split(key, "_")[1] }

// agent is a client of /mcp, or with a session's token of the console's API.
func (f *fixture) agent(key string) testkit.Agent { return testkit.Agent{URL: f.url, Key: key} }

func (f *fixture) http(token, method, path string, body any) testkit.Reply {
	f.t.Helper()
	reply, err := f.agent(token).HTTP(f.t.Context(), method, path, body, nil)
	expect.NoError(f.t, err)
	return reply
}

// session signs in without a browser.
func (f *fixture) session(credential object) string {
	f.t.Helper()
	reply := f.http("", http.MethodPost, "/api/session", credential)
	if reply.Status != http.StatusOK {
		f.t.Fatalf("sign-in: %d %s", reply.Status, reply.Body)
	}
	return gjson.Get(reply.Body, "token").String()
}

func tokenOf(link string) object {
	_, token, _ := strings.Cut(link, "#link=")
	return object{"link": token}
}

// audited returns the admin changes, one a line.
func (f *fixture) audited() string {
	entries, err := f.app.Store.AuditLog(f.t.Context(), store.AuditQuery{Kind: store.AuditAdmin})
	expect.NoError(f.t, err)
	var lines []string
	for _, entry := range entries {
		lines = append(lines, strings.Join([]string{entry.Actor, entry.Action, entry.Subject, entry.Detail}, " "))
	}
	return strings.Join(lines, "\n")
}
