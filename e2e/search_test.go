package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestSearchWorksWithoutTheModel(t *testing.T) {
	var requests atomic.Int32
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.NotFound(w, r)
	}))
	defer hub.Close()
	home := mockHome(t, "searchModel: ./model")
	moveInto(t, home)
	t.Setenv("CODEMODE_SEARCH_MODEL", "")
	t.Setenv("HF_HUB_OFFLINE", "")
	t.Setenv("HF_ENDPOINT", hub.URL)
	expect.Contains(t, home.Output("check"), "words alone", "not installed", "codemode model fetch", "All is well")

	testkit.WriteFiles(t, home.Dir, map[string]string{
		"model/vocab.txt": "a", "model/model.safetensors": "b", "client.json": `{"mcpServers": {"more": {"command": "more", "disabled": true}}}`,
	})
	expect.Contains(t, home.Output("check"), "is damaged", "codemode model fetch", "All is well")
	expect.Contains(t, home.Output("search", "screenshot"), "mock.take_screenshot(")

	client := filepath.Join(home.Dir, "client.json")
	home.Output("import", "--dry-run", client)
	home.Output("import", "--no-model", client)
	if requests.Load() > 0 {
		t.Error("the hub was asked")
	}
	expect.Contains(t, home.Output("import", client), "was not fetched", "404")
	expect.Contains(t, failure(t, home, "model", "fetch"), "404")
}

func TestRealModelThroughTheBinary(t *testing.T) {
	t.Setenv("CODEMODE_SEARCH_MODEL", testkit.SearchModel(t))
	home := mockHome(t, "")
	expect.Contains(t, home.Output("check"), "by words and by meaning")
	const request = "photograph what the monitor displays"
	expect.Contains(t, home.Output("search", "--limit", "1", request), "mock.take_screenshot(")
	t.Setenv("CODEMODE_SEARCH_MODEL", "off")
	expect.Lacks(t, home.Output("search", "--limit", "1", request), "mock.take_screenshot(")
}

func TestSearchTellsTwinServersApartAndFavoursTheUsedOne(t *testing.T) {
	command, env := testkit.StdioMock(t)
	config, folders := "mcpServers:\n", []string{t.TempDir(), t.TempDir()}
	for i, name := range []string{"first", "second"} {
		config += fmt.Sprintf("  %s:\n    command: %q\n    args: [%q, /not-a-path-%[1]s, 'postgres://me:hunter22@db-%[1]s/shop']\n    env:\n", name, command, folders[i])
		for key, value := range env {
			config += fmt.Sprintf("      %s: %q\n", key, value)
		}
	}
	home := testkit.NewHome(t, config)
	answer := home.Output("search", "--limit", "1", "return the arguments by echo")
	expect.Contains(t, answer, "first.echo(args", "second.echo(…)", "first: "+folders[0]+"; db-first/shop", "second: "+folders[1])
	expect.Lacks(t, answer, "hunter22", "not-a-path")
	home.Output("exec", "-e", "return second.echo({})")
	expect.Contains(t, home.Output("search", "--limit", "1", "return the arguments by echo"), "second.echo(args", "first.echo(…)")
}
