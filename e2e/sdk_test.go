package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"codemode/internal/testkit"
)

// runSDKTest runs a file of tests that use the official TypeScript SDK's client.
func runSDKTest(t *testing.T, file string, env ...string) {
	t.Helper()
	testkit.NodeBin(t, "mcp-server-everything")
	command := exec.CommandContext(t.Context(), "node", "--test", "--test-reporter=spec", "sdk/"+file)
	command.Env = append(append(os.Environ(), "CODEMODE_BIN="+testkit.Binary(t)), env...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestSDKClientWithNpmServers(t *testing.T) { runSDKTest(t, "servers.test.mjs") }

func TestSDKClientWithChromium(t *testing.T) {
	runSDKTest(t, "chrome.test.mjs", "CHROMIUM="+testkit.Need(t, "chromium"))
}

func TestSDKClientOnHTTP(t *testing.T) {
	home := testkit.NewHome(t, fmt.Sprintf(`{mcpServers: {mock: {url: %q}}, pinned: [mock/say], tenants: {acme: {tools: ["*"]}}}`, testkit.NewMock(t).URL))
	runSDKTest(t, "http.test.mjs", "CODEMODE_KEY="+home.Output("keys", "create", "--tenant", "acme"), "CODEMODE_URL="+home.Listen().URL+"/mcp")
}
