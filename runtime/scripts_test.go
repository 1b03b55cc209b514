package runtime_test

import (
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/runtime"
)

// scriptCase gives the value of a script or its error code, phrases of its answer, and its writes.
type scriptCase struct {
	name, code, value, err string
	says                   []string
	writes                 int
}

func runCases(t *testing.T, cases []scriptCase) {
	w := newWorld(t)
	p := w.start()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			before := len(w.mock.Called("write"))
			got := reply{p.run(c.code).Answer, t}
			if c.err != "" {
				got.fails(c.err)
			} else {
				got.is(c.value)
			}
			got.says(c.says...)
			if writes := len(w.mock.Called("write")) - before; writes != c.writes {
				t.Errorf("%d writes, want %d", writes, c.writes)
			}
			t.Logf("%.1000s", got.Text())
		})
	}
}

func TestForms(t *testing.T) {
	const body = "const r = await mock.echo({n: 1}); return r.n"
	runCases(t, []scriptCase{
		{name: "body", code: body, value: "1"},
		{name: "fence", code: "```js\n" + body + "\n```", value: "1"},
		{name: "typescript fence", code: "```typescript\nconst r: {n: number} = await mock.echo({n: 1});\nreturn r.n as number;\n```\n", value: "1"},
		{name: "fence in a string", code: "const page = '```js\\nx\\n```';\nreturn page;", value: "```js\nx\n```"},
		{name: "arrow", code: "async () => { " + body + " }", value: "1"},
		{name: "arrow with a semicolon", code: "// count\nasync () => { " + body + " };", value: "1"},
		{name: "self-calling arrow", code: "(async () => { " + body + " })();", value: "1"},
		{name: "export default", code: "export default async function () { " + body + " }", value: "1"},
		{name: "main not called", code: "async function main() { " + body + " }", value: "1"},
		{name: "main called", code: "async function main() { return mock.write({item: 'a'}) }\nmain();", value: `{"stored":"a"}`, writes: 1},
		{name: "last expression", code: "const r = await mock.echo({n: 1});\nr.n + 1", value: "2"},
		{name: "typescript", code: "interface Row { id: number }\nconst rows = await mock.rows({n: 3}) as Row[];\nreturn rows.map((r: Row): number => r.id!)", value: "[0,1,2]"},
		{name: "type arguments", code: "const m = new Map<string, number>([['a', 1]]);\nreturn m.get('a')", value: "1"},
		{name: "closing comment", code: "return 1 // done", value: "1"},
		{name: "no value", code: "const a = 1", value: "null", says: []string{"no value"}},
		{name: "empty string", code: "return ''", value: ""},
	})
}

