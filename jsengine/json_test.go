package jsengine

import (
	"strings"
	"testing"
)

func TestResultsComeOutAsAPersonWouldExpect(t *testing.T) {
	checkExpressions(t, []expression{
		{`undefined`, ``},
		{`[undefined, () => 1, Symbol(), NaN, -0, 1e21, 1e-7, 0.1, , 2 ** 53]`, `[null,null,null,null,0,1e+21,1e-7,0.1,null,9007199254740992]`},
		{`({b: 1, 2: 0, a: undefined, 1: 0, 4294967294: 0, 4294967295: 0, [Symbol()]: 1})`, `{"1":0,"2":0,"4294967294":0,"b":1,"4294967295":0}`},
		{`[1n, -(2n ** 31n), 2n ** 31n, 2n ** 64n, -(2n ** 63n) - 1n]`, `[1,-2147483648,2147483648,18446744073709551616,-9223372036854775809]`},
		{`({m: new Map([["a", new Set([1n])], ["__proto__", 2]]), d: new Date(0), bad: new Date(NaN)})`,
			`{"m":{"a":[1],"__proto__":2},"d":"1970-01-01T00:00:00.000Z","bad":null}`},
		{`[new Map([[{}, 1]]), new Map([[1, "a"], ["1", "b"]])]`, `[[[{},1]],[[1,"a"],["1","b"]]]`},
		{`Object.assign(new TypeError("no", {cause: new Error("why")}), {code: 7})`,
			`{"name":"TypeError","message":"no","cause":{"name":"Error","message":"why"},"code":7}`},
		{`[/a/g, new Uint8Array([1, 2]), new Map([[1, 2]]).keys(), [Promise.resolve()], new URLSearchParams("a=1"), new URL("http://a")]`,
			`["/a/g",[1,2],[1],["[Promise: use await]"],"a=1","http://a/"]`},
		{`[new (class { a = 1; get b() { return 2 } }), {get c() { return 3 }}, new Proxy([4], {}), Object("s"), {toJSON: (key) => key}]`,
			`[{"a":1},{"c":3},[4],"s","4"]`},
		{`["\ud800", "é\n\u0000", "😀".repeat(2), "x".repeat(9000).slice(1, 9000).length]`, `["\ud800","é\n\u0000","😀😀",8999]`},
		{`(() => { const a = {list: [{}]}; a.list[0]["the owner"] = a.list; return a })()`,
			`TypeError: Converting circular structure to JSON: list[0]["the owner"] refers back to list; leave that property out to break the cycle`},
		{`(() => { const shared = {}; return [shared, shared] })()`, `[{},{}]`},
		{`(() => { let a = []; for (let i = 0; i < 1e5; i++) a = [a]; return a })()`,
			`RangeError: the value is nested more than 1000 levels deep, at [0][0][0][0][0][0]…[0][0][0][0][0][0]; flatten it`},
		{`({get a() { throw new RangeError("mine") }})`, `RangeError: mine`},
		{`(() => { const a = [{toJSON() { a.length = 0; return 1 }}, {b: 2}]; return a })()`, `[1,null]`},
		{`(() => { const a = [{toJSON() { delete a[1]; Object.freeze(a); return 0 }}, 1, {b: 2}]; return a })()`, `[0,null,{"b":2}]`},
	})
}

func TestJSONKeepsLargeIntegers(t *testing.T) {
	checkExpressions(t, []expression{
		{`JSON.parse("[9007199254740991, 9007199254740992, -9007199254740993, 1e20, 9007199254740993.0]").map((n) => typeof n)`,
			`["number","bigint","bigint","number","number"]`},
		{`JSON.parse("[18446744073709551615, -9223372036854775808]").map((n, i) => n === [2n ** 64n - 1n, -(2n ** 63n)][i])`, `[true,true]`},
		{`JSON.parse("[9007199254740993]", (key, value) => value)`, `[9007199254740993]`},
		{`JSON.parse('{"a": 1, "a": 9007199254740993}', (key, value) => value)`, `{"a":9007199254740993}`},
		{`JSON.parse("[1.0, 9007199254740993]", (key, value, {source}) => key === "0" ? source : value)`, `["1.0",9007199254740993]`},
		{`[JSON.stringify({id: 2n ** 60n}), JSON.stringify([1n], (key, value) => value), JSON.stringify({a: 1n, b: 2}, ["a"])]`,
			`["{\"id\":1152921504606846976}","[1]","{\"a\":1}"]`},
		{`(BigInt.prototype.toJSON = function () { return String(this) }, JSON.stringify([1n]))`, `"[\"1\"]"`},
	})
}

