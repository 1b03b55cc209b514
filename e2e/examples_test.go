package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"codemode/internal/testkit"
)

// onExample runs a command on examples/codemode.yaml, as a user whose home is the given folder.
func onExample(t *testing.T, home string, words ...string) (output string, failed bool) {
	t.Helper()
	command := exec.CommandContext(t.Context(), testkit.Binary(t), append(words, "--config", "examples/codemode.yaml", "--data-dir", filepath.Join(home, "data"))...)
	command.Dir = testkit.Root()
	command.Env = append(os.Environ(), "HOME="+home, "XDG_CACHE_HOME=", "LOCALAPPDATA="+home)
	data, err := command.CombinedOutput()
	return string(data), err != nil
}

func TestTheExampleConfiguration(t *testing.T) {
	home := t.TempDir()
	client := filepath.Join(home, "client")
	testkit.WriteFiles(t, home, map[string]string{"tasks.yaml": `tasks:
  - name: close
    prompt: Close ticket 720.
    skill: tickets
    setup: 'await ticket_mcp.update_status({id: 720, status: "Open"})'
    find: [{query: set ticket status, tools: [ticket_mcp/update_status]}]
    turns: [[{call: ticket_mcp/update_status, args: {id: 720, status: Closed}}]]
    scripts: ['return ticket_mcp.update_status({id: 720, status: "Closed"})']
    verify: 'return (await ticket_mcp.get_ticket({id: 720})).status'
    state: [Closed]
`})
	for _, step := range []struct {
		words []string
		want  string
		fails bool
	}{
		{[]string{"check"}, "jenkins_mcp", false},
		{[]string{"skills", "lint"}, "", false},
		{[]string{"search", "исправь баг 731"}, "bugfix-process", false},
		{[]string{"search", "запусти сборку"}, "builds", false},
		{[]string{"exec", "-e", `await filesystem_mcp.write_file({path: "a", content: "shared"}); await git_mcp.stage_files({paths: ["a"]})
			await git_mcp.commit({message: "a"}); return git_mcp.push()`}, "diff_not_reviewed", true},
		{[]string{"exec", "-e", "return git_mcp.show_commit_diff()"}, "+shared", false},
		{[]string{"exec", "-e", "return git_mcp.push()"}, "develop", false},
		{[]string{"demo", "reset"}, "", false},
		{[]string{"exec", "-e", `return filesystem_mcp.read_file({path: "a"})`}, "does not exist", true},
		{[]string{"demo", "server", "git"}, "git_mcp", true},

		{[]string{"skills", "sync", "--dry-run", client}, "added       tickets", false},
		{[]string{"skills", "sync", "--check", client}, "differs", true},
		{[]string{"skills", "sync", client}, "added       tickets", false},
		{[]string{"skills", "sync", "--check", client}, "unchanged   tickets", false},

		{[]string{"bench"}, "no tool was called", false},
		{[]string{"bench", "--json", "--tasks", filepath.Join(home, "tasks.yaml")}, `"Code Mode + skill"`, false},
	} {
		if output, failed := onExample(t, home, step.words...); failed != step.fails || !strings.Contains(output, step.want) {
			t.Errorf("codemode %s: failed is %t, and %q was expected in:\n%s", strings.Join(step.words, " "), failed, step.want, output)
		}
	}
}
