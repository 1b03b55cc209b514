package conformance_test

import (
	"path/filepath"
	"strings"
	"testing"

	"codemode/internal/testkit"
)

// untestable lists the checks that call diagnostic tools, which only the suite's own server has.
const untestable = `server:
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  - server-stateless:sep-2575-server-no-log-without-loglevel
  - server-stateless:sep-2575-server-sends-prompts-list-changed-on-subscription
  - server-stateless:sep-2575-server-sends-tools-list-changed-on-subscription
`

func TestServerScenarios(t *testing.T) {
	run := suite(t)
	home := testkit.NewHome(t, "skills: [./skills]")
	testkit.WriteFiles(t, home.Dir, map[string]string{
		"skills/greet/SKILL.md": "---\nname: greet\ndescription: Greet somebody.\n---\nSay hello.\n",
		"untestable.yaml":       untestable,
	})
	url := home.Listen().URL + "/mcp"
	const both = "tools-list resources-list dns-rebinding-protection server-sse-multiple-streams "
	for revision, scenarios := range map[string]string{
		legacy: both + "server-initialize ping server-session-lifecycle",
		modern: both + "http-header-validation server-stateless caching sep-2164-resource-not-found",
	} {
		for scenario := range strings.FieldsSeq(scenarios) {
			t.Run(revision+"/"+scenario, func(t *testing.T) {
				t.Parallel()
				args := []string{"server", "--url", url, "--scenario", scenario, "--spec-version", revision}
				if strings.Contains(untestable, scenario+":") {
					args = append(args, "--expected-failures", filepath.Join(home.Dir, "untestable.yaml"))
				}
				run(t, args...)
			})
		}
	}
}
