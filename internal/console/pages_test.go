package console_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/internal/testkit"
)

const needsApproval = "gates: [{tools: [mock/write], action: approve, code: needs_a_look, reason: Stock changes are checked., skill: stock}]\n"

var stockSkill = map[string]string{"skills/stock/SKILL.md": "---\nname: stock\ndescription: Keep the stock up to date.\n---\n" +
	"# Stock\nRead with `mock.rows`, store with `mock.write`, then `mock.push` and `mock.vanished`.\n"}

func TestByKeyboardAlone(t *testing.T) {
	t.Parallel()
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

var everyPage = []string{"Servers", "Runs", "Playground", "Context", "Skills", "Scripts", "Approvals", "Tenants"}

func TestEveryPageFitsAPhoneAndNamesItsControls(t *testing.T) {
	t.Parallel()
	f := prepare(t)
	testkit.WriteFiles(t, f.dir, stockSkill)
	testkit.WriteFiles(t, f.dir, savedScripts)
	f.addTool(strings.Repeat("a_long_name", 9), strings.Repeat("word", 99), `{"type":"object"}`, "")
	f = f.start(mixedServers(t) + "  team: {scripts: scripts}\ntenants: {acme: {tools: ['*'], skills: ['*']}, small: {tools: [mock/echo]}}\n" +
		"skills: [./skills]\npinned: [mock/echo, mock/gone]\n" + needsApproval)
	agent := f.agent(f.key(auth.NewKey{Tenant: "acme", User: "someone@a-long-domain.example", Label: "Laptop", Role: store.RoleAgent}))
	agent.Execute(t, "return mock.rows({n: 3})")
	agent.Execute(t, "await mock.weather(); return mock.write({item: 'x'.repeat(300)})")
	b := f.open()
	b.choose("Tenant", "acme")
	b.see(".heading | What acme can use")
	b.do(chromedp.EmulateViewport(360, 740))
	b.click(card("mock") + " .fold")
	for _, name := range everyPage {
		b.visit(name)
		b.shoot(name)
		if width := value[int](b, "document.documentElement.scrollWidth"); width > 360 {
			t.Errorf("%s is %d px wide", name, width)
		}
		const nameless = `all("button, a, input, select, textarea").filter((e) => !(e.ariaLabel || e.labels?.length || e.textContent.trim())).map((e) => e.outerHTML)`
		if found := value[[]string](b, nameless); len(found) > 0 {
			t.Errorf("%s has controls with no name: %q", name, found)
		}
	}
	b.until(`all("[data-tenant=acme] .figure").filter((e) => /\d/.test(e.textContent) && e.getBoundingClientRect().right <= 360).length === 2`)
	b.until(`performance.getEntriesByType("resource").every((entry) => entry.name.startsWith(location.origin))`)

	for scheme, bright := range map[string]bool{"light": true, "dark": false} {
		b.theme(scheme)
		b.until(`getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)[0] > 128 === %s`, bright)
	}
}

func TestEveryPageNoticesThatItsTenantIsRemoved(t *testing.T) {
	t.Parallel()
	f := serve(t, twoTenants)
	b := f.open()
	b.choose("Tenant", "small")
	b.visit("Tenants")
	b.click("button | New key")
	f.reload(oneServer + "tenants: {acme: {tools: ['*']}}")
	b.see(".empty | There is no tenant “small”")
	b.miss("dialog", ".offline .notice")
	b.shoot("removed-tenant")
	for _, name := range everyPage {
		b.click("nav a | " + name)
		b.see("nav [aria-current] | "+name, ".empty | There is no tenant")
	}
	f.reload(twoTenants)
	b.see("[data-tenant=small]")
	b.miss("[data-tenant=acme]")
}

func TestAPageThatCannotKeepUpSaysSo(t *testing.T) {
	t.Parallel()
	b := serve(t, twoTenants).open()
	b.visit("Tenants")
	b.until(`(window.online = fetch, window.fetch = (url, options) => url.startsWith("api/tenants") ? Promise.reject(new TypeError()) : online(url, options))`)
	b.see(".offline | may be out of date")
	b.until(`window.fetch = online`)
	b.miss(".offline .notice")
}
