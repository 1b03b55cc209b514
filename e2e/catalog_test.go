package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestSkillsListAndLint(t *testing.T) {
	home := testkit.NewHome(t, fmt.Sprintf(`
mcpServers:
  mock: {url: %q, disabledTools: [write]}
  off: {command: none, disabled: true}
skills: [skills]
gates: [{tools: [mock/push], action: deny, code: frozen, skill: release}]`, testkit.NewMock(t).URL))
	write := func(body string) {
		testkit.WriteFiles(t, home.Dir, map[string]string{"skills/release/SKILL.md": "---\nname: release\ndescription: Ship it.\n---\n" + body})
	}
	write("Call mock.push. If it answers frozen, wait.")
	expect.Contains(t, home.Output("skills", "list"), "release", "Ship it.")
	expect.Contains(t, home.Output("skills", "lint"), "No problems in 1 skill")

	write("Call mock.psuh,\nmock.write and off.run.")
	expect.Contains(t, failure(t, home, "skills", "lint"), "SKILL.md:5: names mock.psuh, which does not exist; nearest: push",
		"SKILL.md:6: names mock.write, which is disabled", "the server off is disabled", "never mentions frozen", "4 problems")
}

func TestBenchSearchOnTheConfiguredServers(t *testing.T) {
	home := mockHome(t, "")
	testkit.WriteFiles(t, home.Dir, map[string]string{"queries.jsonl": `{"query": "screnshot", "relevant": ["mock/take_screenshot"]}
{"query": "zygote", "relevant": ["mock/push"]}`})
	queries := filepath.Join(home.Dir, "queries.jsonl")
	expect.Contains(t, home.Output("bench", "search", "--misses", queries), "missing: mock/push", "codemode    0.500", "plain BM25  0.000")
	expect.Contains(t, failure(t, home, "bench", "search", "--limit", "0", queries), "from 1 to 100")
}
