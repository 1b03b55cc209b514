package clients_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"codemode/e2e/clients"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// The manual's entries for stdio are those that import writes, which internal/importer tests.
func TestTheManualsEntriesForHTTPWork(t *testing.T) {
	page := testkit.ReadFile(t, testkit.Root(), "docs/clients.md")
	for _, client := range []clients.Client{clients.GeminiCLI, clients.OpenCode, clients.ClaudeCode, clients.Codex} {
		t.Run(client.Name, func(t *testing.T) {
			u := newUser(t, client)
			block := regexp.MustCompile("(?s)### " + client.Name + "\n[^#]*?```(\\w+)\n(.*?)```").FindStringSubmatch(page)
			row := regexp.MustCompile(`\| ` + client.Name + "[^|]*\\| `(.*)` \\|").FindStringSubmatch(page)
			if block == nil || row == nil {
				t.Fatal("the page has no entry for this client")
			}
			decode, keys := toml.Unmarshal, strings.Replace(row[1], "http://127.0.0.1:8080", u.codemode.Listen().URL, 1)
			if block[1] == "json" {
				decode, keys = json.Unmarshal, "{"+keys+"}"
			}
			var file map[string]map[string]clients.Entry
			expect.NoError(t, decode([]byte(block[2]), &file))
			for _, servers := range file {
				entry := servers["codemode"]
				for _, key := range []string{"type", "command", "args"} {
					delete(entry, key)
				}
				expect.NoError(t, decode([]byte(keys), &entry))
				expect.NoError(t, client.Configure(u.home, servers))
			}
			c := u.start("Go.")
			expect.Contains(t, c.execute("return {n: 6 * 7000 + 1}"), "42001")
			c.finish()
		})
	}
}
