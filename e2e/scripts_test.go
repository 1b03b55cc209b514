package e2e

import (
	"fmt"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestARunBecomesAToolWithoutARestart(t *testing.T) {
	home := testkit.NewHome(t, fmt.Sprintf("mcpServers: {mock: {url: %s}, team: {scripts: scripts}}\npinned: [mock/rows]", testkit.NewMock(t).URL))
	agent := testkit.Agent{URL: home.Listen().URL}
	run := agent.Execute(t, "```js\n(await mock.rows({n: 3})).length\n```").Run("id")
	testkit.Eventually(t, "the run is in the history", func() bool { return strings.Contains(home.Output("audit"), run) })
	expect.Contains(t, home.Output("scripts", "save", run, "count_rows"), "count_rows.js")
	expect.Contains(t, failure(t, home, "scripts", "save", run, "count_rows"), "never overwritten")
	direct := agent.Call(t, "mock_rows", map[string]any{"n": 1}).Run("id")
	testkit.Eventually(t, "the call is in the history", func() bool { return strings.Contains(home.Output("audit", "--kind", "run"), direct) })
	expect.Contains(t, failure(t, home, "scripts", "save", direct, "one_row"), "has no script")
	returns := func(want string) func() bool {
		return func() bool { return agent.Execute(t, "team.count_rows()").Get("result.content.0.text").Str == want }
	}
	testkit.Eventually(t, "the saved script runs", returns("3"))

	testkit.WriteFiles(t, home.Dir, map[string]string{
		"scripts/count_rows.js": "/** Count. */\nexport default () => 4",
		"scripts/bare.js":       "return 1",
		"scripts/stale.js":      "/** Use mock.absent(). */\nconst rows = await mock.rowz({n: 1});\nawait wiki.page();\nreturn rows.map(r => r.id",
	})
	testkit.Eventually(t, "the edit applies", returns("4"))
	report := failure(t, home, "check")
	for _, want := range []string{"team/stale.js: line 2: calls mock.rowz", "did you mean rows", "line 3: calls wiki.page", "team/stale.js: line 4:", "error: team/bare.js: it needs a comment", "4 problems"} {
		expect.Contains(t, report, want)
	}
}
