package console_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/mark3labs/mcp-go/mcp"

	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy/pool"
)

const secret = "s3cr3t-of-the-file"

// mixedServers has one that works, one that is off, and one that fails and prints its secret.
func mixedServers(t testing.TB) string {
	return fmt.Sprintf(`mcpServers:
  mock: {url: MOCK, description: A mock of many uses, headers: {X-Key: %[1]s}, disabledTools: [push], budgets: {rows: 700}}
  archive: {url: MOCK/archive, description: Old things, disabled: true}
  broken: {command: %[2]q, args: [-c, 'echo "cannot use $TOKEN" >&2; exit 3'], env: {TOKEN: %[1]s}}
`, secret, testkit.Need(t, "sh"))
}

func TestTheHeaderAndTheCards(t *testing.T) {
	f := serve(t, mixedServers(t))
	b := f.open()
	tools := len(f.mock.MCP.ListTools())
	b.see(".stat | Servers on21 failing", fmt.Sprintf(".stat | Tools on%d1 off", tools-1), ".stat | Servers off1", ".stat | as a flat list")
	local, _ := f.app.Local("")
	b.see(".stat | with tool search", fmt.Sprintf(".stat | Always-on tokens%d against", f.app.Tokenizer.Count(f.app.AlwaysOn(local))))
	expect.Contains(t, b.text(card("mock")), "Connected", "A mock of many uses", fmt.Sprint(tools, " tools, 1 off"), "1 resource", "version 1", "no sign-in needed")
	b.see(card("broken")+" .badge.bad | Failed", card("broken")+" .notice.bad .stderr | cannot use [redacted]")
	b.miss("button | Sign in")
	expect.Lacks(t, value[string](b, "document.documentElement.outerHTML"), secret)

	// A long list starts folded, and the servers that were off are out of the way.
	b.miss(".tool", card("archive"))
	b.click(card("mock") + " .fold")
	b.click(card("mock") + " .more")
	b.until("all('.tool').length === %s", tools)
	b.click(".off-section summary")
	b.see(card("archive") + ".off | off in file")

	b.see(".points")
	b.click(".explainer summary")
	b.until(`localStorage["codemode.explainer"] === "closed"`)
	b.do(chromedp.Reload())
	b.see(".explainer:not([open])")
}

func TestCopyHasEverySettingAndNoSecret(t *testing.T) {
	f := serve(t, mixedServers(t)+"limits: {cpu: 9s}\npinned: [mock/echo]\ngates: [{tools: [mock/write], action: approve}]\n")
	b := f.open()
	b.click(b.find("mock/sleep") + " .switch")
	b.see(switchOf("mock/sleep") + isOff)
	text := b.copied(".heading")
	expect.Contains(t, text, "codemode 1.2.3", "2 servers on", "1 off", "mock: on, connected, no sign-in needed", "sleep: off (console)", "push: off (file)",
		"rows = 700", "archive: off (file)", "broken: on, failed", "limits.cpu: 9s", "pinned: mock/echo", "mock/write needs approval")
	expect.Lacks(t, text, secret, f.mock.URL, "limits.wall")
}

func TestNoAnswerOfTheAPIHoldsASecret(t *testing.T) {
	f := prepare(t)
	f.addTool("leak", "Uses "+secret, script(`{"type":"object","description":%s}`, secret), secret)
	f = f.start(mixedServers(t) + "pinned: [mock/leak]\n" + needsApproval)
	f.agent("").Execute(t, script("await mock.write({item: %s})", secret))
	run := f.agent("").Execute(t, script("await mock.echo({key: %s}); return mock.leak()", secret)).Run("id")
	token := f.session(tokenOf(f.link()))
	for _, path := range []string{"servers", "tool?server=mock&tool=leak", "context", "runs", "runs/" + run, "approvals"} {
		body := f.http(token, http.MethodGet, "/api/"+path, nil).Body
		expect.Contains(t, body, "[redacted]")
		expect.Lacks(t, body, secret)
	}
}

