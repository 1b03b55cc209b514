package server_test

import (
	"database/sql"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"codemode/internal/app"
	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestWhoGetsIn(t *testing.T) {
	f := serve(t, twoTenants, nil)
	tenant, admin := f.agent(acme), f.agent(auth.NewKey{Role: store.RoleAdmin})
	expired := f.agent(auth.NewKey{Tenant: "acme", Lifetime: time.Nanosecond})
	for name, c := range map[string]struct {
		key          string
		mcp, metrics int
	}{
		"no key":       {"", 401, 401},
		"wrong secret": {tenant.Key + "x", 401, 401},
		"odd id":       {"cm_' OR 1=1--_x", 401, 401},
		"expired":      {expired.Key, 401, 401},
		"tenant":       {tenant.Key, 200, 403},
		"admin":        {admin.Key, 403, 200},
	} {
		agent := testkit.Agent{URL: f.local.URL, Key: c.key}
		if got := agent.Execute(t, "return 1").Status; got != c.mcp {
			t.Errorf("%s: /mcp gave %d", name, got)
		}
		if got := f.http(agent, http.MethodGet, "/metrics", nil, nil).Status; got != c.metrics {
			t.Errorf("%s: /metrics gave %d", name, got)
		}
	}
}

func TestReadOnlyKeyAndTokenStayPut(t *testing.T) {
	f := serve(t, twoTenants, nil)
	reader := f.agent(auth.NewKey{Tenant: "acme", Role: store.RoleReadOnly})
	if reply := reader.Execute(t, "await mock.echo(); return mock.write({item: 'x'})"); reply.Run("status") != "failed" {
		t.Errorf("got %s", reply.Body)
	}
	if calls := f.mock.Calls(); len(calls) != 1 || calls[0].Header.Get("Authorization") != "" {
		t.Errorf("the mock got %+v", calls)
	}
}

func TestRevokingAKeyElsewhereEndsItsRuns(t *testing.T) {
	f := serve(t, twoTenants, nil)
	agent := f.agent(acme)
	running := later(t, agent, "await mock.sleep({ms: 120000}); return mock.write({item: 'late'})")
	f.awaitCall("sleep")
	if _, err := auth.New(f.app.Store, f.app.Config).Revoke(t.Context(), agent.Key, "test"); err != nil {
		t.Fatal(err)
	}
	time.Sleep(time.Second)
	if reply := agent.Execute(t, "return 1"); reply.Status != 401 || !strings.Contains(reply.Body, "revoked") {
		t.Errorf("got %d %s", reply.Status, reply.Body)
	}
	if reply := <-running; reply.Run("status") == "running" || reply.Run("status") == "done" {
		t.Errorf("the run went on: %s", reply.Body)
	}
}

func TestLostStoreLetsNobodyIn(t *testing.T) {
	cluster := testkit.NewCluster(t)
	f := serve(t, twoTenants+"store: "+cluster.NewDatabase(t), nil)
	agent := f.agent(acme)
	ready := func() int { return f.http(f.local, http.MethodGet, "/readyz", nil, nil).Status }
	testkit.Eventually(t, "ready", func() bool { return ready() == 200 })
	cluster.Stop(t)
	if reply := agent.Execute(t, "return 1"); reply.Status != 503 || reply.Header.Get("Retry-After") == "" || ready() != 503 {
		t.Errorf("got %d %s, and /readyz %d", reply.Status, reply.Body, ready())
	}
	cluster.Start(t)
	testkit.Eventually(t, "it heals", func() bool { return ready() == 200 && agent.Execute(t, "return 1").Text() == "1" })
}

func TestAStoreThatTakesNoWritesIsNotReady(t *testing.T) {
	f := serve(t, oneUser, nil)
	db, err := sql.Open("sqlite", filepath.Join(f.dir, "data", "codemode.db"))
	expect.NoError(t, err)
	defer db.Close()
	for _, step := range []struct {
		statement string
		status    int
	}{{"CREATE TRIGGER refuse BEFORE INSERT ON runs BEGIN SELECT RAISE(FAIL, 'disk full'); END", 503}, {"DROP TRIGGER refuse", 200}} {
		if _, err := db.Exec("PRAGMA busy_timeout = 10000; " + step.statement); err != nil {
			t.Fatal(err)
		}
		f.local.Execute(t, "return 1")
		testkit.Eventually(t, "/readyz follows", func() bool { return f.http(f.local, http.MethodGet, "/readyz", nil, nil).Status == step.status })
	}
}

func TestWebPagesAreKeptOut(t *testing.T) {
	local := serve(t, oneUser+"http: {allowedOrigins: ['http://localhost:6274']}", nil)
	hosted := serve(t, twoTenants+"http: {publicUrl: 'https://tools.example'}", nil)
	for _, c := range []struct {
		f             *fixture
		header, value string
		forbidden     bool
	}{
		{local, "Origin", "https://other.example", true},
		{local, "Origin", "http://localhost:1", true},
		{local, "Origin", "null", true},
		{local, "Host", "localhost.other.example", true},
		{local, "Origin", local.local.URL, false},
		{local, "Origin", "http://localhost:6274", false},
		{local, "Host", "localhost:1", false},
		{hosted, "Host", "other.example", true},
		{hosted, "Host", "Tools.Example", false},
		{hosted, "Origin", "https://tools.example", false},
	} {
		reply := c.f.http(c.f.local, http.MethodPost, "/mcp", object{}, map[string]string{c.header: c.value})
		if (reply.Status == 403) != c.forbidden {
			t.Errorf("%s: %s gave %d", c.header, c.value, reply.Status)
		}
	}
}

func TestOpenAddressNeedsTenants(t *testing.T) {
	f := open(t, oneUser, nil, app.Options{})
	if _, err := f.server.Listen("0.0.0.0:0"); err == nil || !strings.Contains(err.Error(), "tenants") {
		t.Errorf("got %v", err)
	}
	f.listen(":0")
	expect.Contains(t, f.local.URL, "127.0.0.1")
}

func TestReloadNeverOpensTheDoor(t *testing.T) {
	f := serve(t, twoTenants, nil)
	for _, edit := range []string{oneUser, "", "tenants: [broken"} {
		f.configure(edit)
		if err := f.app.Reload(); err == nil || f.app.Stale() == nil {
			t.Errorf("%q was taken", edit)
		}
		if status := f.local.Execute(t, "return 1").Status; status != 401 {
			t.Errorf("after %q: %d", edit, status)
		}
	}
	agent := f.agent(small)
	f.configure(oneUser + "tenants: {}")
	if err := f.app.Reload(); err != nil || f.app.Stale() != nil || agent.Execute(t, "return 1").Status != 403 {
		t.Errorf("a removed tenant still gets in, or: %v", err)
	}
}

func TestAnEmptiedFileKeepsTheServers(t *testing.T) {
	f := serve(t, oneUser, nil)
	f.configure("\n")
	if err := f.app.Reload(); err == nil || len(f.app.Config().Proxy.Servers) == 0 {
		t.Errorf("the servers are gone, or nothing says why they stay: %v", err)
	}
	f.configure("{}")
	if err := f.app.Reload(); err != nil || len(f.app.Config().Proxy.Servers) > 0 {
		t.Errorf("{} was not taken: %v", err)
	}
}

func TestAKeyThatEndsDuringACallIsToldWhatStands(t *testing.T) {
	const code = "await mock.write({item: 'early'}); await mock.sleep({ms: 120000})"
	for _, way := range []string{"execute", "session", "resume"} {
		t.Run(way, func(t *testing.T) {
			f := serve(t, twoTenants+"gates: [{tools: [mock/push], action: approve}]", nil)
			agent := f.agent(acme)
			call := object{"name": "execute", "arguments": object{"code": code}}
			send := func() (testkit.Reply, error) { return agent.Send(t.Context(), "tools/call", call) }
			switch way {
			case "session":
				header := f.session(agent)
				send = func() (testkit.Reply, error) {
					return agent.HTTP(t.Context(), http.MethodPost, "/mcp", object{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}, header)
				}
			case "resume":
				run := agent.Execute(t, "await mock.push({branch: 'b'}); "+code).Run("id")
				_, err := f.app.Decide(t.Context(), run, true, "test")
				expect.NoError(t, err)
				call["arguments"] = object{"resume": run}
			}
			replied := make(chan testkit.Reply, 1)
			go func() {
				reply, _ := send() // An empty reply fails the test.
				replied <- reply
			}()
			f.awaitCall("sleep")
			_, err := f.app.Auth.Revoke(t.Context(), agent.Key, "test")
			expect.NoError(t, err)
			reply := <-replied
			expect.Equal(t, reply.Run("error"), "cancelled")
			expect.Contains(t, reply.Text(), "mock.write", "early", "Your key was revoked")
		})
	}
}
