package jsengine

import "testing"

func TestCSVReadsWhatSpreadsheetsSave(t *testing.T) {
	const want = `[{"id":"007","name":"Ng, A"},{"id":"8","name":"5\" é"}]`
	for _, text := range []string{
		"id,name\n007,\"Ng, A\"\n8,\"5\"\" é\"",
		"\ufeffid,name\r\n\r\n007,\"Ng, A\"\r\n,\r\n8,5\" é\r\n\r\n",
		"id;name\r007;Ng, A\r8;5\" é\r",
		"id\tname\n007\tNg, A\n \n8\t5\" é\n",
		"sep=|\nid|name\n007|Ng, A\n8|5\" é\n",
		"\n,,,\n\"id\",\"name\",,\n007,\"Ng, A\",,\n8,5\" é,,\n",
		"id, name\n007, \"Ng, A\"\n8, 5\" é\n",
	} {
		if got := eval(t, "return CSV.parse(input)", text); got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestCSVParse(t *testing.T) {
	checkExpressions(t, []expression{
		{`CSV.parse(Buffer.from("\ufeffa\té\r\n1\t2", "utf16le"))`, `[{"a":"1","é":"2"}]`},
		{`CSV.parse("a\nx\nx\0\nx\\n\n".repeat(1e4)).slice(-3).map((row) => row.a)`, `["x","x\u0000","x\\n"]`},
		{`["", "a,b", "a\n1\n\"\"\n"].map(CSV.parse)`, `[[],[],[{"a":"1"},{"a":""}]]`},
		{`CSV.parse('a,b\r\n"1\r\n2",')`, `[{"a":"1\n2","b":""}]`},
		{`CSV.parse(",__proto__,2\n0,x,y\n1,z,w")`, `[{"2":"y","":"0","__proto__":"x"},{"2":"w","":"1","__proto__":"z"}]`},
		{`CSV.parse("a,b\n1\n", {header: false})`, `[["a","b"],["1"]]`},
		{`CSV.parse("Report\n 1 ; 2\n", {columns: ["x", "y"], skipLines: 1, trim: true})`, `[{"x":"1","y":"2"}]`},
		{`CSV.parse(new TextEncoder().encode("a\né"), {columns: true, skip_empty_lines: true})`, `[{"a":"é"}]`},
		{`(() => { const rows = CSV.parse("a,b\n1,2\n3,4"); rows[0].c = 5; delete rows[0].a; return rows })()`, `[{"b":"2","c":5},{"a":"3","b":"4"}]`},
	})
	checkRefusals(t, []expression{
		{`CSV.parse('a,b\n"1\n1",2\n1,2,3')`, "line 4 has 3 fields, but the header has 2"},
		{`CSV.parse("a,b\n1")`, "line 2 has 1 fields"},
		{`CSV.parse('a,b\n1,"2\n3,4')`, "on line 2 is never closed"},
		{`CSV.parse('a,b\n1,"2"x')`, `on line 2, "x" follows the closing quote`},
		{`CSV.parse("a,a\n1,2")`, `two columns named "a"`},
		{`CSV.parse("name;price, EUR\nx;2,50")`, `divide evenly at both ',' and ';'`},
		{`CSV.parse("Report\na;b\n1;2")`, "{skipLines: 1}"},
		{`CSV.parse("a", {dynamicTyping: true})`, `no option "dynamicTyping"`},
		{`CSV.parse("a", {delimiter: "ab"})`, "must be one ASCII character"},
		{`CSV.parse(Promise.resolve("a"))`, "use await"},
		{`CSV.parse({content: "a"})`, `takes a string, not {"content":"a"}`},
	})
}

func TestCSVStringify(t *testing.T) {
	checkExpressions(t, []expression{
		{`CSV.stringify([{a: 1, b: null}, {c: {x: [1]}, a: 2n ** 64n, d: new Date(0)}])`,
			`"a,b,c,d\n1,,,\n18446744073709551616,,\"{\"\"x\"\":[1]}\",1970-01-01T00:00:00.000Z\n"`},
		{`CSV.stringify([{a: 1, b: 2}], {columns: ["b", "z"], delimiter: ";", newline: "\r\n"})`, `"b;z\r\n2;\r\n"`},
		{`[CSV.stringify([]), CSV.stringify([["a", true], [""]])]`, `["","a,true\n\"\"\n"]`},
		{`CSV.stringify([["=A1", "+SUM(1)", "-2+3", "@x", " =1", "-A1"]])`, `"'=A1,'+SUM(1),'-2+3,'@x,\"' =1\",'-A1\n"`},
		{`CSV.stringify([[-5, "-1.5e-7", "+1 (555) 010-9999", "-3%", "-€5", "-"]])`, `"-5,-1.5e-7,+1 (555) 010-9999,-3%,-€5,-\n"`},
		{`CSV.stringify([{"=h": "=1"}], {escapeFormulae: false})`, `"=h\n=1\n"`},
	})
	checkRefusals(t, []expression{
		{`CSV.stringify({a: 1})`, "takes an array"},
		{`CSV.stringify()`, "takes an array"},
		{`CSV.stringify([{a: 1}, 2])`, "row 1 is"},
	})
}

func TestCSVRoundTrip(t *testing.T) {
	got := eval(t, seeded(t)+`
		const text = () => Array.from({length: below(5)}, () => pick(..."ab1 ,;\t|\"\né😀")).join("");
		for (let i = 0; i < 2000; i++) {
			const names = ["id", "name", "note"].slice(below(3));
			const rows = Array.from({length: 1 + below(4)}, () => Object.fromEntries(names.map((name, j) => [name, text() + (j ? "" : "x")])));
			const written = CSV.stringify(rows, {delimiter: pick(",", ";", "\t")});
			if (JSON.stringify(CSV.parse(written)) !== JSON.stringify(rows)) return written;
		}
		return true`, nil)
	if got != "true" {
		t.Errorf("%s does not read back", got)
	}
}
