package runtime_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/runtime"
)

func TestAStoredValueReachesItsConversationInAnyProcess(t *testing.T) {
	onEachStore(t, func(_ *testing.T, w *world) {
		first, second := w.start(), w.start()
		const value = `{"id":9007199254740993,"text":"a\u0000é","empty":"","none":null}`
		first.run(`await codemode.store('a\0', {id: 9007199254740993n, text: 'a\0é', empty: '', none: null});
			await codemode.store(7, {later: mock.rows({n: 2})}); await codemode.store('json', '[1]')`).has(runtime.Done)
		second.run(`return codemode.load('a\0')`).is(value)
		second.run("return [(await codemode.load('7')).later.length, await codemode.load('json')]").is(`[2,"[1]"]`)
		second.run("return codemode.load('jsn')").fails(runtime.CodeException).says(`nothing is stored under "jsn"`, `"json"`, `"7"`, "line 1")

		const load = "return codemode.load('json')"
		for _, other := range []runtime.Request{
			{Code: load, Conversation: "other"}, {Code: load, Caller: stranger}, {Code: load, Caller: proxy.Caller{Tenant: "acme", ID: local.ID}},
		} {
			other.Wait = true
			first.send(other).fails(runtime.CodeException).says("nothing is stored", "No key has a value")
		}
	})
}

func TestStoresKeepTheirOrderAndRefuseSlips(t *testing.T) {
	p := newWorld(t).start()
	p.run("for (let i = 0; i < 20; i++) codemode.store('n', i); return codemode.load('n')").is("19")
	p.run("await codemode.store('n', 'kept'); null.x").fails(runtime.CodeException).says(`succeeded: codemode.store("n")`).omits("codemode.result")
	for code, want := range map[string]string{
		"codemode.store('n', {}.rows)":                     "undefined",
		"codemode.store([1], 'n')":                         "a key is a string",
		"codemode.store('x'.repeat(300), 'n')":             "the limit is 256",
		"const a = []; a.push(a); codemode.store('n', a)":  "TypeError",
		"codemode.store('n', mock.fail({message: 'no'}))":  "mock.fail failed",
		"codemode.result('run_0000000000000000', 0)":       "counting from 1",
		"codemode.result('run_0000000000000000', 'first')": "counting from 1",
		"rows.length":            "codemode.store(key, value)",
		"mocks.length":           "codemode.store(key, value)",
		"globalThis.rows.length": "codemode.store(key, value)",
		"load('n')":              "codemode.load(key)",
	} {
		p.run(code).fails(runtime.CodeException).says(want)
	}
	p.run("return codemode.load('n')").is("kept")
	p.search("return codemode.load('n')").says("use execute")
}

func TestADroppedValueSaysSo(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		w.limits.Kept = 10_000
		p := w.start()
		p.run("await codemode.store('old', 1); for (let i = 0; i < 10; i++) for (const key of 'ab') await codemode.store(key, 'x'.repeat(3000))")
		p.run("return codemode.load('old')").is("1") // Replaced values take no room.
		p.run("await codemode.store('c', 'x'.repeat(4000))").has(runtime.Done)
		p.run("return codemode.load('old')").fails(runtime.CodeException).says("was dropped", "limits.kept", `"c"`).omits(`"a"`)
		p.run("await codemode.store('c', 'x'.repeat(20000))").fails(runtime.CodeException).says("was not stored", "limits.kept", "line 1")
		p.run("return (await codemode.load('c')).length").is("4000")

		w.options.KeepResults = time.Nanosecond
		w.start().run("await codemode.store('brief', 1)").has(runtime.Done)
		expect.NoError(t, w.store.PruneRuns(t.Context(), time.Now()))
		p.run("return codemode.load('brief')").fails(runtime.CodeException).says("was dropped", "retention.results")
		expect.NoError(t, w.store.PruneRuns(t.Context(), time.Now().AddDate(0, 1, 0)))
		p.run("return codemode.load('brief')").says("nothing is stored")
	})
}

func resultOf(failed reply, number int) string {
	return fmt.Sprintf("await codemode.result(%q, %d)", failed.Run.ID, number)
}

