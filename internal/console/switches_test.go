package console_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestADisabledToolDoesNotExist(t *testing.T) {
	f := serve(t, oneServer)
	other := f.replica()
	ended := make(chan string, 1)
	go func() {
		reply, _ := other.agent("").Send(t.Context(), "tools/call", object{"name": "execute", "arguments": object{
			"code": `try { for (;;) { await mock.weather(); await new Promise((r) => setTimeout(r, 100)) } } catch (e) { return "stopped: " + e.message }`}})
		ended <- reply.Text()
	}()
	testkit.Eventually(t, "the script runs", func() bool { return len(f.mock.Called("weather")) > 0 })

	b := f.open()
	b.click(b.find("mock/weather") + " .switch")
	b.see("#status | Saved: mock/weather is off", row("mock/weather")+".off | off in console", row("mock/weather")+" .try:disabled")
	expect.Contains(t, <-ended, "stopped: ", "weather")
	expect.Lacks(t, other.agent("").Call(t, "search", object{"query": "temperature"}).Text(), "weather")
	expect.Contains(t, f.audited(), "console tool.off mock/weather")

	expect.NoError(t, f.app.Reload())
	if policy := f.replica().app.Policy(); !policy.Servers[0].SwitchedOff["weather"] {
		t.Errorf("a new process has %v", policy.Servers[0].SwitchedOff)
	}
	b.click(row("mock/weather") + " button | off in console")
	b.see(switchOf("mock/weather") + isOn)
	expect.Contains(t, f.agent("").Execute(t, "return mock.weather()").Text(), "21")
}

func TestSwitchesOutlastANewToken(t *testing.T) {
	f := serve(t, "mcpServers: {mock: {url: 'MOCK?token=the-first-one'}}")
	b := f.open()
	b.click(b.find("mock/weather") + " .switch")
	b.see("#status | Saved: mock/weather is off")

	f.configure("mcpServers: {mock: {url: 'MOCK?token=the-second-one'}}")
	b.click("button | Refresh")
	b.see("#status | up to date", row("mock/weather")+".off | off in console")
	expect.Contains(t, f.replica().agent("").Execute(t, "return mock.weather()").Text(), "weather")
	if calls := f.mock.Called("weather"); len(calls) > 0 {
		t.Errorf("the tool was called: %v", calls)
	}
}

func TestASwitchReachesOneToolAndNoOther(t *testing.T) {
	f := prepare(t)
	f.addTool("*", "A star.", `{"type":"object"}`, "")
	f.addTool("ECHO", "A capital one.", `{"type":"object"}`, "")
	b := f.start("mcpServers: {mock: {url: MOCK, disabledTools: [PUSH, retired]}}").open()
	for _, id := range []string{"mock/*", "mock/ECHO"} {
		b.click(b.find(id) + " .switch")
		b.see("#status | Saved: " + id)
	}
	b.see(switchOf("mock/echo")+isOn, ".fold | 3 off")
	b.see(b.find("mock/push") + " | off in file")
	b.see(b.find("mock/retired")+" | no longer listed", row("mock/retired")+" | off in file")
}

func TestWhatTheFileDisablesStaysOff(t *testing.T) {
	f := serve(t, mixedServers(t))
	b := f.open()
	b.see(b.find("mock/push") + " | off in file")
	b.click(switchOf("mock/push"))
	b.see("#status | Not applied: mock/push is disabled in the configuration file", switchOf("mock/push")+isOff)
	b.fill("input[type=search]", "archive")
	b.click(switchOf("archive"))
	b.see("#status | Not applied: archive is disabled in the configuration file", switchOf("archive")+isOff)
	f.agent("").Execute(t, "await mock.push({branch: 'main'})")
	if len(f.mock.Called("push")) > 0 {
		t.Error("push was called")
	}
}

