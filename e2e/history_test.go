package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestStatsAndAuditAgreeWithMetricsAndHoldNoSecret(t *testing.T) {
	const secret = "s3cret-of-the-mock"
	t.Setenv("MOCK_TOKEN", secret)
	home := testkit.NewHome(t, fmt.Sprintf(`
mcpServers: {mock: {url: %q, headers: {Authorization: "Bearer ${MOCK_TOKEN}"}}}
gates: [{tools: [mock/push], action: deny, code: no_push}]`, testkit.NewMock(t).URL))
	expect.Contains(t, home.Output("stats"), "No runs")

	server := home.Listen()
	agent := testkit.Agent{URL: server.URL}
	agent.Call(t, "search", map[string]any{"query": "list records"})
	agent.Execute(t, "(await mock.rows({n: 2000})).length")
	id := agent.Execute(t, "await mock.echo({token: '"+secret+"'}) // \x1b[2J\nawait mock.push({branch: 'main'})").Run("id")
	page, err := agent.HTTP(t.Context(), http.MethodGet, "/metrics", nil, nil)
	expect.NoError(t, err)
	server.Stop()

	stats := gjson.Parse(home.Output("stats", "--json", "--since", "2h"))
	expect.Contains(t, page.Body,
		`codemode_run_tokens_saved_sum{tenant="default"} `+stats.Get("saved").Raw+"\n",
		`codemode_run_tokens_saved_vs_tool_search_sum{tenant="default"} `+stats.Get("savedVsToolSearch").Raw+"\n",
		`codemode_tokens_total{mode="flat",part="output",tenant="default"} `+stats.Get("tokens.flatOutput").Raw+"\n")
	expect.Contains(t, home.Output("stats"), "2 (1 failed", "Saved ")
	expect.Contains(t, home.Output("stats", "--since", "2999-01-01"), "No runs")
	expect.Contains(t, failure(t, home, "stats", "--since", "lately"), "7d")

	refusal := gjson.Parse(home.Output("audit", "--kind", "refusal", "--json"))
	if refusal.Get("action").Str != "no_push" || refusal.Get("subject").Str != "mock/push" || refusal.Get("run").Str != id {
		t.Errorf("refusal: %s", refusal)
	}
	shown := home.Output("audit") + home.Output("audit", id)
	expect.Contains(t, shown, "mock/rows", `{"n":2000}`, "await mock.push", `\x1b[2J`)
	if strings.Contains(shown, secret) || strings.Contains(shown, "\x1b") {
		t.Errorf("a secret or an escape is in %q", shown)
	}
	expect.Contains(t, failure(t, home, "audit", "nothing"), "no run")
}
