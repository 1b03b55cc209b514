package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

const needsApproval = "gates: [{tools: [mock/write], action: approve, code: needs_a_look, reason: Stock changes are checked., skill: stock}]\n"

var stockSkill = map[string]string{"skills/stock/SKILL.md": "---\nname: stock\ndescription: Keep the stock up to date.\n---\n" +
	"# Stock\nRead with `mock.rows`, store with `mock.write`, then `mock.push` and `mock.vanished`.\n"}

func TestThePlaygroundAnswersAsTheTenantsAgentIsAnswered(t *testing.T) {
	f := serve(t, twoTenants)
	agent := f.agent(f.key(auth.NewKey{Tenant: "small", Role: store.RoleAgent}))
	b := f.open()
	b.visit("Playground")
	b.choose("Act as the tenant", "small")
	told := agent.Request(t, "tools/list", nil).Get(`result.tools.#(name=="search").description`).String()
	b.until(`[...document.querySelectorAll(".definitions pre")].some((e) => e.textContent === %s)`, told)
	b.click(".definitions summary")
	b.see(".definitions pre")
	// Left open, the next tenant's definitions would move the form from under the mouse when they arrive.
	b.click(".definitions summary")
	b.miss(".definitions pre")

	b.fill("[name=query]", "return the arguments\r")
	b.until(`all(".answer pre").map((e) => e.textContent).join("\n") === %s`, agent.Call(t, "search", object{"query": "return the arguments"}).Text())

	b.click("[aria-label=Tool] button | execute")
	const code = "return mock.weather()"
	b.fill("[name=code]", code)
	b.click("form button | Execute")
	b.until(`one(".answer pre.bad")?.textContent === %s`, agent.Execute(t, code).Text())
	b.choose("Act as the tenant", "acme")
	b.click("form button | Execute")
	b.see(`.answer pre | "celsius":21`)

	b.choose("Kind of key", "true")
	b.fill("[name=code]", "return mock.write({item: 'x'})")
	b.click("form button | Execute")
	b.see(".answer pre.bad")
	if len(f.mock.Called("write")) > 0 {
		t.Error("a read-only caller wrote")
	}
}

func TestSkills(t *testing.T) {
	f := prepare(t)
	testkit.WriteFiles(t, f.dir, stockSkill)
	b := f.start("mcpServers: {mock: {url: MOCK, disabledTools: [push]}}\nskills: [./skills]\n" + needsApproval).open()
	b.visit("Skills")
	b.see(".skill | Keep the stock up to date", ".skill .badge | mock/rows", ".skill .badge.warn | mock/push off", ".skill .badge.bad | mock/vanished missing",
		".skill dd | mock/write needs approval", ".skill dd | needs_a_look", ".skill .notice.warn | vanished", ".skill .notice.warn | SKILL.md:6")
	b.fill("input[type=search]", "nothing like it")
	b.see(".empty | No such skill")
}

func TestApprovals(t *testing.T) {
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
	b.see(".approval .badge | Approved")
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

	// A trial call waits like any other.
	b.visit("Servers")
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

func TestTenantsAndKeys(t *testing.T) {
	f := serve(t, twoTenants)
	b := f.open()
	b.visit("Tenants")
	b.see("tr | acme", "tr | smallmock/echo")
	b.click("button | New key")
	b.see("dialog")
	b.until(`one("dialog [aria-label=Tenant]").value = "small"`)
	b.choose("Expires", "30d")
	b.fill("[name=label]", "<b>ci</b>\r")
	key := b.text("dialog .url")
	expect.Contains(t, f.agent(key).Execute(t, "return mock.echo({n: 7})").Text(), "7")
	b.click("dialog button | Done")
	id := strings.Split(key, "_")[1]
	line := fmt.Sprintf("[data-key=%q]", id)
	b.see(line+" | <b>ci</b>", line+" | until")
	b.miss("body | " + key)

	b.click(line + " button | Revoke")
	b.click("dialog button | Revoke")
	b.see(line + " | Revoked")
	if reply := f.agent(key).Execute(t, "return 1"); reply.Status != http.StatusUnauthorized {
		t.Errorf("the revoked key: %d", reply.Status)
	}
	expect.Contains(t, f.audited(), "key.create "+id, "key.revoke "+id, "console:")
}

func TestByKeyboardAlone(t *testing.T) {
	b := serve(t, oneServer).open()
	b.do(chromedp.KeyEvent("/"))
	b.see("input[type=search]:focus")
	b.do(chromedp.KeyEvent("\bweather")) // chromedp types the slash whatever the page says
	tabTo := func(target string) {
		t.Helper()
		b.see(target)
		for tries := 0; !value[bool](b, "document.activeElement === one(%s)", target); tries++ {
			if tries > 30 {
				t.Fatalf("Tab never reaches %s", target)
			}
			b.do(chromedp.KeyEvent(kb.Tab))
		}
	}
	tabTo(switchOf("mock/weather"))
	b.do(chromedp.KeyEvent(" "))
	b.see(switchOf("mock/weather") + isOff + ":focus:not([aria-busy])")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see(switchOf("mock/weather") + isOn + ":focus")
	tabTo(".budget")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see("dialog input:focus")
	b.do(chromedp.KeyEvent("123\r"))
	b.see(".budget:focus | 123 tokens")
	tabTo(".try")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see("dialog .editor:focus")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.see(".try:focus")
}

func TestEveryPageFitsAPhoneAndNamesItsControls(t *testing.T) {
	f := prepare(t)
	testkit.WriteFiles(t, f.dir, stockSkill)
	f.addTool(strings.Repeat("a_long_name", 9), strings.Repeat("word", 99), `{"type":"object"}`, "")
	f = f.start(mixedServers(t) + "tenants: {acme: {tools: ['*']}}\nskills: [./skills]\n" + needsApproval)
	agent := f.agent(f.key(auth.NewKey{Tenant: "acme", Role: store.RoleAgent}))
	agent.Execute(t, "return mock.rows({n: 3})")
	agent.Execute(t, "return mock.write({item: 'x'.repeat(300)})")
	b := f.open()
	b.do(chromedp.EmulateViewport(360, 740))
	b.click(card("mock") + " .fold")
	for _, name := range []string{"Servers", "Runs", "Playground", "Skills", "Approvals", "Tenants"} {
		b.visit(name)
		if width := value[int](b, "document.documentElement.scrollWidth"); width > 360 {
			t.Errorf("%s is %d px wide", name, width)
		}
		const nameless = `all("button, a, input, select, textarea").filter((e) => !(e.ariaLabel || e.labels?.length || e.textContent.trim())).map((e) => e.outerHTML)`
		if found := value[[]string](b, nameless); len(found) > 0 {
			t.Errorf("%s has controls with no name: %q", name, found)
		}
	}
	b.until(`performance.getEntriesByType("resource").every((entry) => entry.name.startsWith(location.origin))`)

	for scheme, bright := range map[string]bool{"light": true, "dark": false} {
		command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		b.until(`getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)[0] > 128 === %s`, bright)
	}
}
