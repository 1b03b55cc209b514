package source_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"codemode/internal/testkit/expect"
	"codemode/jsengine"
	"codemode/runtime/source"
)

// backticks lets the cases write a backtick as ´.
func backticks(code string) string { return strings.ReplaceAll(code, "´", "`") }

// Each of these must call the tool exactly once and have the value 1.
var javaScriptForms = []string{
	`return tool.call(1)`,
	`return await tool.call(1) // done`,
	`await tool.call(1)`,
	"const r = await tool.call(0);\nr + 1",
	"const r = await tool.call(0)\nr + 1 /* end */\n\n",
	"const r = await tool.call([0])\nr\n  .map(n => n + 1)\n  .pop();;",
	"let n = await tool.call(0)\nn++\nn",
	"let n = await tool.call(0)\n++n",
	"const a = await tool.call(1), b = a ?\n a :\n 0\nb",
	"let n = 0\nfor (const i of [1]) n += await tool.call(i)\nn",
	"let n = 0\nfor await (const i of [tool.call(1)]) { n += i } n",
	"let n = 0; do n += await tool.call(1); while (!n) n",
	"let n; switch (1) { case 1: n = await tool.call(1) }\nn",
	"outer: for (;;) { break outer }\ntool.call(1)",
	"class A\nextends Object\n{ #n = 1; get n() { return this.#n } }\ntool.call(new A().n)",
	"const f = function ()\n{ return 1 }\ntool.call(f())",
	"const o = {return: 1, if: 2}; const n = o.return / o.if / 0.5\ntool.call(n)",
	"if (1) /[})'´/]/.test('')\ntool.call(1)",
	"const s = ´a${´}${{a: ';'}.a}´}\nexport default 5´\ntool.call(+(s.length === 20))",
	"const page = '´´´js\\nx\\n´´´'; tool.call(+(page.length === 11))",
	"try { await tool.call(1) } catch (e) { e.message } finally { 5 }",
	"try { await tool.call(); null.x } catch { 1 }",
	"if (await tool.call(false)) { 0 } else if (false) 0; else { const n = 1; n }",
	"const f = (x, y) => +(x === true && y === false), a = 1, b = 2; tool.call(f(a < b, a > (b)))",
	"const f = (x, y) => +(x === true && y === false), a = 1, b = 2; tool.call(f(a<b,a>(b)))",
	`"use strict"; tool.call(+(function () { return this === undefined })())`,
	`async () => { return tool.call(1) }`,
	"// count\nasync () => tool.call(1);",
	`() => tool.call(1)`,
	`(async () => tool.call(1))`,
	`async function () { return tool.call(1) }`,
	`return async () => tool.call(1)`,
	`async ({tool: t}) => t.call(1)`,
	`async tool => tool.call(1)`,
	`async (n = 1, {m = 0} = {}) => tool.call(n + m)`,
	"const one = 1\nasync () => tool.call(one)",
	`(async () => tool.call(1))();`,
	`async () => { return tool.call(1) }();`,
	`(async function () { return tool.call(1) }())`,
	`await (async function named() { return tool.call(1) })()`,
	"const one = () => { return 1 }\n(async () => tool.call(one()))()",
	`void (async () => tool.call(1))()`,
	`async function main() { return tool.call(1) }`,
	`async function main(URL = 1) { return tool.call(URL) }`,
	"const o = {\nreturn() {},\nconst: 1}\nclass A {\nfor(a) {}\nlet\nb }\nif (!o)\nreturn o\nl:\nfor (const a of [1]) continue l\ntool.call(1)",
	"async function main() { return tool.call(1) }\nmain();",
	"async function main() { return tool.call(1) }\nreturn await main()",
	"async function main() { return tool.call(1) }\nmain().catch(() => 0)",
	"async function main() { return tool.call(1) }\nmain",
	"async function main() { return tool.call(1) }\nconst r = await main();\nr",
	"async function main() { return tool.call(1) }\nawait main(); main.length + 1",
	"main();\nasync function main() { return tool.call(1) }",
	"const main = async () => tool.call(helper({main: 1}).main)\nfunction helper(x) { return x }",
	"async function main(n = 1) { return n < 1 ? main(1) : tool.call(n) }",
	"const main = await tool.call(1)\nmain",
	"const one = 1\nfunction helper() { return one }\nasync function run() { return tool.call(helper()) }",
	"await tool.call(1)\nfunction spare() { return tool.call(2) }",
	`export default async function () { return tool.call(1) }`,
	`export default async function run() { return tool.call(1) }`,
	`export default async () => tool.call(1);`,
	"export\ndefault await tool.call(1)",
	"async function run() { return tool.call(1) }\nexport default run",
	"async function run() { return tool.call(1) }\nrun();\nexport default run;",
	"const run = (f => f)(() => tool.call(1))\nrun()\nexport default run",
	"const r = await tool.call(1)\nexport default r",
	"export const one = 1\nexport async function main() { return tool.call(one) }",
	"const run = () => tool.call(1), other = 2\nexport { other, run as default }",
	"await tool.call(1)\nexport {}",
	`module.exports = async () => tool.call(1)`,
	"async function main() { return tool.call(1) }\nmodule.exports = { main };",
	"#!/usr/bin/env node\nreturn tool.call(1)",
	"\ufeffconst s = ´a\r\nb´\r\ntool.call(s.length - 2)\r\n",
	"const имя = 1\u00a0\u2028tool.call(имя)",
	"´´´js\nreturn tool.call(1)\n´´´",
	"\n ´´´JavaScript title=a.js\r\ntool.call(1)\r\n´´´´ \n",
	"´´´\ntool.call(+´1´)´´´",
	"´´´js tool.call(1)´´´",
	"´´´tool.call(1)´´´",
	"~~~js\n#!/bin/node\ntool.call(1)\n~~~",
	"´´´´js\n// ´´´\nasync () => tool.call(1)\n´´´´",
}