func TestAFailedRunKeepsWhatItsCallsReturned(t *testing.T) {
	onEachStore(t, func(_ *testing.T, w *world) {
		w.limits.Calls = 5
		first, second := w.start(), w.start()
		const calls = "await mock.big_id(); await codemode.store('k', 1); await mock.rows({n: 800}); await mock.say.text({text: ''}); "
		for ending, code := range map[string]string{
			"await mock.fail({message: 'no'})": runtime.CodeException,
			"for (;;) await mock.echo()":       runtime.CodeCallLimit,
		} {
			failed := first.run(calls + ending).fails(code)
			failed.says(`#1 succeeded: mock.big_id({}) → {"id":9007199254740993}`, "#2 succeeded: mock.rows", "id: number", failed.Run.ID).omits("ropped")
			second.run(fmt.Sprintf("return [%s, (%s).length, %s]", resultOf(failed, 1), resultOf(failed, 2), resultOf(failed, 3))).
				is(`[{"id":9007199254740993},800,""]`)
			second.run(resultOf(failed, 5)).fails(runtime.CodeException).says("no result is kept for call #5")
			second.send(runtime.Request{Caller: stranger, Code: resultOf(failed, 1), Wait: true}).fails(runtime.CodeException)
		}
		w.called("rows", 2)
		second.run(resultOf(first.run(calls).has(runtime.Done), 1)).fails(runtime.CodeException)
	})
}

func TestAFailureNamesTheResultsThatItDropped(t *testing.T) {
	w := newWorld(t)
	w.limits.Kept = 100_000
	p, faulty := w.startFaulty()
	const script = "for (let i = 0; i < 4; i++) await mock.say({text: 'x'.repeat(40000)}); await mock.write({item: 'a'}); null.x"
	failed := p.run(script).says("#1-4 succeeded", "Dropped for lack of room: #3-4.")
	p.run("return [(" + resultOf(failed, 2) + ").length, " + resultOf(failed, 5) + "]").is(`[40000,{"stored":"a"}]`)

	faulty.down.Store(true)
	p.run(script).says(`→ {"stored":"a"}`, "#1-5 were dropped").omits(`codemode.result("`)
	p.run("await codemode.store('k', 1)").fails(runtime.CodeException).says("was not stored")
}

func TestSmallResultsStayWithinTheBudget(t *testing.T) {
	w := newWorld(t)
	w.limits.Output = 400
	failed := w.start().run("for (let i = 0; i < 9; i++) await mock.say({text: 'word '.repeat(70)}); await mock.write({item: 'a'}); null.x")
	failed.takesTokens(100, 400).says("#1-9 succeeded", "→ string", `→ {"stored":"a"}`, failed.Run.ID).omits(strings.Repeat("word ", 30))
}

func TestAParkedRunKeepsItsResultsAndItsConversation(t *testing.T) {
	w := newWorld(t)
	w.gatePush(false)
	first, second := w.start(), w.start()
	park := func() reply {
		const code = "await mock.big_id(); await mock.push({branch: 'main'}); await codemode.store('after', 1)"
		return first.send(runtime.Request{Code: code, Conversation: "mine", Wait: true}).has(runtime.AwaitingApproval)
	}
	denied, cancelled, approved := park(), park(), park()
	second.decide(denied.Run.ID, false)
	for _, failed := range []reply{second.resume(denied.Run.ID), second.got(second.Cancel(t.Context(), local, cancelled.Run.ID))} {
		failed.has(runtime.Failed).says("#1 succeeded", "9007199254740993", `codemode.result("`+failed.Run.ID)
		second.run("return " + resultOf(failed, 1)).is(`{"id":9007199254740993}`)
	}

	second.decide(approved.Run.ID, true)
	second.resume(approved.Run.ID).has(runtime.Done)
	second.run(resultOf(approved, 1)).fails(runtime.CodeException)
	second.send(runtime.Request{Code: "return codemode.load('after')", Conversation: "mine"}).is("1")
	second.run("return codemode.load('after')").fails(runtime.CodeException)
}

// BenchmarkReuse compares a stored value with the same rows from an MCP server on this machine.
func BenchmarkReuse(b *testing.B) {
	rowSize := len(testkit.Rows(50_000)) / 50_000
	for name, rows := range map[string]int{"1MB": 1e6 / rowSize, "10MB": 10e6 / rowSize} {
		w := newWorld(b)
		w.limits.CPU = time.Minute
		p := w.start()
		fetch, count := fmt.Sprintf("const rows = await mock.rows({n: %d}); ", rows), fmt.Sprint(rows)
		const load, store, end = "const rows = await codemode.load('rows'); ", "await codemode.store('rows', rows); ", "return rows.length"
		p.run(fetch + store + end).is(count)
		for _, way := range [][2]string{{"fetch", fetch}, {"load", load}, {"load_and_store", load + store}} {
			b.Run(name+"/"+way[0], func(b *testing.B) { p.repeat(b, way[1]+end, count) })
		}
	}
}
