package e2e

import (
	"strings"
	"testing"
)

func TestApprovalsFromAShell(t *testing.T) {
	home := mockHome(t, "gates: [{tools: [mock/push], action: approve, code: needs_approval}]")
	park := func() (id string) {
		output, _ := home.Command("exec", "-e", `return mock.push({branch: "main\u009b"})`).Output()
		listed := home.Output("approvals", "list")
		wantText(t, listed, "mock/push", `{"branch":"main\u009b"}`, "needs_approval")
		id = strings.Fields(listed)[1]
		wantText(t, string(output), id)
		return id
	}
	allowed := park()
	wantText(t, home.Output("approvals", "approve", allowed), "Approved: "+allowed)
	wantText(t, failure(t, home, "approvals", "deny", allowed), "no approval with this id")
	wantText(t, home.Output("exec", "--resume", allowed), "pushed")

	denied := park()
	home.Output("approvals", "deny", denied)
	wantText(t, failure(t, home, "exec", "--resume", denied), "A person denied")
	wantText(t, home.Output("audit"), "approval.approve", "approval.deny")
}
