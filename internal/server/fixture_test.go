package server_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codemode/internal/app"
	"codemode/internal/auth"
	"codemode/internal/config"
	"codemode/internal/server"
	"codemode/internal/store"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/runtime/source"
)

func TestMain(m *testing.M) {
	source.ServeWorker()
	testkit.Main(m)
}

type object = map[string]any

// fixture is codemode in this process, on HTTP, with a mock whose URL replaces MOCK in the configuration.
type fixture struct {
	t      testing.TB
	dir    string
	mock   *testkit.Mock
	app    *app.App
	server *server.Server
	local  testkit.Agent
}

func open(t testing.TB, settings string, files map[string]string, options app.Options) *fixture {
	t.Helper()
	f := &fixture{t: t, dir: t.TempDir(), mock: testkit.NewMock(t)}
	testkit.WriteFiles(t, f.dir, files)
	f.configure(settings)
	loaded, err := config.Load(config.Options{Path: filepath.Join(f.dir, "codemode.yaml"), DataDir: filepath.Join(f.dir, "data")})
	expect.NoError(t, err)
	options.CacheDir = testkit.EngineCache(t)
	if f.app, err = app.Open(t.Context(), loaded, options); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.app.Close() })
	f.server = server.New(f.app)
	return f
}

func serve(t testing.TB, settings string, files map[string]string) *fixture {
	t.Helper()
	f := open(t, settings, files, app.Options{})
	f.listen("127.0.0.1:0")
	return f
}

// listen returns the function that stops the server and waits for it to drain.
func (f *fixture) listen(address string) (stop func()) {
	listener, err := f.server.Listen(address)
	expect.NoError(f.t, err)
	f.local = testkit.Agent{URL: listener.URL}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := f.server.Serve(ctx, listener, server.Routes{MCP: true}); err != nil {
			f.t.Error(err)
		}
	}()
	stop = func() { cancel(); <-done }
	f.t.Cleanup(stop)
	return stop
}

func (f *fixture) configure(settings string) {
	expect.NoError(f.t, os.WriteFile(filepath.Join(f.dir, "codemode.yaml"), []byte(strings.ReplaceAll(settings, "MOCK", f.mock.URL)), 0o600))
}

func (f *fixture) agent(wanted auth.NewKey) testkit.Agent {
	f.t.Helper()
	if wanted.Role == "" {
		wanted.Role = store.RoleAgent
	}
	token, _, err := f.app.Auth.Create(f.t.Context(), wanted, "test")
	expect.NoError(f.t, err)
	return testkit.Agent{URL: f.local.URL, Key: token}
}

func (f *fixture) http(agent testkit.Agent, method, path string, message any, header map[string]string) testkit.Reply {
	f.t.Helper()
	reply, err := agent.HTTP(f.t.Context(), method, path, message, header)
	expect.NoError(f.t, err)
	return reply
}

// later runs a script in the background, and gives an empty reply if the request breaks.
func later(t testing.TB, agent testkit.Agent, code string) <-chan testkit.Reply {
	replied := make(chan testkit.Reply, 1)
	go func() {
		reply, _ := agent.Send(t.Context(), "tools/call", object{"name": "execute", "arguments": object{"code": code}})
		replied <- reply
	}()
	return replied
}

func (f *fixture) awaitCall(tool string) {
	f.t.Helper()
	testkit.Eventually(f.t, tool+" is called", func() bool { return len(f.mock.Called(tool)) > 0 })
}

const (
	oneUser    = "mcpServers: {mock: {url: MOCK}}\n"
	twoTenants = oneUser + "tenants: {acme: {tools: ['*'], skills: ['*']}, small: {tools: [mock/echo]}}\n"
)

var (
	acme  = auth.NewKey{Tenant: "acme"}
	small = auth.NewKey{Tenant: "small"}
)
