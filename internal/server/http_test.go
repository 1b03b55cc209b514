package server_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"codemode/internal/app"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func (f *fixture) session(agent testkit.Agent) map[string]string {
	f.t.Helper()
	hello := f.http(agent, http.MethodPost, "/mcp", object{"jsonrpc": "2.0", "id": 0, "method": "initialize",
		"params": object{"protocolVersion": "2025-11-25", "capabilities": object{}, "clientInfo": object{"name": "test", "version": "1"}}}, nil)
	return map[string]string{"Mcp-Session-Id": hello.Header.Get("Mcp-Session-Id"), "MCP-Protocol-Version": "2025-11-25"}
}

var ping = object{"jsonrpc": "2.0", "id": 1, "method": "ping"}

func TestASessionBelongsToItsCaller(t *testing.T) {
	f := serve(t, twoTenants, nil)
	owner := f.agent(acme)
	session := f.session(owner)
	for _, other := range []testkit.Agent{f.agent(small), f.agent(acme)} {
		for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
			if status := f.http(other, method, "/mcp", ping, session).Status; status != 404 {
				t.Errorf("%s by another caller gave %d", method, status)
			}
		}
	}
	for _, step := range []struct {
		method string
		status int
	}{{http.MethodPost, 200}, {http.MethodDelete, 200}, {http.MethodPost, 404}} {
		if status := f.http(owner, step.method, "/mcp", ping, session).Status; status != step.status {
			t.Errorf("%s by the owner gave %d, not %d", step.method, status, step.status)
		}
	}
}

func TestNobodyCancelsAnothersRequest(t *testing.T) {
	f := serve(t, twoTenants, nil)
	agent := f.agent(acme)
	running := later(t, agent, "return mock.sleep({ms: 1000})")
	f.awaitCall("sleep")
	cancel := object{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": object{"requestId": 1}}
	for _, other := range []testkit.Agent{f.agent(small), agent} {
		f.http(other, http.MethodPost, "/mcp", cancel, map[string]string{"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "notifications/cancelled"})
		f.http(other, http.MethodPost, "/mcp", cancel, f.session(other))
	}
	if reply := <-running; reply.Run("status") != "done" {
		t.Errorf("got %s", reply.Body)
	}
}

func TestHugeRequestsAreRefused(t *testing.T) {
	f := serve(t, oneUser, nil)
	if reply := f.local.Execute(t, strings.Repeat(" ", 2<<20)+"return 1"); reply.Run("error") != "too_large" {
		t.Errorf("got %s", reply.Body)
	}
	reply := f.local.Execute(t, strings.Repeat(" ", 9<<20))
	expect.Contains(t, reply.Get("error.message").Str, "9.0 MiB", "8.0 MiB")
}

func TestOpenRequestsAreBoundedByTenant(t *testing.T) {
	f := serve(t, twoTenants, nil)
	greedy, other := f.agent(acme), f.agent(small)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	for range 16 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(f.local.URL, "http://"))
		expect.NoError(t, err)
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", greedy.Key, 8<<20-32<<10)
	}
	testkit.Eventually(t, "the tenant is told to retry", func() bool {
		reply := greedy.Execute(t, "return 1")
		return reply.Status == 429 && reply.Header.Get("Retry-After") != ""
	})
	expect.Contains(t, other.Execute(t, "return 42").Text(), "42")
	hangUp()
	testkit.Eventually(t, "it is served again", func() bool { return greedy.Execute(t, "return 1").Status == 200 })
}

func TestASessionDoesNotKeepItsHandshake(t *testing.T) {
	f := serve(t, oneUser, nil)
	f.local.Execute(t, "return 1")
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, padding := heap(), strings.Repeat("x", 2<<20)
	for range 16 {
		f.http(f.local, http.MethodPost, "/mcp", object{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": object{
			"protocolVersion": "2025-11-25", "capabilities": object{"experimental": object{"x": padding}}, "clientInfo": object{"name": padding}}}, nil)
	}
	if grown := heap() - before; grown > 28<<20 {
		t.Errorf("16 sessions hold %d MiB", grown>>20)
	}
}

func TestOddRequests(t *testing.T) {
	f := serve(t, oneUser+"pinned: [mock/echo]", nil)
	expect.Contains(t, f.http(f.local, http.MethodPost, "/mcp", []object{ping}, nil).Get("error.message").Str, "batches")
	if reply := f.local.Call(t, "mock_echo", nil); reply.Run("status") != "done" {
		t.Errorf("null arguments gave %s", reply.Body)
	}
}

func TestDrainLetsARunFinish(t *testing.T) {
	f := open(t, oneUser, nil, app.Options{})
	stop := f.listen("127.0.0.1:0")
	running := later(t, f.local, "return mock.sleep({ms: 500})")
	f.awaitCall("sleep")
	stop()
	if reply := <-running; reply.Text() != `{"slept":500}` {
		t.Errorf("got %s", reply.Body)
	}
}

func TestTLSAndTheMetricsListener(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	expect.NoError(t, err)
	metrics := testkit.FreeAddress(t)
	f := serve(t, twoTenants+"http: {tlsCert: cert.pem, tlsKey: key.pem, metrics: '"+metrics+"'}", map[string]string{
		"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})),
		"key.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	agent := f.agent(acme)
	agent.Client = lender.Client()
	if reply := agent.Execute(t, "return 1"); reply.Text() != "1" || !strings.HasPrefix(agent.URL, "https:") {
		t.Errorf("%s gave %s", agent.URL, reply.Body)
	}
	expect.Contains(t, f.http(testkit.Agent{URL: "http://" + metrics}, http.MethodGet, "/metrics", nil, nil).Body, "go_goroutines")
}

func TestOwnURLIsRefused(t *testing.T) {
	address := testkit.FreeAddress(t)
	f := open(t, "mcpServers: {self: {url: 'http://"+address+"/mcp'}}", nil, app.Options{})
	f.listen(address)
	expect.Contains(t, f.local.Execute(t, "return self.search()").Text(), "leads back to codemode")
}
