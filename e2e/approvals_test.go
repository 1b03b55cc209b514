package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"codemode/internal/testkit/expect"
)

func TestApprovalsFromAShell(t *testing.T) {
	home := mockHome(t, "gates: [{tools: [mock/push], action: approve, code: needs_approval}]")
	park := func() (id string) {
		output, _ := home.Command("exec", "-e", `return mock.push({branch: "main\u009b\ufe0f"})`).Output()
		listed := home.Output("approvals", "list")
		expect.Contains(t, listed, "mock/push", `{"branch":"main\u009b\ufe0f"}`, "needs_approval")
		id = strings.Fields(listed)[1]
		expect.Contains(t, string(output), id)
		return id
	}
	allowed := park()
	expect.Contains(t, home.Output("approvals", "approve", allowed), "Approved: "+allowed)
	expect.Contains(t, failure(t, home, "approvals", "deny", allowed), "no approval with this id is waiting: it was approved by cli")
	expect.Contains(t, home.Output("exec", "--resume", allowed), "pushed")

	denied := park()
	home.Output("approvals", "deny", denied)
	expect.Contains(t, failure(t, home, "exec", "--resume", denied), "A person denied")
	expect.Contains(t, home.Output("audit"), "approval.approve", "approval.deny")
}

// Someone who came through npx or the bundle has no codemode on their PATH.
func TestTheCommandThatApprovesWorksAsItIsWritten(t *testing.T) {
	home := mockHome(t, "gates: [{tools: [mock/push], action: approve}]")
	output, _ := home.Command("exec", "-e", `return mock.push({branch: "main"})`).Output()
	_, rest, _ := strings.Cut(string(output), "gives with `")
	line, _, _ := strings.Cut(rest, "`")
	shell := exec.CommandContext(t.Context(), "sh", "-c", line)
	shell.Env = home.Command().Env
	approved, err := shell.CombinedOutput()
	expect.NoError(t, err)
	expect.Contains(t, string(approved), "Approved: run_")
}

func TestARemovedTenantsCallCannotBeApproved(t *testing.T) {
	const gate = "gates: [{tools: [mock/push], action: approve}]\n"
	home := mockHome(t, gate+"tenants: {gone: {tools: ['*']}}")
	_ = home.Command("exec", "--tenant", "gone", "-e", `return mock.push({branch: "main"})`).Run() // A parked run is no success.
	home.Configure("tenants: {other: {tools: ['*']}}")
	listed := home.Output("approvals", "list")
	expect.Contains(t, listed, "cannot be approved, since its tenant gone is not in")
	id := strings.Fields(listed)[1]
	expect.Contains(t, failure(t, home, "approvals", "approve", id), "cannot be approved")
	expect.Lacks(t, home.Output("approvals", "deny", id), "goes on")
}