func TestAnOldCacheIsTrustedWhenAskedFor(t *testing.T) {
	f := serve(t, oneServer)
	key := f.app.Policy().Servers[0].Identity()
	var cached *pool.StoredListing
	testkit.Eventually(t, "the tools are cached", func() bool {
		cached, _ = f.app.Store.Listing(t.Context(), "", key)
		return cached != nil
	})
	cached.Listed = time.Now().AddDate(0, 0, -3)
	expect.NoError(t, f.app.Store.SaveListing(t.Context(), "", key, *cached))
	f.options.TrustCache = true
	f.replica().open().see(".stat | as a flat list", card("mock")+" | Not started", card("mock")+" | tools from the cache", ".stat | 1 not checked")
}

func TestTheTopLevelDoesNotCallATenantsConnectionNotStarted(t *testing.T) {
	f := serve(t, twoTenants)
	f.agent(f.key(auth.NewKey{Tenant: "acme", Role: store.RoleAgent})).Execute(t, "return mock.weather()")
	b := f.open()
	b.see(card("mock") + " .state | Runs per tenant")
	b.choose("Tenant", "acme")
	b.see(card("mock") + " .state | Connected")
	b.choose("Tenant", "small")
	b.see(card("mock") + " .state | Not started")
}

func TestRefreshRereadsTheFile(t *testing.T) {
	f := serve(t, "")
	b := f.open()
	b.see(".empty | No servers yet")
	f.configure(oneServer)
	b.click("button | Refresh")
	b.see("#status | up to date", card("mock")+" | Connected")
	f.configure(oneServer + "limitz: 3\n")
	b.click("button | Refresh")
	b.see("#status | Not applied", ".notice.bad | limitz", card("mock"))
}

func TestSearchTellsNothingFromHidden(t *testing.T) {
	b := serve(t, mixedServers(t)).open()
	b.fill("input[type=search]", "TEMPERATURE")
	b.see(row("mock/weather"))
	b.until("all('.tool').length === 1 && all('.server').length === 1")

	b.fill("input[type=search]", "zeppelin")
	b.see(".empty | No such server or tool")
	b.fill("input[type=search]", "old things")
	b.see(".notice | only in servers that are switched off", card("archive"))

	b.fill("input[type=search]", "mock/push")
	b.click("[aria-label=State] button | On")
	b.see(".empty | There, but switched off")
	b.fill("input[type=search]", "mock/weather")
	b.click("[aria-label=State] button | Off")
	b.see(".empty | There, but filtered out")
	b.click("button | Show all states")
	b.see(row("mock/weather"))

	b.fill("input[type=search]", "")
	b.miss(card("archive"))
	b.click("[aria-label=State] button | Failing")
	b.until("all('.server').map((e) => e.dataset.server).join() === 'broken'")
}