func TestCalls(t *testing.T) {
	runCases(t, []scriptCase{
		{name: "no arguments", code: "return [await mock.echo(), await mock.echo(null)]", value: "[{},{}]"},
		{name: "undefined field", code: "return mock.echo({a: 1, b: undefined, c: null})", value: `{"a":1,"c":null}`},
		{name: "dashed name", code: "return mock.get_sum()", value: "get-sum"},
		{name: "names that clash", code: "return [await mock.get_user(), await mock['get-user']()]", value: `["get_user","get-user"]`},
		{name: "odd names by id", code: "return Promise.all(['2fa', 'delete', 'a.b', '查询', 'then', '__proto__', 'constructor'].map(n => codemode.call('mock/' + n)))",
			value: `["2fa","delete","a.b","查询","then","__proto__","constructor"]`},
		{name: "odd names as methods", code: "return Promise.all([mock._2fa(), mock.delete(), mock.查询(), mock.then(), mock.__proto__(), mock.constructor(), mock.issues_create()])",
			value: `["2fa","delete","查询","then","__proto__","constructor","issues/create"]`},
		{name: "id with a dot", code: "return [await codemode.call('mock.a.b'), await codemode.call.text('mock/echo', {n: 1})]", value: `["a.b","{\"n\":1}"]`},
		{name: "computed global", code: "return globalThis['mo' + 'ck'].echo()", value: "{}"},
		{name: "keys of a server", code: "return [Object.keys(mock).includes('get-sum'), 'echo' in mock, 'absent' in mock]", value: "[true,true,false]"},
		{name: "awaited server with a tool named then", code: "return (await mock).echo()", value: "{}"},
		{name: "destructured tool", code: "const {echo} = mock; return echo({n: 1})", value: `{"n":1}`},
		{name: "variable named like a server", code: "const mock = 5; return mock", value: "5"},
		{name: "recursive schema", code: "return mock.tree({root: {children: [{children: []}]}})", value: `{"root":{"children":[{"children":[]}]}}`},
		{name: "odd schema", code: "return mock.odd_schema({anything: [1], maybe: null, slug: 'a-b'})", value: `{"anything":[1],"maybe":null,"slug":"a-b"}`},
		{name: "structured result", code: "return (await mock.weather()).celsius", value: "21"},
		{name: "text stays text", code: "return Promise.all(['007', '42', '[note] hi'].map(text => mock.say({text})))", value: `["007","42","[note] hi"]`},
		{name: "parsing twice", code: "return JSON.parse(await mock.echo({n: 1})).n", value: "1"},
		{name: "exact text", code: `return mock.write({item: await mock.say.text({text: '{ "a": 1.0 }\n'})})`, value: `{"stored":"{ \"a\": 1.0 }\n"}`, writes: 1},
		{name: "several blocks", code: "return mock.blocks()", value: `[{"n":1},"two"]`},
		{name: "no block", code: "return mock.nothing()", value: "null"},
		{name: "raw result", code: "const r = await mock.fail.raw({message: 'no'}); return [r.isError, r.content[0].text]", value: `[true,"no"]`},
		{name: "caught error", code: "try { await mock.fail({message: 'quota spent'}) } catch (e) { return [e instanceof Error, e.message, e.tool] }", value: `[true,"quota spent","mock/fail"]`},
		{name: "error with no data", code: "return mock.fail({message: 'x'}).catch(e => Object.keys(e))", value: `["tool"]`},
		{name: "all settled", code: "return (await Promise.allSettled([mock.echo({}), mock.fail({message: 'x'})])).map(r => r.status)", value: `["fulfilled","rejected"]`},
		{name: "more calls than slots", code: "return (await Promise.all(Array.from({length: 300}, (_, i) => mock.echo({i})))).reduce((sum, r) => sum + r.i, 0)", value: "44850"},
		{name: "64-bit id", code: "const {id} = await mock.big_id(); return [(await mock.echo({id})).id, `${id}`, JSON.stringify({id})]",
			value: `[9007199254740993,"9007199254740993","{\"id\":9007199254740993}"]`},
		{name: "unicode", code: `const s = 'привет 😀 \u0000 \u2028 <&>'; return (await mock.echo({s})).s === s`, value: "true"},
		{name: "result nested too deeply", code: "return mock.say({text: '['.repeat(2000) + ']'.repeat(2000)})", err: runtime.CodeTooLarge, says: []string{".text"}},
	})
}

func TestGlobals(t *testing.T) {
	runCases(t, []scriptCase{
		{name: "logs", code: "console.log('rows', {n: 2}, NaN, 5n); console.error(new TypeError('bad')); console.log('%s is %d%%', 'a', 5)", value: "null",
			says: []string{`rows {"n":2} NaN 5`, "[error] TypeError: bad", "a is 5%"}},
		{name: "logging a cycle", code: "const a = {}; a.a = a; console.log(a); return 1", value: "1", says: []string{"cannot be shown"}},
		{name: "map, set and date", code: "return {m: new Map([['a', 1]]), s: new Set([1]), d: new Date(0)}", value: `{"m":{"a":1},"s":[1],"d":"1970-01-01T00:00:00.000Z"}`},
		{name: "order of timers", code: `const seen = []; setTimeout(() => seen.push('b'), 2000); clearTimeout(1); setTimeout(x => seen.push(x), 0, 'a');
			await new Promise(r => { const id = setInterval(() => { if (seen.push('i') > 3) r(clearInterval(id)) }, 1) }); return seen.join('')`, value: "aiii"},
		{name: "web globals", code: "return [new URL('../b?x=1', 'https://a.example/c/d').href, new URLSearchParams({q: 'a b'}).toString(), " +
			"new TextDecoder().decode(new TextEncoder().encode('я')), atob(btoa('a')), structuredClone([1]), crypto.randomUUID().length]",
			value: `["https://a.example/b?x=1","q=a+b","я","a",[1],36]`},
		{name: "tampering", code: "JSON.stringify = Object.keys = globalThis.Promise = null; Array.prototype.push = null; return mock.echo({n: 1})", value: `{"n":1}`},
		{name: "tampering with prototypes", code: `Object.prototype.get = Promise.prototype.then = Reflect = Number = 1; await new Promise(r => setTimeout(r));
			try { await mock.fail({message: 'no'}) } catch (e) { return e.message }`, value: "no"},
		{name: "nothing is left over", code: "return [typeof [].push, JSON.stringify(1), typeof tools]", value: `["function","1","undefined"]`},
	})
}

