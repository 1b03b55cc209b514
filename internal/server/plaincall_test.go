package server_test

import (
	"maps"
	"net/http"
	"regexp"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func toolCall(id any, params object) object {
	return object{"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}
}

// An empty _meta sends a call through the library.
func TestAPlainCallIsAnsweredAsTheLibraryWould(t *testing.T) {
	f := serve(t, oneUser, nil)
	session := f.session(f.local)
	f.local.Execute(t, "return mock.echo({})")
	varying := regexp.MustCompile(`"(id|\w*[mM]s)":("\w{12,}"|[\d.]+\b)([,}])`)
	for _, id := range []any{0, -7, "", "é\"", 1.5, 1 << 60, nil, true} {
		for _, params := range []object{
			{"name": "execute", "arguments": object{"code": `console.log("<é>"); return [1, "\u2028"]`}},
			{"name": "execute", "arguments": object{"code": 7}},
			{"name": "execute", "arguments": nil},
			{"name": "execute", "arguments": []int{1}},
			{"name": "execute"},
			{"name": "search", "arguments": object{"query": "echo", "limit": 1}},
			{"name": "other"},
		} {
			plain := f.http(f.local, http.MethodPost, "/mcp", toolCall(id, params), session)
			params["_meta"] = object{}
			library := f.http(f.local, http.MethodPost, "/mcp", toolCall(id, params), session)
			got, want := varying.ReplaceAllString(plain.Body, "$1$3"), varying.ReplaceAllString(library.Body, "$1$3")
			if got != want || plain.Get("id").Raw != library.Get("id").Raw || plain.Status != library.Status ||
				plain.Header.Get("Content-Type") != library.Header.Get("Content-Type") {
				t.Errorf("id %v, %v:\n got %d %s\nwant %d %s", id, params, plain.Status, plain.Body, library.Status, library.Body)
			}
		}
	}
}

func TestAPlainCallNeedsItsOpenSession(t *testing.T) {
	f := serve(t, twoTenants, nil)
	owner := f.agent(acme)
	session, call := f.session(owner), toolCall(1, object{"name": "execute", "arguments": object{"code": "return 1"}})
	refused := func(agent testkit.Agent, header map[string]string, want int) {
		t.Helper()
		if status := f.http(agent, http.MethodPost, "/mcp", call, header).Status; status != want {
			t.Errorf("got %d, want %d", status, want)
		}
	}
	refused(f.agent(acme), session, 404)
	unknown := maps.Clone(session)
	unknown["MCP-Protocol-Version"] = "1999-01-01"
	refused(owner, unknown, 400)
	f.http(owner, http.MethodDelete, "/mcp", nil, session)
	refused(owner, session, 404)
}

func TestAPlainCallHoldsItsIDUntilItIsCancelled(t *testing.T) {
	f := serve(t, oneUser, nil)
	session, call := f.session(f.local), toolCall("a", object{"name": "execute", "arguments": object{"code": "return mock.sleep({ms: 600000})"}})
	replied := make(chan testkit.Reply, 1)
	go func() {
		reply, _ := f.local.HTTP(t.Context(), http.MethodPost, "/mcp", call, session)
		replied <- reply
	}()
	f.awaitCall("sleep")
	cancel := object{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": object{"requestId": "a"}}
	f.http(f.local, http.MethodPost, "/mcp", cancel, f.session(f.local))
	expect.Contains(t, f.http(f.local, http.MethodPost, "/mcp", call, session).Body, "already in use")
	f.http(f.local, http.MethodPost, "/mcp", cancel, session)
	if reply := <-replied; reply.Run("error") != "cancelled" {
		t.Errorf("got %s", reply.Body)
	}
}
