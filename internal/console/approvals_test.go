package console_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"

	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/runtime"
)

func TestApprovals(t *testing.T) {
	t.Parallel()
	f := serve(t, oneServer+needsApproval)
	b := f.open()
	b.visit("Approvals")
	b.see(".empty | Nothing waits")
	agent := f.agent("")
	first := agent.Execute(t, `return mock.write.unchecked({item: "pay\u202e me", id: 9007199254740993n})`).Run("id")
	b.see(".approval")
	second := agent.Execute(t, `return mock.write({item: "second"})`).Run("id")
	b.see(`.approval pre | "item": "pay\u202e me"`, `.approval pre | "id": 9007199254740993`, ".approval | Stock changes are checked.", ".approval | second", "nav .count | 2")

	const secondTop = `all(".approval")[1].offsetTop`
	before := value[int](b, secondTop)
	b.click(".approval button | Approve")
	b.see(".approval .badge | Approved", ".approval | approved by console", ".approval:focus-within")
	if value[int](b, secondTop) != before {
		t.Error("the next call moved under the pointer")
	}
	b.click(".approval button | Deny")
	b.see(".approval .badge | Denied")
	for id, want := range map[string]string{first: "done", second: "failed"} {
		if got := agent.Call(t, "execute", object{"resume": id}).Run("status"); got != want {
			t.Errorf("the run is %s, want %s", got, want)
		}
	}
	if calls := f.mock.Called("write"); len(calls) != 1 || !strings.Contains(calls[0], "9007199254740993") {
		t.Errorf("calls: %q", calls)
	}
}

func TestATrialCallWaitsLikeAnyOther(t *testing.T) {
	t.Parallel()
	f := serve(t, oneServer+needsApproval)
	b := f.open()
	b.try("mock/write")
	b.fill(field("item")+"textarea", "trial")
	b.click("dialog button | Run")
	b.click(".question button | Yes")
	b.see(".answer | Waits for approval")
	waiting, err := f.app.Runtime.Approvals(t.Context())
	expect.NoError(t, err)
	_, err = f.app.Runtime.Decide(t.Context(), waiting[0].ID, true, "test")
	expect.NoError(t, err)
	b.see(".answer dd | trial")
}

func approval(id string) string { return fmt.Sprintf("[data-approval=%q]", id) }

func TestAnApprovalShowsAllThatMustBeJudged(t *testing.T) {
	t.Parallel()
	f := serve(t, "mcpServers: {mock: {url: MOCK, headers: {X-Stage: production, X-Key: "+secret+"}}}\ntenants: {acme: {tools: ['*']}}\n"+needsApproval)
	key := f.key(auth.NewKey{Tenant: "acme", User: "someone", Label: "Build robot", Role: store.RoleAgent})
	id := f.agent(key).Execute(t, script(`return mock.write.unchecked({item: "ok\ufe0f\u{e0101}\u3164\u2800", to: "production", key: %s})`, secret)).Run("id")
	b := f.open()
	b.visit("Approvals")
	expect.Contains(t, b.text(approval(id)), `"ok\ufe0f\udb40\udd01\u3164\u2800"`, `"to": "production"`, `"key": "[redacted]"`, "hold a secret",
		id, "Build robot", idOf(key), "someone", "acme")
	b.shoot("approval-secret")
}

func TestACallThatCanNeverRunCannotBeApproved(t *testing.T) {
	t.Parallel()
	const third = "tenants: {acme: {tools: ['*']}, third: {tools: ['*']}}\n"
	f := serve(t, oneServer+third+needsApproval)
	key := f.agentKey("acme")
	revoked := f.agent(key).Execute(t, "return mock.write({item: 'a'})").Run("id")
	removed := f.agent(f.agentKey("third")).Execute(t, "return mock.write({item: 'b'})").Run("id")
	b := f.open()
	b.visit("Approvals")
	b.see(approval(revoked) + " button:enabled | Approve")
	f.revoke(key)
	f.reload(twoTenants + needsApproval)
	token := f.session(object{"key": f.adminKey()})
	for id, why := range map[string]string{revoked: "was revoked", removed: "its tenant third is not in"} {
		b.see(approval(id)+" .verdict | "+why, approval(id)+" button:disabled | Approve")
		b.shoot("approval-gone")
		if reply := f.http(token, http.MethodPost, "/api/approvals/"+id, object{"approve": true}); reply.Status != http.StatusConflict || !strings.Contains(reply.Body, why) {
			t.Errorf("%d %s", reply.Status, reply.Body)
		}
		b.click(approval(id) + " button | Deny")
		b.see(approval(id) + " .badge | Denied")
	}
}

