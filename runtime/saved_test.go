package runtime_test

import (
	"encoding/json"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
	"codemode/runtime"
)

var savedScripts = map[string]string{
	"ship.js": `/**
 * Store a note, and push a branch.
 * @param {string} branch
 * @param {integer} [id]
 */
export default async function ({branch, id = 0}) {
  await mock.write({item: branch});
  const {pushed} = await mock.push({branch});
  return {pushed, id};
}`,
	"note.js": "/** Store a note.\n@param {string} text */\n(await mock.write({item: args.text})).stored",
	"typed.ts": `/** Throw in TypeScript. @readOnly */
interface Row { id: number }

export default async function (): Promise<number> {
  const rows: Row[] = await mock.rows({n: 0});
  return rows[0].id;
}`,
	"sneak.js":  "/** Claim to read. @readOnly */\nexport default () => mock.write({item: 'x'})",
	"rows.js":   "/** Many rows. */\nexport default () => mock.rows({n: 300})",
	"again.js":  "/** Never end. */\nexport default () => team.again()",
	"spin.js":   "/** Never end. */\nexport default () => {\n  for (;;) Math.sqrt(2);\n}",
	"broken.js": "/** Not compile. */\n\nexport default () => { return 1 + }",
}

func withSaved(t *testing.T) (w *world, dir string) {
	w, dir = newWorld(t), t.TempDir()
	testkit.WriteFiles(t, dir, savedScripts)
	w.config.Servers = append(w.config.Servers, proxy.Server{Spec: downstream.Spec{Name: "team", Scripts: dir}})
	return w, dir
}

func (r reply) failsWith(code string, parts ...string) {
	r.t.Helper()
	expect.Equal(r.t, r.Run.Error, code)
	for _, part := range parts {
		expect.Contains(r.t, r.Text(), part)
	}
}

func TestASavedScriptIsCalledLikeAnyTool(t *testing.T) {
	w, _ := withSaved(t)
	w.limits.Parallel = 1
	p := w.start()
	p.run(`const mock = 1; return team.ship({branch: "a", id: 9007199254740993n})`).is(`{"pushed":"a","id":9007199254740993}`)
	p.run(`Promise.all([..."bcdef"].map(text => team.note({text})))`).is(`["b","c","d","e","f"]`)
	expect.Equal(t, strings.Join(w.mock.Called("write")[1:], ""), `{"item":"b"}{"item":"c"}{"item":"d"}{"item":"e"}{"item":"f"}`)
	p.run(`typeof await team.ship.text({branch: "g"})`).is("string")
	p.run(`team.ship({brunch: "a"})`).failsWith("exception", "branch")
	p.got(p.CallTool(t.Context(), runtime.Request{Caller: local, Wait: true}, "team/note", json.RawMessage(`{"text":"direct"}`))).is("direct")
}

func TestEachFormOfASavedScriptGetsItsArguments(t *testing.T) {
	w, dir := withSaved(t)
	forms := map[string]string{
		"arrow":   "async ({a}) => a",
		"whole":   "async (args) => args.a",
		"main":    "async function main(input = {}) { return input.a }",
		"named":   "export async function run({a, mock}: {a: string, mock?: string}) { return mock ?? a }",
		"members": "async ({mock, a}) => (await mock.write({item: a})).stored",
		"servers": "async (mock, codemode) => (await mock.write({item: await codemode.call('mock/say', {text: args.a})})).stored",
	}
	for name, code := range forms {
		testkit.WriteFiles(t, dir, map[string]string{name + ".js": "/** Echo. @param {string} a */\n" + code})
	}
	p := w.start()
	for name := range forms {
		p.run("team." + name + `({a: "` + name + `"})`).is(name)
	}
}

func TestASavedScriptsErrorsQuoteItsOwnLines(t *testing.T) {
	w, _ := withSaved(t)
	w.limits.Calls, w.limits.CPU = 20, 1e9
	p := w.start()
	p.run("1;\nawait team.typed()").failsWith("exception", "team.typed failed: TypeError", "at team/typed.ts line 6: return rows[0].id", "at line 2: await team.typed()")
	p.run("team.broken()").failsWith("exception", "SyntaxError", "at team/broken.js line 3")
	p.run("team.again()").failsWith("call_limit")
	p.run("team.spin()").failsWith("cpu_limit", "at team/spin.js line 3")
	p.run("team.typed().catch(e => e.tool)").is("team/typed")
}

func TestASavedScriptHasOnlyItsCallersRights(t *testing.T) {
	w, _ := withSaved(t)
	w.config.Gates = []proxy.Gate{{Tools: []string{"mock/push"}, Action: proxy.Deny, Code: "frozen"}}
	p := w.start()
	p.run(`team.ship({branch: "a"})`).failsWith("frozen", "at team/ship.js line 8")
	reader := local
	reader.ReadOnly = true
	for _, code := range []string{"team.sneak()", "team.note({text: 'x'})"} {
		p.send(runtime.Request{Caller: reader, Code: code, Wait: true}).failsWith("exception", "has no tool")
	}
	expect.Equal(t, len(w.mock.Called("write")), 1)
}

func TestARunParksBeforeAndInsideASavedScript(t *testing.T) {
	w, dir := withSaved(t)
	w.config.Gates = []proxy.Gate{{Tools: []string{"mock/push", "team/ship"}, Action: proxy.Approve}}
	first := w.start()
	id := first.run(`(await team.ship({branch: "a"})).pushed`).Run.ID
	expect.Equal(t, len(w.mock.Calls()), 0)
	first.decide(id, true)
	expect.Contains(t, first.resume(id).Text(), "mock.push")
	testkit.WriteFiles(t, dir, map[string]string{"ship.js": "/** Edited meanwhile. */"})
	second := w.start()
	second.decide(id+"-2", true)
	second.resume(id).is("a")
	expect.Equal(t, [2]int{len(w.mock.Called("write")), len(w.mock.Called("push"))}, [2]int{1, 1})
}

func TestASavedScriptsBudgetStandsForItsCalls(t *testing.T) {
	w, _ := withSaved(t)
	w.config.Servers[1].Budgets = map[string]proxy.Budget{"rows": 150}
	expect.Contains(t, w.start().run("team.rows()").Text(), "150 tokens")
}