var typeScriptForms = []string{
	"interface Row { id: number }\nconst rows = await tool.call([{id: 1}]) as Row[];\nreturn rows.map((r: Row): number => r.id!)[0]",
	"´´´typescript\nconst n: number = await tool.call(1)\nn satisfies number\n´´´",
	"const n: number = await tool.call(2)\nn! / 2\ntype Unused = {a: 1}",
	`const names = new Map<string, number>([['a', 1]]); return tool.call(names.get('a'))`,
	`const T = 0; return tool.call(new Set<T>([7]).size)`,
	`return tool.call<number>(1)`,
	`return tool.call < number > (1)`,
	`return (await tool.call<{id: number}>({id: 1})).id`,
	`return tool.call<Record<string, Array<'a' | 'b'>>>(1)`,
	`return new Promise<void>(done => done()).then(() => tool.call(1))`,
	"return tool['call']<number>(1)",
	"async function (): Promise<{n: 1} | 1> { return tool.call(1) }",
	"declare namespace tool {\n function call(n: 1): 1\n}\nreturn tool.call(1)",
	"enum Kind { A, B }\ntool.call(Kind.B)",
	"async function main(): Promise<{n: 1} | number> { return tool.call(1) }",
	"const main = async (): Promise<number> => tool.call(1)\nmain()",
	"async <T,>(): Promise<T> => tool.call(1)",
	"import type { Row } from 'rows'\nexport interface A {}\nexport type B = 1\nexport default async function (): Promise<B> { return tool.call(1) }",
	"declare const tool: any\nclass A { constructor(private n: number) {} }\ntool.call(new A(1)['n'])",
}

func TestForms(t *testing.T) {
	for i, code := range append(javaScriptForms, typeScriptForms...) {
		got := run(t, backticks(code))
		if got.err != nil || got.value != "1" || got.calls != 1 {
			t.Errorf("%q: %+v", code, got)
		}
		if i < len(javaScriptForms) && got.compiles != 1 {
			t.Errorf("%q was compiled %d times", code, got.compiles)
		}
	}
}