func TestErrorsSayHowToRepair(t *testing.T) {
	const thrown = runtime.CodeException
	runCases(t, []scriptCase{
		{name: "syntax", code: "const a = 1;\nconst b = 2;\nconst broken = ;", err: runtime.CodeSyntax, says: []string{"line 3: const broken"}},
		{name: "line of typescript", code: "const a: number = 1;\nconst user = (await mock.echo({})).user;\nreturn user.login;", err: thrown, says: []string{"line 3: return user.login"}},
		{name: "line of a caller", code: "function f(x) {\n  return x.y.z\n}\nf({})", err: thrown, says: []string{"at line 2", "called from line 4"}},
		{name: "line of an assignment", code: "const n = 0;\nn += 1;\nn++;\nreturn String(n)", err: thrown, says: []string{"at line 2: n += 1"}},
		{name: "missing argument", code: "return mock.write({itme: 'a'})", err: thrown, says: []string{"itme", "item: string", "line 1"}},
		{name: "positional argument", code: "return mock.write('a')", err: thrown, says: []string{"one object", "item: string"}},
		{name: "misspelt tool", code: "return mock.take_screnshot({})", err: thrown, says: []string{"take_screenshot"}},
		{name: "misspelt server", code: "return mokc.echo({})", err: thrown, says: []string{"the server mock?"}},
		{name: "tool without its server", code: "return mcp__mock__echo({})", err: thrown, says: []string{"mock.echo."}},
		{name: "tool named in steps", code: "return mock.issues.create({})", err: thrown, says: []string{"mock.issues_create."}},
		{name: "server called", code: "return mock({})", err: thrown, says: []string{"is a server"}},
		{name: "server hidden", code: "const mock = await mock.echo()", err: thrown, says: []string{"hides the server"}},
		{name: "object for text", code: "return mock.write({item: await mock.echo({a: 1})})", err: thrown, says: []string{".text"}},
		{name: "rounded id", code: "return mock.write({item: 'a', id: 9007199254740993})", err: thrown, says: []string{"BigInt"}},
		{name: "arithmetic on an id", code: "return (await mock.big_id()).id + 1", err: thrown, says: []string{"String(id)"}},
		{name: "tool on codemode", code: "return codemode.echo({})", err: thrown, says: []string{"only call, read"}},
		{name: "fetch", code: "return fetch('/')", err: thrown, says: []string{"no network"}},
		{name: "require", code: "return require('fs')", err: thrown, says: []string{"no modules"}},
		{name: "require of a package", code: "const {parse} = require('csv-parse/sync')", err: thrown, says: []string{"no modules", "CSV.parse(text)"}},
		{name: "import of a package", code: "import yaml from 'js-yaml'", err: runtime.CodeSyntax, says: []string{"YAML.parse(text)"}},
		{name: "later import of a package", code: "await import('node:zlib')", err: thrown, says: []string{"codemode.gunzip"}},
		{name: "global of a package", code: "return cheerio.load('')", err: thrown, says: []string{"DOMParser"}},
		{name: "import", code: "return import('fs')", err: thrown, says: []string{"no modules"}},
		{name: "cycle", code: "const a = {b: {}}; a.b.a = a; return a", err: thrown, says: []string{"b.a"}},
		{name: "thrown object", code: "throw {status: 409}", err: thrown, says: []string{`{"status":409}`}},
		{name: "thrown in a timer", code: "await new Promise(() => setTimeout(() => null.x))", err: thrown, says: []string{"TypeError"}},
		{name: "deep recursion", code: "function f() { return f() + 1 } return f()", err: thrown, says: []string{"RangeError"}},
		{name: "what was done", code: "await mock['wri' + 'te']({item: 'a'});\n\nawait mock.fail({message: 'quota ' + 'spent'});", err: thrown, writes: 1,
			says: []string{"mock.fail failed: quota spent", "line 3", `succeeded: mock.write({"item":"a"}) → {"stored":"a"}`}},
		{name: "calls in flight are awaited", code: "await Promise.all([mock.sleep({ms: 100}).then(() => mock.write({item: 'late'})), mock.fail({message: 'no'})])",
			err: thrown, says: []string{"succeeded: mock.sleep"}},
		{name: "many calls", code: "for (let i = 0; i < 30; i++) await mock.echo({i}); throw new Error('x')", err: thrown, says: []string{"24 more", `{"i":29}`}},
		{name: "too large", code: "//" + strings.Repeat("x", 1<<20), err: runtime.CodeTooLarge},
		{name: "never settles", code: "await new Promise(() => {})", err: runtime.CodeStalled},
		{name: "never settles for a reason", code: "await new Promise(r => mock.fail({message: 'the ' + 'cause'}).then(r))", err: runtime.CodeStalled, says: []string{"the cause"}},
	})
}

