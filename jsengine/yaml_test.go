package jsengine

import "testing"

func TestYAMLParse(t *testing.T) {
	checkExpressions(t, []expression{
		{`YAML.parse("\ufeff%YAML 1.1\n---\r\nz: 1\r\na: [no, on, 2026-01-02, 1_000, 12:30, '1', ~] # note\r\n")`, `{"z":1,"a":["no","on","2026-01-02","1_000","12:30","1",null]}`},
		{`YAML.parse("%YAML 1.2\n---\n[010, 0o10, 0x1F, +1., -.5e1, -9223372036854775808, True, !!str 1, !!float '2', ., e1]")`,
			`[10,8,31,1,-5,-9223372036854775808,true,"1",2,".","e1"]`},
		{`YAML.parse("commit: 123e456")`, `{"commit":"123e456"}`},
		{`YAML.parse("[.inf, -.inf, 9007199254740993]").map((n) => typeof n + n)`, `["numberInfinity","number-Infinity","bigint9007199254740993"]`},
		{`YAML.parse("a: &a {x: 1, y: 2}\nb: &b {y: 3, z: 4}\nc: {x: 0, <<: [*a, *b], z: 5}\nd: *a").c`, `{"x":0,"y":2,"z":5}`},
		{`(({a, b}) => a !== b && b)(YAML.parse("a: &a [1]\nb: *a"))`, `[1]`},
		{`YAML.parse("3.10: a\n__proto__: {x: 1}\n'<<': b")`, `{"3.10":"a","__proto__":{"x":1},"<<":"b"}`},
		{`YAML.parse("a: !Ref Bucket\nb: !If [x, 1]")`, `{"a":{"!Ref":"Bucket"},"b":{"!If":["x",1]}}`},
		{`["", "# only", "---\na: 1\n---\n"].map(YAML.parse)`, `[null,null,{"a":1}]`},
		{`YAML.parseAll("a: 1\n---\nb: |\n  x\n")`, `[{"a":1},{"b":"x\n"}]`},
	})
	checkRefusals(t, []expression{
		{`YAML.parse("a: 1\n---\nb: 2")`, "YAML.parseAll"},
		{`YAML.parse("a: 1\nb: 2\na: 3")`, `line 3: the key "a" is on line 1 too`},
		{`YAML.parse("a:\n\t- 1")`, "line 2"},
		{`YAML.parse("a: {{ x }}")`, "must be in quotes"},
		{`YAML.parse("&a [*a]")`, "contains itself"},
		{`YAML.parse("&a {<<: *a}")`, "contain themselves"},
		{`YAML.parse("[".repeat(2000) + "]".repeat(2000))`, "more than 1000 levels"},
		{`YAML.parse("a: 1", {schema: "failsafe"})`, "takes no options"},
	})
}

func TestYAMLStringify(t *testing.T) {
	checkExpressions(t, []expression{
		{`YAML.stringify({b: [{x: 1, y: [[], {}]}, "no"], id: 2n ** 63n, run: "a\n  b\n", at: "12:30", n: 1e21, url: "http://a/#b", ref: {"!Ref": "B"}})`,
			`"b:\n  - x: 1\n    \"y\":\n      - []\n      - {}\n  - \"no\"\nid: 9223372036854775808\nrun: |\n  a\n    b\nat: \"12:30\"\n\"n\": 1.0e+21\nurl: http://a/#b\nref: !Ref B\n"`},
		{`YAML.dump({a: {b: true}}, {indent: 4, lineWidth: -1})`, `"a:\n    b: true\n"`},
	})
	checkRefusals(t, []expression{{`YAML.stringify({}, {sortKeys: true})`, `no option "sortKeys"`}})
}

func TestYAMLRoundTrip(t *testing.T) {
	got := eval(t, seeded(t)+`
		const text = () => Array.from({length: below(5)}, () =>
			pick(..."aae01 \n\n\t\r:-#'\"\\[{|>&*!%?.,é😀\0\x7f\x85\xa0\u2028\ufeff", "null", "---", "<<", "0x", "!a", "long".repeat(30))).join("");
		const value = (depth) => pick(text, text, () => pick(null, true, 1.5, -3, 1e-7, 2n ** 60n), ...depth ? [
			() => Array.from({length: below(4)}, () => value(depth - 1)),
			() => ({"!T": value(depth - 1)}),
			() => Object.fromEntries(Array.from({length: below(4)}, () => [text(), value(depth - 1)]))] : [])();
		for (let i = 0; i < 5000; i++) {
			const data = value(3), written = YAML.stringify(data, {indent: pick(2, 4)});
			try {
				if (JSON.stringify(YAML.parse(written)) !== JSON.stringify(data)) return written;
			} catch (error) {
				return written + error;
			}
		}
		return true`, nil)
	if got != "true" {
		t.Errorf("%s does not read back", got)
	}
}
