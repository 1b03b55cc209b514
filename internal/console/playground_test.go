package console_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/internal/testkit"
)

func (b *tab) execute(code string) {
	b.t.Helper()
	b.fill("[name=code]", code)
	b.click("form button | Execute")
}

func TestThePlaygroundAnswersAsTheTenantsAgentIsAnswered(t *testing.T) {
	t.Parallel()
	f := serve(t, twoTenants)
	agent := f.agent(f.key(auth.NewKey{Tenant: "small", Role: store.RoleAgent}))
	b := f.open()
	b.visit("Playground")
	b.click(".choices button | small")
	b.fill("[name=query]", "return the arguments\r")
	const found = `all(".found pre").map((e) => e.textContent).join("\n") === %s`
	signature := agent.Call(t, "search", object{"query": "return the arguments"}).Text()
	b.until(found, signature)

	const code = "return mock.weather()"
	b.execute(code)
	b.until(`one(".attempts pre.bad")?.textContent === %s`, agent.Execute(t, code).Text())
	b.until(found, signature)
	b.shoot("playground-repair")

	b.choose("Tenant", "acme")
	b.see(".heading | acme")
	b.miss(".answer")
	b.click("form button | Execute")
	b.see(`.answer pre | "celsius":21`)

	b.choose("Kind of key", "true")
	b.execute("return mock.write({item: 'x'})")
	b.see(".answer pre.bad")
	if len(f.mock.Called("write")) > 0 {
		t.Error("a read-only caller wrote")
	}
}

func (f *fixture) awaitCalls(tool string, n int) {
	f.t.Helper()
	testkit.Eventually(f.t, tool+" is called", func() bool { return len(f.mock.Called(tool)) >= n })
}

func (f *fixture) approveFirst() {
	f.t.Helper()
	testkit.Eventually(f.t, "a call is approved", func() bool {
		waiting, _ := f.app.Runtime.Approvals(f.t.Context())
		if len(waiting) == 0 {
			return false
		}
		_, err := f.app.Decide(f.t.Context(), waiting[0].ID, true, "cli:operator")
		return err == nil
	})
}

func TestStopCancelsTheRun(t *testing.T) {
	t.Parallel()
	f := serve(t, oneServer+needsApproval)
	b := f.open()
	b.visit("Playground")
	const endless = "while (true) { await mock.echo({}); await mock.sleep({ms: 50}) }"
	stop := func(calls int) {
		t.Helper()
		f.awaitCalls("echo", calls)
		b.click(".attempts button | Stop")
		b.see(".answer .badge | Failed: cancelled", ".answer pre | echo")
		testkit.Eventually(t, "no run is left", func() bool { load := f.app.Runtime.Stats(); return load.Running+load.Waiting == 0 })
	}
	b.execute(endless)
	stop(1)

	b.execute("await mock.write({item: 'first'}); " + endless)
	b.see(".answer | Waits for approval")
	f.approveFirst()
	before := len(f.mock.Called("echo"))
	b.click(".attempts button | Resume")
	stop(before + 1)
}

func TestAScriptOutlastsASearchAnotherPageAndAReload(t *testing.T) {
	t.Parallel()
	f := prepare(t)
	f.addTool("signal", "", `{"type":"object"}`, "wait")
	f = f.start(oneServer)
	b := f.open()
	b.visit("Playground")
	const code = "await mock.write({item: 'once'}); while (await mock.signal() !== 'go') await mock.sleep({ms: 100}); return 'finished'"
	b.execute(code)
	b.until(`JSON.parse(sessionStorage["codemode.playground"]).attempts[0].id`)
	b.fill("[name=query]", "temperature\r")
	b.see(".found | weather")
	b.visit("Skills")
	b.visit("Playground")
	b.see(".attempts | Running")
	b.do(chromedp.Reload())
	b.see(".attempts | Running", ".found | weather")
	b.until(`one("[name=code]").value === %s`, code)
	f.addTool("signal", "", `{"type":"object"}`, "go")
	b.see(".attempts .answer | finished")
	if calls := f.mock.Called("write"); len(calls) != 1 {
		t.Errorf("calls: %q", calls)
	}
}

func TestAParkedRunKeepsItsResumeButton(t *testing.T) {
	t.Parallel()
	f := serve(t, oneServer+needsApproval)
	b := f.open()
	b.visit("Playground")
	b.execute("return mock.write({item: 'parked'})")
	b.see(".answer | Waits for approval")
	b.execute("return 'another'")
	b.see(".answer | another")
	b.shoot("playground-parked")
	b.visit("Approvals")
	b.click(".approval button | Approve")
	b.see(".approval .badge | Approved")
	b.visit("Playground")
	b.do(chromedp.Reload())
	b.see(".attempts | no longer waits for a decision")
	b.click(".attempts button | Resume")
	b.see(`.answer | "stored":"parked"`)
	b.miss(".attempts button | Resume")
}

func TestARunThatParksWhileThePageIsAwaySaysSo(t *testing.T) {
	t.Parallel()
	f := prepare(t)
	f.addTool("signal", "", `{"type":"object"}`, "wait")
	f = f.start(oneServer + needsApproval + "limits: {reply: 5m}")
	b := f.open()
	b.visit("Playground")
	b.execute("while (await mock.signal() !== 'go') await mock.sleep({ms: 100}); return mock.write({item: 'late'})")
	b.until(`JSON.parse(sessionStorage["codemode.playground"]).attempts[0].id`)
	b.visit("Approvals")
	b.do(chromedp.Reload())
	f.addTool("signal", "", `{"type":"object"}`, "go")
	b.see(".approval | late")
	b.visit("Playground")
	b.see(".answer | Waits for approval", ".attempts button | Resume")
}

func TestADoubleClickRunsAScriptOnce(t *testing.T) {
	t.Parallel()
	f := serve(t, oneServer)
	b := f.open()
	b.visit("Playground")
	b.fill("[name=code]", "return mock.write({item: 'once'})")
	b.doubleClick("form button | Execute", ".answer | stored")
	b.execute("return 'later'")
	b.see(".answer | later")
	if calls := f.mock.Called("write"); len(calls) != 1 {
		t.Errorf("calls: %q", calls)
	}
}