func TestValues(t *testing.T) {
	for code, want := range map[string]string{
		"":                                "undefined",
		"// nothing":                      "undefined",
		"const a = 1":                     "undefined",
		"return\n5":                       "undefined",
		"'text'":                          `"text"`,
		"const a: 1 = 1;\n'text'":         `"text"`,
		"{a: 1, 'b': 2}":                  `{"a":1,"b":2}`,
		"const a = 1, b = 2\n{ a, b }":    `{"a":1,"b":2}`,
		"const a: 1 = 1\n{ a, b: 2 };":    `{"a":1,"b":2}`,
		"const a = 1;\n({a})":             `{"a":1}`,
		"export default {a: 1}":           `{"a":1}`,
		"interface A\n{ a: 1; b: 2 }":     "undefined",
		"{ label: { break label } 5; }":   "undefined", // not an object after all, so it runs as it stands
		"function a() {} function b() {}": "undefined",
		"const r = await tool.call(1)\nfunction spare() { return 2 }": "undefined",
	} {
		if got := run(t, code); got.err != nil || got.value != want {
			t.Errorf("%q: %+v, want %s", code, got, want)
		}
	}
}

func TestExceptionsNameTheLineAsSent(t *testing.T) {
	for code, want := range map[string]int{
		"tool.none.here":                                                1,
		"\r\n\r\nconst a = null\r\na.here\r\n":                          4,
		"\n´´´js\nconst a = null\nreturn a.here\n´´´":                   4,
		"export default async () => {\ntool.none.here\n}":               2,
		"return null.here":                                              1,
		"tool.call()\n\nnull.here":                                      3,
		"const a: any = null; a.here":                                   1,
		"interface A {\n a: 1\n}\n\nconst a: A = null;\nreturn a.here;": 6,
		"´´´ts\ntype A = 1\nconst a = [null]\n  .map(x => x as A)\n  .map(x => x.here)\n  .flat()\n´´´": 5,
		"const s: string = 'я\u2028';\nconst o = {\n  s, t: 'яяяяяяяя',\n}; [s].map(\n  x => o.u.here)": 5,
	} {
		if got := run(t, backticks(code)); got.line != want || !strings.Contains(got.lineText, "here") {
			t.Errorf("%q: %+v, want line %d", code, got, want)
		}
	}
}

func TestFailedDestructuringNamesItsOwnLine(t *testing.T) {
	for _, statement := range []string{"const {here} = tool.none", "let [here] = tool", "for (var [here] of [1]) {}", "return this.none.here"} {
		for _, before := range []string{"tool.call()\n", "tool.call() as any;\n"} {
			if got := run(t, before+statement+"\ntool.call()"); got.line != 2 {
				t.Errorf("%q: %+v", before+statement, got)
			}
		}
	}
}

func TestLongLineIsShownAroundTheFault(t *testing.T) {
	padding := strings.Repeat("'я';", 5000)
	if got := run(t, padding+"tool.none.here;"+padding); !strings.Contains(got.lineText, "here") || len(got.lineText) > 210 {
		t.Errorf("%+v", got)
	}
}

