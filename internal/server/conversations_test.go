package server_test

import (
	"strings"
	"testing"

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
