package console_test

import (
	"fmt"
	"testing"

	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestTheContextPageSaysWhatIsAlwaysOnAndWhy(t *testing.T) {
	t.Parallel()
	f := prepare(t)
	for i := range 150 {
		f.addTool(fmt.Sprint("filler_", i), "", bookingSchema, "")
	}
	f = f.start(twoTenants + "pinned: [mock/say]\nsearchModel: off\n")
	idle := f.key(auth.NewKey{Tenant: "acme", Label: "Idle", Role: store.RoleAgent})
	busy := f.key(auth.NewKey{Tenant: "acme", User: "someone", Role: store.RoleAgent})
	b := f.open()
	b.visit("Context")
	b.see(".ranking | searchModel is off")
	b.click(".choices button | acme")
	b.see("[data-part=mock_say] | Pinned", ".card | None yet")
	told := f.agent(idle).Request(t, "tools/list", nil).Get(`result.tools.#(name=="search").description`).String()
	b.click("[data-part=search] summary")
	b.until(`one("[data-part=search] pre")?.textContent === %s`, told)

	b.choose("Caller", "key:"+idOf(busy))
	f.agent(busy).Execute(t, "return mock.weather()")
	b.see("[data-signature='mock/weather'] | Used in 1 of")
	b.until(`all("[data-part] .figure").reduce((sum, e) => sum + parseInt(e.textContent), 0) === parseInt(one(".card-head | limit").lastChild.textContent.replace(",", ""))`)
	b.shoot("context-used")
	b.choose("Tenant", "small")
	b.see("[data-signature='mock/echo'] | The whole catalog fits")
}

func TestAMissingSearchModelIsNamed(t *testing.T) {
	t.Setenv("CODEMODE_SEARCH_MODEL", t.TempDir())
	b := serve(t, oneServer).open()
	b.visit("Playground")
	b.click(".ranking .badge.warn | words alone")
	b.see(".ranking | codemode model fetch")
}

var savedScripts = map[string]string{
	"scripts/count.js": "/** Count the rows. */\nreturn (await mock.rows({n: 3})).length",
	"scripts/stale.js": "/** Use a tool that is gone. */\nreturn await mock.vanished()",
}

func TestSavedScripts(t *testing.T) {
	t.Parallel()
	f := prepare(t)
	testkit.WriteFiles(t, f.dir, savedScripts)
	testkit.WriteFiles(t, f.dir, map[string]string{"mine/one.js": "/** Give one. */\nreturn 1"})
	f = f.start("mcpServers: {mock: {url: MOCK}, team: {scripts: scripts}}\n" +
		"tenants: {acme: {tools: [team/count, mock/*]}, small: {tools: [mock/echo]}, own: {tools: [mine/*], mcpServers: {mine: {scripts: mine}}}}\nlimits: {rate: 1}")
	expect.Equal(t, f.agent(f.agentKey("acme")).Execute(t, "team.count()").Text(), "3")
	b := f.open()
	b.visit("Scripts")
	b.click("[data-script=stale] summary | 1 problem")
	b.see("[data-script=stale] .notice | stale.js line 2", "[data-script=count] | Count the rows", "[data-script=stale] pre | mock.vanished")
	testkit.WriteFiles(t, f.dir, map[string]string{"scripts/new.js": "/** Not finished. */\nreturn ("})
	b.see("[data-script=new] | 1 problem")
	b.see("[data-folder='own/mine'] [data-script=one]")
	testkit.WriteFiles(t, f.dir, map[string]string{"mine/one.js": "return 'with no comment'"})
	b.see("[data-folder='own/mine'] .notice | one.js")
	b.miss("p | No script here yet")
	b.until(`all("[data-folder]").length === 2 && all(".badge | problem").length === 2`)
	b.shoot("scripts-open")
	b.choose("Tenant", "acme")
	b.miss("[data-script=stale]")
	b.see("[data-script=count]")
	b.choose("Tenant", "small")
	b.see(".empty | No folder of saved scripts")
}