func TestSyntaxErrors(t *testing.T) {
	for _, c := range []struct {
		code string
		line int
		says string
	}{
		{"const a = 1;\nconst b = 2;\nconst broken = ;", 3, `";"`},
		{"´´´ts\nconst a: number = 1;\nconst broken = ;\n´´´", 3, `";"`},
		{"const a: number = 1;\n\nreturn /(/", 3, ""},
		{"const a = /ok/;\n\nreturn /(?P<name>a)/", 3, "regular expression"},
		{"const a = 1;\nconst a = 2", 2, "already been declared"},
		{"const s = 'open\nreturn s", 1, "Unterminated"},
		{"if (1) {\n  tool.call(\n1)", 1, `"{" is never closed`},
		{"tool.call(1)\n}\ntool.call(2)", 2, `unexpected "}"`},
		{"1;\nconst a =", 2, "ends in the middle"},
		{"1;\nimport fs from 'fs'", 2, "no modules"},
		{"import {\n a } from 'a';\nconst n: number = 1", 1, "no modules"},
		{`const a = 1;\nreturn a`, 1, "escaped twice"},
		{"Here it is:\n´´´js\nreturn 1\n´´´", 2, "fence"},
		{"´´´js\ntool.call(1)\n´´´\nand\n´´´js\ntool.call(2)\n´´´", 3, "fence"},
		{"´´´js\nreturn 1", 1, "fence"},
	} {
		got := run(t, backticks(c.code))
		syntax, ok := errors.AsType[*source.SyntaxError](got.err)
		if !ok || syntax.Line != c.line || !strings.Contains(syntax.Message, c.says) ||
			syntax.Text != strings.TrimSpace(strings.Split(backticks(c.code), "\n")[c.line-1]) {
			t.Errorf("%q: %#v, want line %d and %q", c.code, got.err, c.line, c.says)
		}
	}
}

func TestScriptCannotCloseItsWrapper(t *testing.T) {
	for _, code := range []string{
		"}); tool.call(1); (async function () {",
		"}}); tool.call(1); (async function () {{",
		"}}, tool.call(1), async function () {{",
		"} tool.call(1); {",
		"const a: 1 = 1 } tool.call(1); async function other() {",
		// The scan takes these divisions for a regular expression, and so sees no brackets.
		"x = {} / 1 }}); tool.call(1); (async function () {{ 1 / 1",
	} {
		if got := run(t, code); !errors.As(got.err, new(*source.SyntaxError)) {
			t.Errorf("%q: %+v", code, got)
		}
	}
}

func TestLargeScripts(t *testing.T) {
	file := `"` + strings.Repeat(`((( => {{ \"`, 80_000) + `"`
	for _, code := range []string{"const s = " + file + "\ns.length", "const s: string = " + file + "\ns.length"} {
		if got := run(t, code); got.value != "880000" {
			t.Errorf("%.20s: %v, %.50s", code, got.err, got.value)
		}
	}
	if got := run(t, strings.Repeat(" ", source.MaxSize+1)); !errors.Is(got.err, source.ErrTooLarge) || got.compiles > 0 {
		t.Errorf("%+v", got)
	}
}

func TestSourcesThatWouldHangOrKillEsbuild(t *testing.T) {
	doubling := "enum E { a0 = 'xxxxxxxx'"
	for i := range 40 {
		doubling += fmt.Sprintf(", a%d = a%d + a%[2]d", i+1, i)
	}
	var group sync.WaitGroup
	for name, code := range map[string]string{
		"brackets": strings.Repeat("(", 300_000),
		"nots":     strings.Repeat("!", 300_000) + "1",
		"arrows":   strings.Repeat("a=>", 5000) + "1",
		"enum":     doubling + "}",
	} {
		group.Go(func() {
			if got := run(t, "let typed: 1;\n"+code); !errors.Is(got.err, source.ErrTooLarge) {
				t.Errorf("%s: %.200v", name, got.err)
			}
		})
	}
	group.Wait()
	if got := run(t, "1 as number"); got.value != "1" {
		t.Errorf("afterwards: %+v", got)
	}
}

func compileNothing(string) error { return nil }

// slowTypeScript keeps a worker busy until it gives up.
var slowTypeScript = "f<T>();" + strings.Repeat("a=>", 5000) + "1"

func TestTimeInEsbuildIsCharged(t *testing.T) {
	vm, err := engine().Start(t.Context(), jsengine.Limits{CPU: time.Millisecond}, nil)
	expect.NoError(t, err)
	defer vm.Close()
	_, err = source.Prepare(t.Context(), slowTypeScript, source.Run{Compile: compileNothing, CPU: time.Millisecond, Charge: vm.Charge})
	if !errors.Is(err, jsengine.ErrCPULimit) {
		t.Errorf("%.200v", err)
	}
}

