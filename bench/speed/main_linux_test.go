package speed

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

const childArgument = "stdio-mock"

// downstream is shared, so that each payload is made once.
var downstream mock

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == childArgument {
		downstream.serveStdio()
		return
	}
	testkit.Main(m)
}

// setup is what a configuration has besides the server named mock.
type setup struct {
	// servers is a number of further MCP servers on HTTP: s0, s1 and so on.
	servers int
	// child adds the stdio server child, and api the OpenAPI source api.
	child, api bool
	skills     int
	// settings are top-level keys.
	settings map[string]any
}

// newHome returns a home that has been used before, so its engine is compiled and its catalogs cached.
func newHome(tb testing.TB, s setup) *testkit.Home {
	origin := testkit.Serve(tb, downstream.handler())
	home := testkit.NewHome(tb, "")
	files := map[string]string{"api.yaml": apiDocument}
	servers := map[string]any{"mock": map[string]any{"url": origin + "/mcp/mock"}}
	for i := range s.servers {
		name := fmt.Sprint("s", i)
		servers[name] = map[string]any{"url": origin + "/mcp/" + name}
	}
	if s.child {
		self, err := os.Executable()
		expect.NoError(tb, err)
		servers["child"] = map[string]any{"command": self, "args": []string{childArgument}}
	}
	if s.api {
		servers["api"] = map[string]any{"openapi": "api.yaml", "baseUrl": origin + "/api"}
	}
	config := map[string]any{"mcpServers": servers, "limits": map[string]any{"memory": "512MiB", "cpu": "1m"}}
	for i := range s.skills {
		config["skills"] = []string{"skills"}
		files[fmt.Sprintf("skills/job-%d/SKILL.md", i)] = fmt.Sprintf(
			"---\nname: job-%d\ndescription: Use when closing the books of branch office %[1]d.\n---\nCall mock.get_invoice, then mock.echo.\n", i)
	}
	for key, value := range s.settings {
		config[key] = value
	}
	text, err := json.Marshal(config)
	expect.NoError(tb, err)
	home.Configure(string(text))
	testkit.WriteFiles(tb, home.Dir, files)

	// Compiling the engine for each home would take longer than the benchmarks.
	cache, data := filepath.Join(testkit.EngineCache(tb), "speed"), filepath.Join(home.Dir, "data")
	expect.NoError(tb, os.MkdirAll(cache, 0o700))
	expect.NoError(tb, os.Mkdir(data, 0o700))
	expect.NoError(tb, os.Symlink(cache, filepath.Join(data, "cache")))
	home.Output("check")
	home.Output("exec", "-e", "return 1")
	return home
}