func TestASwitchShowsWhatIsSavedAndNothingJumps(t *testing.T) {
	b := serve(t, mixedServers(t)).open()
	b.click(card("mock") + " .fold")
	b.see(".stat | as a flat list")
	const places = `JSON.stringify(all(".server, .tool, .server h2, .tool code").map((e) => [e.offsetLeft, e.offsetTop, e.offsetHeight]))`
	for _, width := range []int64{1280, 390} {
		b.do(chromedp.EmulateViewport(width, 900))
		before := value[string](b, places)
		for _, id := range []string{"mock/echo", "mock", "broken"} {
			// The request is held back, to look at the page meanwhile.
			b.until(`(window.real ??= fetch, window.fetch = (url, options) => url.includes("switches")
			  ? new Promise((go) => (window.release = go)).then(() => real(url, options)) : real(url, options))`)
			b.click(switchOf(id))
			b.see(switchOf(id) + isOn + "[aria-busy=true]")
			during := value[string](b, places)
			b.until("(window.fetch = real, release(), true)")
			b.see(switchOf(id) + isOff)
			if after := value[string](b, places); during != before || after != before {
				t.Errorf("%s at %d px moved things:\n%s\n%s\n%s", id, width, before, during, after)
			}
		}
		b.see(card("mock") + ".off")
		b.until(`getComputedStyle(one(%s)).opacity < 1`, card("mock")+" h2")
		for _, id := range []string{"broken", "mock", "mock/echo"} {
			b.click(switchOf(id))
			b.see(switchOf(id) + isOn)
		}
		b.see(card("broken") + " .badge | Failed")
	}

	b.until(`window.fetch = () => Promise.reject(new TypeError("offline"))`)
	b.click(switchOf("mock"))
	b.see("#status .bad | Failed: codemode does not answer", switchOf("mock")+isOn, ".offline | may be out of date")
	b.until(`window.fetch = real`)

	b.click(switchOf("mock"))
	b.see(switchOf("mock") + isOff)
	b.click("button | Refresh")
	b.see(".off-section summary | 2")
	b.miss(card("mock"))
}

func TestBulkSwitches(t *testing.T) {
	f := serve(t, mixedServers(t))
	b := f.open()
	on := func() (names []string) {
		local, _ := f.app.Local("")
		for _, tool := range f.app.Hub.View(local).Catalog(t.Context(), 0).Tools() {
			names = append(names, tool.Name)
		}
		return names
	}
	all := len(on())
	b.click(`[aria-label="Off: all that write"]`)
	b.see("#status | tools switched off")
	if got := strings.Join(on(), " "); got != "echo rows say show_diff sleep weather" {
		t.Errorf("left on: %s", got)
	}
	b.click("#status button | Undo")
	b.see("#status | undone")

	// With the filter on, the rows that no longer pass it stay where they are.
	b.fill("input[type=search]", "mock/get")
	b.click("[aria-label=State] button | On")
	b.click(`[aria-label="Off: all shown"]`)
	b.see("#status | Saved: 3 tools switched off", switchOf("mock/get-sum")+isOff)
	if len(on()) != all-3 {
		t.Errorf("left on: %s", on())
	}
	b.fill("input[type=search]", "")
	b.click("[aria-label=State] button | All")
	b.click(`[aria-label="On: all shown"]`)
	b.see("#status | Not applied: mock/push is disabled in the configuration file. Saved 3 other settings")
	if len(on()) != all {
		t.Errorf("left on: %s", on())
	}
}

func TestTwoBrowsersAtOnce(t *testing.T) {
	f := serve(t, oneServer)
	tabs := []*tab{f.open(), f.replica().open()}
	own := [][]string{{"mock/2fa", "mock/blocks", "mock/echo"}, {"mock/a.b", "mock/delete", "mock/fail"}}
	var both sync.WaitGroup
	for i, b := range tabs {
		b.click(".fold")
		b.see(row("mock/fail"))
		both.Go(func() {
			if _, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](script(`%s.every((id) => !one('[data-tool="' + id + '"] .switch').click())`, own[i]))); err != nil {
				t.Error(err)
			}
		})
	}
	both.Wait()
	for _, b := range tabs {
		b.until(`all(".tool.off").length === 6`)
	}
	tabs[0].click(switchOf("mock/fail"))
	tabs[1].see(switchOf("mock/fail")+isOn, switchOf("mock/echo")+isOff)
}

func TestSwitchesBelongToOneServerOfOneTenant(t *testing.T) {
	f := serve(t, oneServer+`tenants:
  acme: {tools: ['*'], mcpServers: {own: {url: MOCK}}}
  rival: {tools: ['*'], mcpServers: {own: {url: MOCK}}}
`)
	b := f.open()
	b.miss(card("own"))
	b.choose("Tenant", "acme")
	b.click(switchOf("own"))
	b.see(switchOf("own") + isOff)
	for tenant, want := range map[string]string{"acme": "undefined", "rival": "defined"} {
		agent := f.agent(f.key(auth.NewKey{Tenant: tenant, Role: store.RoleAgent}))
		if got := agent.Execute(t, `return typeof own === "undefined" ? "undefined" : "defined"`).Text(); got != want {
			t.Errorf("for %s, own is %s", tenant, got)
		}
	}

	b.click(switchOf("mock"))
	b.see(switchOf("mock") + isOff)
	f.configure("mcpServers: {mock: {url: 'MOCK?another'}, added: {url: MOCK}}\ntenants: {acme: {tools: ['*']}}")
	expect.NoError(t, f.app.Reload())
	b.see(switchOf("added")+isOn, switchOf("mock")+isOff)
}