func TestForgottenAwaits(t *testing.T) {
	runCases(t, []scriptCase{
		{name: "forEach", code: "['a', 'b'].forEach(async item => { await mock.sleep({ms: 20}); await mock.write({item}) }); return 1", value: "1", writes: 2},
		{name: "timer", code: "setTimeout(() => mock.write({item: 'a'}), 30000); return 1", value: "1", says: []string{"1 timer"}},
		{name: "failure", code: "mock.fail({message: 'quota ' + 'spent'}); return 1", value: "1", says: []string{"unobserved", "quota spent"}},
		{name: "promises in the value", code: "return {all: [1, 2].map(n => mock.echo({n}))}", value: `{"all":[{"n":1},{"n":2}]}`},
		{name: "promises in a map", code: "return new Map([['a', mock.echo({})]])", value: `{"a":{}}`},
		{name: "field of a promise", code: "return {n: mock.echo({n: 1}).n}", value: "{}", says: []string{"1 call pending"}},
		{name: "promise used as its result", code: "return mock.rows({n: 1}).filter(Boolean)", err: runtime.CodeException, says: []string{"await missing"}},
	})
	inBubble(t, func(_ *testing.T, w *world) {
		w.start().run("mock.sleep({ms: 600000}); return 1").is("1").says("unknown outcome: mock.sleep")
	})
}

func TestImagesLeaveAsContent(t *testing.T) {
	got := newWorld(t).start().run("return {deep: [{shot: await mock.take_screenshot({})}], n: 1}")
	got.is(`{"deep":[{"shot":["Taken.","[image 1, attached]"]}],"n":1}`)
	if want := (runtime.Content{Type: "image", Data: testkit.PNG, MimeType: "image/png"}); len(got.Content) != 2 || got.Content[1] != want {
		t.Errorf("content is %+v", got.Content)
	}
}

func TestOnlyImagesThatModelsTakeLeaveAsImages(t *testing.T) {
	p := newWorld(t).start()
	for _, stated := range []string{"image/svg+xml", "image/png"} {
		if got := p.run("return {type: 'image', mimeType: '" + stated + "', data: btoa('<svg/>')}").says(stated); len(got.Content) != 1 {
			t.Errorf("content is %+v", got.Content)
		}
	}
	got := p.run("return {type: 'image', mimeType: 'image/jpg', data: '" + testkit.PNG + "'}")
	expect.Equal(t, got.Content[1].MimeType, "image/png")
}

func TestFirstScriptNeedNotWaitForDiscovery(t *testing.T) {
	for code, want := range map[string]string{"mock.then()": "then", "Object.keys(mock).includes('echo')": "true", "({mock})": `{"mock":"[server mock]"}`,
		"const s = mock; Object.keys(s).includes('echo')": "true", "[mock].every(s => 'echo' in s)": "true", "'echo' in globalThis['mo' + 'ck']": "true"} {
		newWorld(t).start().run(code).is(want)
	}
}

func TestServerNames(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"console", "chrome-devtools", "a-b", "a.b", "fetch"} {
		w.config.Servers = append(w.config.Servers, w.server(name))
	}
	p := w.start()
	p.run("console.log('x'); return Promise.all([codemode.call('console/echo'), console_.echo(), chrome_devtools.echo(), fetch.echo(), globalThis['a.b'].echo()])").
		is("[{},{},{},{},{}]").says("Logs:\nx")
	p.run("return a_b.echo()").fails(runtime.CodeException).says("several servers", "a-b", "a.b")
	w.called("echo", 5)
}