func TestOneShareCannotOccupyAllWorkers(t *testing.T) {
	// A worker is held until Charge returns.
	ctx, cancel := context.WithCancel(t.Context())
	holding := make(chan struct{}, 8)
	greedy := source.Run{Compile: compileNothing, Share: "greedy", CPU: time.Minute, Charge: func(time.Duration) error {
		holding <- struct{}{}
		<-ctx.Done()
		return ctx.Err()
	}}
	var group sync.WaitGroup
	for range cap(holding) {
		group.Go(func() {
			if _, err := source.Prepare(ctx, "f<T>()", greedy); !errors.Is(err, context.Canceled) {
				t.Errorf("a cancelled script: %v", err)
			}
		})
	}
	<-holding
	<-holding
	if got := run(t, "1 as number"); got.value != "1" || len(holding) > 0 {
		t.Errorf("%+v, and the other share held %d more workers", got, len(holding))
	}
	cancel()
	group.Wait()
}

// Whatever statements come first, and however they are parted, the last expression is the value.
func TestLastExpressionAfterAnyStatements(t *testing.T) {
	statements := []string{
		"n += 1", "n++", "if (n >= 0) n++", "if (n < 0) {} else\nn++", "for (const i of [1])\nn += i", "{ n++ }",
		"try { n++ } finally {}", "n += /[/;]/.test('/')", "n += ´;${´\n´}´.length\n/ 2", "n = n\n+ 1", "while (n++ < 0) {}",
		"n += (() => { return 1 })()", "n += function ()\n{ return 1 }()", "n += [1]\n[0]", "n += {a: 1}\n.a", "n += +!!\n'}'",
	}
	separators := []string{";", "\n", ";\n", " // ;)\n", " /* \n */ "}
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		code, count := "let n = 0;", r.IntN(6)
		for range count {
			code += statements[r.IntN(len(statements))] + separators[r.IntN(len(separators))]
		}
		if got := run(t, backticks(code+"n")); got.value != fmt.Sprint(count) || got.compiles != 1 {
			t.Fatalf("%q: %+v, want %d", code, got, count)
		}
	}
}

// FuzzPrepare holds that any text gives a script or a proper error, and that the last text compiled.
func FuzzPrepare(f *testing.F) {
	for _, code := range append(javaScriptForms, typeScriptForms...) {
		f.Add(backticks(code))
	}
	f.Fuzz(func(t *testing.T, code string) {
		vm := start(t, nil)
		defer vm.Close()
		var last error
		script, err := source.Prepare(t.Context(), code, source.Run{Compile: func(js string) error {
			last = compiler(vm, new(int))(js)
			return last
		}})
		switch {
		case err == nil && last != nil:
			t.Fatalf("accepted after %v", last)
		case err == nil:
			script.Locate(1, len(code))
		case !errors.As(err, new(*source.SyntaxError)) && !errors.Is(err, source.ErrTooLarge):
			t.Fatal(err)
		}
	})
}

func BenchmarkPrepare(b *testing.B) {
	for name, code := range map[string]string{
		"trivial":    "return 1",
		"ordinary":   "const rows = await db.rows({n: 100});\nrows.filter(r => r.state === 'open').map(r => r.id)",
		"typescript": "const rows = await db.rows<Row>({n: 100});\nreturn rows.map((r: Row) => r.id)",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := source.Prepare(b.Context(), code, source.Run{Compile: compileNothing}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func ExamplePrepare() {
	compile := func(js string) error {
		fmt.Println(strings.Contains(js, "return"))
		return nil
	}
	script, _ := source.Prepare(context.Background(), "```js\nconst one = 1\none + 1\n```", source.Run{Compile: compile})
	fmt.Println(script.Locate(3, 8))
	// Output:
	// true
	// 3 one + 1
}
