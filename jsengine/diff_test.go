package jsengine

import "testing"

func TestDiff(t *testing.T) {
	checkExpressions(t, []expression{
		{`engine.diff("a\n", "a\n")`, `""`},
		{`engine.diff("", "a", {from: "/dev/null", to: "b/new"})`, `"--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+a\n\\ No newline at end of file\n"`},
		{`engine.diff("1\n2\n3\n4\n5\n6\n", "0\n1\n2\n3\n4\n6\n", {context: 1})`, `"--- a\n+++ b\n@@ -1 +1,2 @@\n+0\n 1\n@@ -4,3 +5,2 @@\n 4\n-5\n 6\n"`},
		// Thousands of scattered edits, among lines that all repeat, still give only those edits.
		{`((lines) => engine.diff(lines.join("\n"), lines.map((l, i) => (i % 10 == 5 ? "x" : l)).join("\n")).match(/^[-+]\w/gm).length)(
			Array.from({length: 20000}, (_, i) => i % 97))`, `4000`},
	})
	checkRefusals(t, []expression{{`engine.diff({a: 1}, "")`, "takes a string"}})
}

func TestADiffTurnsOneTextIntoTheOther(t *testing.T) {
	got := eval(t, seeded(t)+`
		const apply = (text, diff) => {
			const lines = text.match(/.*\n/g) ?? [], out = [];
			let at = 0;
			for (const line of diff.match(/.*\n/g)?.slice(2) ?? []) {
				const [, start, count] = /^@@ -(\d+),?(\d*)/.exec(line) ?? [];
				if (start) while (at < start - (count !== "0")) out.push(lines[at++]);
				else if (line[0] !== "+" && lines[at++] !== line.slice(1)) return "wrong context";
				if (" +".includes(line[0])) out.push(line.slice(1));
			}
			return [...out, ...lines.slice(at)].join("");
		};
		for (let i = 0; i < 1000; i++) {
			const kinds = pick(2, 5, 50), size = i % 100 ? 30 : 1500, text = () => Array.from({length: below(size)}, () => below(kinds) + "\n").join("");
			const a = text(), b = text();
			if (apply(a, engine.diff(a, b, {context: below(4)})) !== b) return [a, b];
		}
		return true`, nil)
	if got != "true" {
		t.Errorf("the diff of %.500s does not apply", got)
	}
}