func TestJSONGlobalFollowsTheStandard(t *testing.T) {
	checkExpressions(t, []expression{
		{`JSON.stringify({a: [1, {}], b: [], c: undefined}, null, 2)`, `"{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": []\n}"`},
		{`[JSON.stringify(new Map([[1, 2]])), JSON.stringify(undefined), JSON.stringify([JSON.rawJSON("1.0")]), JSON.stringify([1], null, "\t")]`,
			`["{}",null,"[1.0]","[\n\t1\n]"]`},
		{`(() => { const mine = {}; try { JSON.stringify({toJSON() { throw mine }}) } catch (e) { return e === mine } })()`, `true`},
		{`(() => { const a = {n: 1}, b = [a]; return [JSON.parse(a) === a, JSON.parse(b) === b, JSON.parse(null), JSON.parse(5)] })()`, `[true,true,null,5]`},
		{`JSON.parse({n: 1}, (key, value) => key ? value + 1 : value)`, `{"n":2}`},
		{`JSON.parse('{"a": [1, 2], "b": 0, "__proto__": 3}', function (key, value) { return value === 0 ? undefined : [key, value, key in this] })`,
			`["",{"a":["a",[["0",1,true],["1",2,true]],true],"__proto__":["__proto__",3,true]},true]`},
		{`JSON.parse('"\ud800é"') === "\ud800é"`, `true`},
		{`JSON.parse("<html>é")`, `SyntaxError: Unexpected token '<' in JSON at position 0, near "<html>é"`},
		{`JSON.parse("[1,")`, `SyntaxError: Unexpected end of JSON input`},
		{`JSON.parse("[".repeat(1e6))`, `RangeError: the JSON is nested more than 1000 levels deep`},
		{`JSON.parse("1".repeat(1e6))`, `RangeError: a number in the JSON has more than 10000 digits`},
	})
}

func TestExactJSONRefusesWhatMayBeWrong(t *testing.T) {
	for js, want := range map[string]string{
		`{filter: {ids: [1, 9007199254740993]}}`: "TypeError: filter.ids[1] is the Number 9007199254740992, which is beyond 2^53",
		`{id: -(2 ** 64)}`:                       "TypeError: id is the Number -18446744073709552000",
		`{body: {price: undefined * 2}}`:         "TypeError: body.price is NaN or Infinity",
		`{limits: [-1 / 0]}`:                     "TypeError: limits[0] is NaN or Infinity",
		`{user: Promise.resolve()}`:              "TypeError: user is a Promise; await it first",
		`[2 ** 53 - 1, 1e20, 2n ** 60n]`:         `"[9007199254740991,100000000000000000000,1152921504606846976]"`,
	} {
		s := open(t.Context(), t, shared, patient)
		s.extra = func(_ int, args []Value) (any, error) {
			text, err := args[0].ExactJSON()
			return Text(text), err
		}
		got, err := s.run("return host(2, "+js+")", nil)
		if s.Close(); err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got %s\nwant %s", js, got, want)
		}
	}
}

func TestTextCrossesUnchanged(t *testing.T) {
	for _, unit := range []string{"a", "é", "a\"\n", "я", "😀", "a😀", "导"} {
		for _, count := range []int{0, 1, 7, 100, 50_001} {
			text := strings.Repeat(unit, count)
			s := open(t.Context(), t, shared, patient)
			if v, err := s.Call("identity", text); err != nil || v.String() != text {
				t.Errorf("%d times %q changed on the way: %v", count, unit, err)
			}
			s.Close()
			// The halves make a rope, and may split a surrogate pair.
			same := `const half = input.length >> 1, rope = input.slice(0, half) + input.slice(half);
				return JSON.parse(JSON.stringify(rope)) === input`
			if eval(t, same, Text(text)) != "true" {
				t.Errorf("%d times %q changed in JSON", count, unit)
			}
		}
	}
	if got := eval(t, "return input", Text("a\xffb\xc3")); got != "\"a\ufffdb\ufffd\"" {
		t.Errorf("invalid UTF-8 became %s", got)
	}
}

func TestJSONOrTextFallsBack(t *testing.T) {
	for text, want := range map[string]string{`{"a":[1]}`: `{"a":[1]}`, `[note] hi`: `"[note] hi"`, `[{"a":"b"}] x`: `"[{\"a\":\"b\"}] x"`} {
		if got := eval(t, "return input", JSONOrText(text)); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestThirtyMegabytesFitTheDefaultLimit(t *testing.T) {
	input := records(240_000)
	if got := eval(t, "return input", input); got != string(input) {
		t.Errorf("%d bytes came back as %d others", len(input), len(got))
	}
}

func TestLargeNumbersComeBackAsWhatTheyWere(t *testing.T) {
	checkExpressions(t, []expression{
		{`[1e20, -1.5e19, 2 ** 53, 1.7e18, 1e21].map((x) => JSON.parse(JSON.stringify({x})).x === x)`, `[true,true,true,true,true]`},
		{`[10n ** 20n, 2n ** 53n, 2n ** 64n - 1n].map((x) => JSON.parse(JSON.stringify([x]))[0] === x)`, `[true,true,true]`},
		{`[1e20, 10n ** 20n, 1e20].map((x) => typeof JSON.parse(JSON.stringify(x)))`, `["number","bigint","number"]`},
		{`typeof JSON.parse(JSON.stringify(1e20, (key, value) => value), (key, value, context) => value)`, `"number"`},
		{`(JSON.stringify(2 ** 53), typeof JSON.parse("9007199254740993"))`, `"bigint"`},
	})
}
