package e2e

import (
	"strings"
	"testing"

	"codemode/internal/testkit/expect"
)

func TestApprovalsFromAShell(t *testing.T) {
	home := mockHome(t, "gates: [{tools: [mock/push], action: approve, code: needs_approval}]")
	park := func() (id string) {
		output, _ := home.Command("exec", "-e", `return mock.push({branch: "main\u009b"})`).Output()
		listed := home.Output("approvals", "list")
		expect.Contains(t, listed, "mock/push", `{"branch":"main\u009b"}`, "needs_approval")
		id = strings.Fields(listed)[1]
		expect.Contains(t, string(output), id)
		return id
	}
	allowed := park()
	expect.Contains(t, home.Output("approvals", "approve", allowed), "Approved: "+allowed)
	expect.Contains(t, failure(t, home, "approvals", "deny", allowed), "no approval with this id")
	expect.Contains(t, home.Output("exec", "--resume", allowed), "pushed")

	denied := park()
	home.Output("approvals", "deny", denied)
	expect.Contains(t, failure(t, home, "exec", "--resume", denied), "A person denied")
	expect.Contains(t, home.Output("audit"), "approval.approve", "approval.deny")
}