func TestBudgets(t *testing.T) {
	settings := "mcpServers: {mock: {url: MOCK, budgets: {say: 700}}}\n"
	f := serve(t, settings)
	b := f.open()
	b.see(b.find("mock/say") + " .budget | 700 tokens · set in file")
	chip := b.find("mock/rows") + " .budget"
	truncated := func() string { return f.agent("").Execute(t, "return mock.rows({n: 400})").Run("truncated") }

	b.click(chip + " | 6,000 tokens · default")
	b.until(`one("dialog input")?.value === "6000"`)
	for text, explanation := range map[string]string{"0": "zero would hide", "-5": "whole number", "1.5": "whole number", "lots": "whole number", "99999999999": "largest budget"} {
		b.fill("dialog input", text+"\r")
		b.see("dialog .field-help.bad-text | "+explanation, "dialog button:disabled | Save")
	}
	b.fill("dialog input", "20,000\r")
	b.see(chip+" | 20,000 tokens · set in console", "#status | Saved")
	if truncated() != "false" {
		t.Error("the larger budget is not in force")
	}

	b.click(chip)
	b.fill("dialog input", "\r")
	b.see(chip + " | no budget · set in console")

	// A value that equals the default of the day is still the user's.
	b.click(chip)
	b.fill("dialog input", "6000\r")
	b.see(chip + " | 6,000 tokens · set in console")
	f.configure(settings + "defaultBudgets: {rows: 30000}\n")
	b.click("button | Refresh")
	b.see("#status | up to date", chip+" | 6,000 tokens · set in console")
	if truncated() != "true" {
		t.Error("the new default replaced the user's value")
	}
	b.click(chip)
	b.click("dialog button | Restore default")
	b.see(chip + " | 30,000 tokens · default")
	expect.Contains(t, f.audited(), "budget.set mock/rows 20000", "budget.set mock/rows none", "budget.reset mock/rows")
}

func TestToolsThatWriteAreListedAndWhatIsSkippedIsNamed(t *testing.T) {
	b := serve(t, mixedServers(t)).open()
	b.click("[aria-label=State] button | Writes")
	b.see(row("mock/delete"), card("broken")+" | Tools not known")
	b.until(`all(".tool").length === all(".tool .writes").length`)
	b.click(`[aria-label="Off: all that write"]`)
	b.see("#status .warn | tools switched off. Skipped, as their tools are not known: broken.")
	b.click(`[aria-label="Off: all that write"]`)
	b.see("#status .warn | off already. Skipped")
}

func TestTheBudgetDialogKnowsTheCeilingAndTheFloor(t *testing.T) {
	f := serve(t, oneServer+"tenants: {acme: {tools: ['*']}, small: {tools: ['*'], limits: {output: 500}}}\n")
	b := f.open()
	chip := row("mock/rows") + " .budget"
	b.click(b.find("mock/rows") + " .budget")
	b.see("dialog | gets the largest of their budgets", "dialog | holds for every tenant", "dialog .field-help | small gets at most 500 tokens")
	b.fill("dialog input", "1")
	b.see("dialog .field-help | It counts as 100")
	b.miss("dialog .field-help | small")
	b.click("dialog button | Save")
	b.see(chip + " | 100 tokens · set in console")
	small := f.agent(f.key(auth.NewKey{Tenant: "small", Role: store.RoleAgent}))
	expect.Contains(t, small.Execute(t, "return mock.rows({n: 400})").Text(), "cut to fit 100 tokens", "codemode.result")

	b.click(chip)
	b.fill("dialog input", "20000\r")
	b.see(chip + " | 20,000 tokens")
	b.choose("Tenant", "small")
	b.see(".heading | What small can use")
	b.see(b.find("mock/rows") + " .budget | 500 tokens · tenant's ceiling")
	expect.Contains(t, small.Execute(t, "return mock.rows({n: 400})").Text(), "cut to fit 500 tokens")
}