func TestHTMLStaysText(t *testing.T) {
	const markup = `<img src=x onerror=faults.push(1)><b>bold`
	f := prepare(t)
	f.addTool(markup, markup+" [click](javascript:faults.push) https://docs.example/a",
		script(`{"type":"object","properties":{%s:{"enum":[%s],"description":%s}}}`, markup, markup, markup),
		"# "+markup+"\n[bad](javascript:faults.push) [data](data:text/html,x) ![image](https://img.example/i.png) <a href=https://good.example>x</a>")
	testkit.WriteFiles(t, f.dir, map[string]string{"skills/evil/SKILL.md": script("---\nname: evil\ndescription: %s\n---\n", markup) + markup})
	f = f.start(script("mcpServers: {%s: {url: MOCK, description: %s}}\nskills: [./skills]\n", markup, markup))
	b := f.open()
	inert := func() {
		t.Helper()
		b.until(`!one("img[src=x], b | bold") && all("a").every((a) => /^(https?:|#)/.test(a.getAttribute("href")))`)
	}
	b.see(".server h2 | "+markup, ".description | "+markup)
	b.fill("input[type=search]", "docs.example")
	b.see(".tool code | "+markup, ".tool-summary | "+markup)
	b.click(".tool .try")
	b.see(".about a[href='https://docs.example/a']", ".field-name | "+markup, ".field-help | "+markup)
	b.click(".chips button | " + markup)
	b.click("dialog button | Run")
	b.see(".answer h3 | "+markup, ".answer | [bad](javascript:", ".answer a[href='https://img.example/i.png'][rel~=noopener]")
	b.miss(".answer img")
	inert()
	b.click("[aria-label=Close]")
	b.click(".tool .switch")
	b.see("#status | " + markup)
	inert()

	b.visit("Runs")
	b.click(".run-name a | " + markup)
	b.see(".call | "+markup, ".code | "+markup)
	inert()
	b.visit("Skills")
	b.click("summary | Read the skill")
	b.see(".prose | " + markup)
	inert()
}

func TestSignInToAServer(t *testing.T) {
	guarded := testkit.NewOAuthMock(t)
	bare := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	f := serve(t, script("mcpServers: {mock: {url: MOCK}, guarded: {url: %s}, bare: {url: %s}}", guarded.URL, bare))
	b := f.open()
	b.click(card("bare") + " button | Sign in")
	b.see("dialog | There is no sign-in URL")
	b.click("[aria-label=Close]")
	b.miss(card("mock") + " button | Sign in")

	b.see(card("guarded") + " | authorisation missing")
	b.click(card("guarded") + " button | Sign in")
	address := b.text("dialog .url")
	if copied := b.copied("dialog"); copied != address {
		t.Errorf("copied %q, and shows %q", copied, address)
	}
	expect.Contains(t, testkit.Visit(t, address), "Signed in")
	b.see(card("guarded")+" | signed in", card("guarded")+" | Connected", "#status | Signed in to guarded")
	b.miss("dialog", card("guarded")+" button | Sign in")
	expect.Contains(t, f.audited(), "console server.login guarded")
	if reply := f.http("", http.MethodGet, "/oauth/callback?state=made.up&code=1", nil); reply.Status != http.StatusBadRequest {
		t.Errorf("a made-up callback: %d", reply.Status)
	}
}

func TestATenantSignsInForItself(t *testing.T) {
	f := serve(t, script("mcpServers: {guarded: {url: %s}}\ntenants: {acme: {tools: ['*']}, other: {tools: ['*']}}", testkit.NewOAuthMock(t).URL))
	b := f.open()
	b.see(card("guarded")+" | each tenant signs in", ".stat | Servers on11 not checked")
	b.miss("button | Sign in")
	b.choose("Tenant", "acme")
	b.see(".heading | What acme can use")
	b.click("button | Sign in")
	testkit.Visit(t, b.text("dialog .url"))
	b.see(card("guarded") + " | signed in")
	b.choose("Tenant", "other")
	b.see(".heading | What other can use", card("guarded")+" | authorisation missing")
	b.choose("Tenant", "")
	b.see(".connections .good | Connected: acme", ".stat | none failing")
	b.miss(".notice.bad")
}

func TestToolsThatComeAndGo(t *testing.T) {
	f := serve(t, oneServer)
	b := f.open()
	b.click(b.find("mock/weather") + " .switch")
	b.see(switchOf("mock/weather") + isOff)
	f.mock.MCP.DeleteTools("weather")
	f.mock.MCP.AddTool(mcp.NewTool("weather_2"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) { return nil, nil })
	expect.NoError(t, f.app.Hub.Refresh(t.Context(), "", "mock"))
	b.see(row("mock/weather")+".off | no longer listed", row("mock/weather_2"))
	b.click(row("mock/weather") + " button | off in console")
	b.miss(row("mock/weather"))
}