func TestAHugeArgumentHidesNothingAndHindersNobody(t *testing.T) {
	t.Parallel()
	f := serve(t, oneServer+"tenants: {acme: {tools: ['*']}, other: {tools: ['*']}}\n"+needsApproval)
	acme := f.agent(f.agentKey("acme"))
	park := func(agent testkit.Agent, args string) string {
		reply := agent.Execute(t, "return mock.write.unchecked("+args+")")
		expect.Equal(t, reply.Run("status"), "awaiting_approval")
		return reply.Run("id")
	}
	huge := park(acme, "{item: 'x'.repeat(12e6), force: true}")
	large := park(acme, "{item: 'y'.repeat(3e4) + 'its end'}")
	small := park(f.agent(f.agentKey("other")), "{item: 'small'}")
	b := f.open()
	b.visit("Approvals")
	b.see(approval(huge)+` pre | "force": true`, approval(huge)+" .notice | 12.0 MB", approval(huge)+" button | Download all", approval(large)+" button:disabled | Approve")
	b.shoot("approval-huge")
	downloads := t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: downloads, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID})
	expect.NoError(t, err)
	b.click(approval(huge) + " button | Download all")
	testkit.Eventually(t, "the arguments are downloaded", func() bool {
		whole, _ := os.ReadFile(filepath.Join(downloads, huge+".json"))
		return len(gjson.GetBytes(whole, "item").Str) == 12e6
	})
	b.see(approval(huge) + " button:enabled | Approve")
	b.click(approval(large) + " button | Show all")
	b.see(approval(large)+" pre | its end", approval(large)+" button:enabled | Approve")
	token := f.session(object{"key": f.adminKey()})

	if list := f.http(token, http.MethodGet, "/api/approvals", nil).Body; len(list) > 10_000 {
		t.Errorf("the list has %d bytes", len(list))
	}

	b.choose("Tenant", "other")
	b.see("nav .count | 1")
	b.miss(approval(huge))
	b.click(approval(small) + " button | Approve")
	b.see(approval(small) + " .badge | Approved")
}

func TestASettledCardSaysWhoDecidedWhat(t *testing.T) {
	t.Parallel()
	f := serve(t, twoTenants+needsApproval)
	agent := f.agent(f.agentKey("acme"))
	twice := agent.Execute(t, "await mock.write({item: 'one'}); await mock.write({item: 'two'})").Run("id")
	cancelled := agent.Execute(t, "await mock.write({item: 'never'})").Run("id")
	b := f.open()
	b.visit("Approvals")
	_, err := f.app.Decide(t.Context(), twice, true, "cli:operator")
	expect.NoError(t, err)
	agent.Call(t, "execute", object{"resume": twice})
	agent.Call(t, "execute", object{"cancel": cancelled})
	b.see(approval(twice + "-2"))
	admin := f.key(auth.NewKey{Role: store.RoleAdmin, Label: "Night shift", Lifetime: time.Hour})
	token := f.session(object{"key": admin})
	f.http(token, http.MethodPost, "/api/approvals/"+twice+"-2", object{"approve": false})
	b.see(approval(twice)+" | approved by cli:operator", approval(twice+"-2")+" | denied by console:"+idOf(admin)+" (Night shift)", approval(cancelled)+" | run was cancelled")
	b.shoot("approval-settled")
	expect.Contains(t, f.http(token, http.MethodPost, "/api/approvals/"+twice, object{"approve": false}).Body, "approved by cli:operator")
}

func TestOneTenantsFloodHidesNoOthersCall(t *testing.T) {
	t.Parallel()
	f := serve(t, oneServer+"tenants: {flood: {tools: ['*']}, other: {tools: ['*']}}\n"+needsApproval)
	park := func(tenant string) string {
		caller, _ := f.app.Local(tenant)
		return f.app.Runtime.CallTool(t.Context(), runtime.Request{Caller: caller}, "mock/write", []byte(`{"item":"x"}`)).Run.ID
	}
	for range 102 {
		park("flood")
	}
	last := park("other")
	b := f.open()
	b.visit("Approvals")
	b.see("nav .count | 103", ".notice | 2 later calls")
	b.until(`(scrollTo(0, document.body.scrollHeight), one(%s))`, approval(last))
}
