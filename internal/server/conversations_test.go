package server_test

import (
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestInstructionsStartWithTheCallersServers(t *testing.T) {
	f := serve(t, "mcpServers: {tracker: {url: MOCK}, mock: {url: MOCK}}\ntenants: {acme: {tools: ['*']}, small: {tools: [mock/echo]}}", nil)
	expect.Contains(t, f.agent(acme).Request(t, "server/discover", nil).Get("result.instructions").Str, "mock", "tracker")
	if got := f.agent(small).Request(t, "server/discover", nil).Get("result.instructions").Str; !strings.HasPrefix(got, "mock:") {
		t.Errorf("got %q", got)
	}
}

func TestSignaturesStayUntilTheirToolIsSwitchedOff(t *testing.T) {
	f := serve(t, oneUser, nil)
	first := f.local.Request(t, "tools/list", nil).Get("result.tools").Raw
	expect.Contains(t, first, "mock.push({branch", "mock.write(", "anthropic/alwaysLoad")
	f.local.Execute(t, "return mock.push({branch: 'main'})")
	if again := f.local.Request(t, "tools/list", nil).Get("result.tools").Raw; again != first {
		t.Errorf("%s became %s", first, again)
	}
	f.configure("mcpServers: {mock: {url: MOCK, disabledTools: [push]}}")
	expect.NoError(t, f.app.Reload())
	if after := f.local.Request(t, "tools/list", nil).Body; strings.Contains(after, "mock.push") || !strings.Contains(after, "mock.write(") {
		t.Errorf("got %s", after)
	}
}

func TestUsedToolsAreShownToTheNextSessionButNotWithinTheDay(t *testing.T) {
	f := serve(t, "mcpServers: {mock: {url: MOCK}, second: {url: MOCK}}\nalwaysOn: 700", nil)
	const signature = "mock.take_screenshot("
	session := func() func() string {
		hello := object{"protocolVersion": "2025-11-25", "capabilities": object{}, "clientInfo": object{"name": "test", "version": "1"}}
		opened := f.http(f.local, "POST", "/mcp", object{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}, nil)
		header := map[string]string{"Mcp-Session-Id": opened.Header.Get("Mcp-Session-Id")}
		return func() string {
			return f.http(f.local, "POST", "/mcp", object{"jsonrpc": "2.0", "id": 2, "method": "tools/list"}, header).Body
		}
	}
	earlier := session()
	f.local.Execute(t, "await "+signature+")")
	testkit.Eventually(t, "a new session is shown the tool", func() bool { return strings.Contains(session()(), signature) })
	if shown := earlier() + f.local.Request(t, "tools/list", nil).Body; strings.Contains(shown, signature) {
		t.Errorf("the earlier session, or a request without one, got %s", shown)
	}
}

func TestStoredValuesBelongToASessionWhereThereIsOne(t *testing.T) {
	f := serve(t, oneUser, nil)
	session := func() func(string) testkit.Reply {
		hello := object{"protocolVersion": "2025-11-25", "capabilities": object{}, "clientInfo": object{"name": "test", "version": "1"}}
		opened := f.http(f.local, "POST", "/mcp", object{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}, nil)
		header := map[string]string{"Mcp-Session-Id": opened.Header.Get("Mcp-Session-Id")}
		return func(code string) testkit.Reply {
			params := object{"name": "execute", "arguments": object{"code": code}}
			return f.http(f.local, "POST", "/mcp", object{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params}, header)
		}
	}
	const load = "return codemode.load('who')"
	first, second := session(), session()
	first("await codemode.store('who', 'first')")
	f.local.Execute(t, "await codemode.store('who', 'sessionless')")
	expect.Equal(t, first(load).Text(), "first")
	expect.Equal(t, f.local.Execute(t, load).Text(), "sessionless")
	expect.Contains(t, second(load).Text(), "nothing is stored")
}
