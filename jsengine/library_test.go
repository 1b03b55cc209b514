package jsengine

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

// checkRefusals wants each expression to throw an error that says the text.
func checkRefusals(t *testing.T, cases []expression) {
	t.Helper()
	for _, c := range cases {
		if got, err := evalWith(t, patient, "return "+c.js, nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\n got %s %v\nwant an error with %s", c.js, got, err, c.want)
		}
	}
}

// seeded returns JavaScript that declares random, below, pick and maybe.
func seeded(t *testing.T) string {
	t.Helper()
	source, err := os.ReadFile("testdata/cases.js")
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

func TestBombsMeetTheMemoryLimit(t *testing.T) {
	zeros := base64.StdEncoding.EncodeToString(gzipped(t, make([]byte, 4<<20)))
	for name, body := range map[string]string{
		"aliases": `YAML.parse("a0: &a0 [x]\n" + Array.from({length: 30}, (_, i) => "a" + (i + 1) + ": &a" + (i + 1) + " [" + Array(9).fill("*a" + i) + "]").join("\n"))`,
		"merges":  `YAML.parse("a: &a {" + Array.from({length: 5000}, (_, i) => "key" + i) + "}\nb:\n" + "- <<: *a\n".repeat(5000))`,
		"nodes":   `YAML.parse("[" + "a,".repeat(1e6) + "]")`,
		"entities": `parse("<!DOCTYPE a [<!ENTITY e0 'x'>" + Array.from({length: 30}, (_, i) => "<!ENTITY e" + (i + 1) + " '" + ("&e" + i + ";").repeat(9) + "'>").join("") +
			"]><a>&e30;</a>", "text/xml")`,
		"one large entity": `parse("<!DOCTYPE a [<!ENTITY e '" + "x".repeat(1e5) + "'>]><a>" + "&e;".repeat(1e5) + "</a>", "text/xml")`,
		"formatting":       `parse("<p>" + Array.from({length: 400}, (_, i) => "<b id=" + i + ">").join("") + "<p>x".repeat(1e5), "text/html")`,
		"gzip":             `engine.gunzip(Buffer.concat(Array(250).fill(Buffer.from(input, "base64"))))`,
		"fields":           `CSV.parse("a\n" + ",".repeat(4e6) + "x")`,
		"sparse rows":      `CSV.stringify(Array.from({length: 2e4}, (_, i) => ({["key" + i]: 1})))`,
		"indentation":      `let deep = Array(1e5).fill(1); for (let i = 0; i < 900; i++) deep = {a: deep}; YAML.stringify(deep)`,
	} {
		t.Run(name, func(t *testing.T) {
			const limit = 16 << 20
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := evalWith(t, Limits{CPU: bootCPU, Memory: limit}, "const parse = new DOMParser().parseFromString; try {"+body+"} catch {}", zeros)
			runtime.ReadMemStats(&after)
			if !errors.Is(err, ErrMemoryLimit) {
				t.Errorf("got %v", err)
			}
			if taken := after.TotalAlloc - before.TotalAlloc; taken > 32*limit {
				t.Errorf("Go allocated %d MiB in all", taken>>20)
			}
		})
	}
}

func TestTheLibrarySurvivesASnapshot(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	limits := Limits{CPU: bootCPU, TimeZone: zone}
	parked := open(t.Context(), t, shared, limits)
	defer parked.Close()
	if _, err := parked.run(`const item = new DOMParser().parseFromString("<ul><li>a<li>b", "text/html").querySelector("li");
		const money = new Intl.NumberFormat("de"), hash = crypto.createHash("md5").update("a"), day = new Date(2026, 6, 1);
		await pause();
		return [item.parentNode.querySelector("li + li").textContent, money.format(1234), hash.update("bc").digest("hex").slice(0, 4), day.getHours()]`, nil); err != nil {
		t.Fatal(err)
	}
	snapshot, err := parked.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	resumed := &session{}
	if resumed.VM, err = shared.Restore(t.Context(), snapshot, limits, resumed.host); err != nil {
		t.Fatal(err)
	}
	defer resumed.Close()
	if _, err := resumed.Call("resume"); err != nil || resumed.value != `["b","1.234","9001",0]` {
		t.Errorf("got %s, %v, %v", resumed.value, err, resumed.failure)
	}
}

func TestALargeTableFitsTheDefaultLimits(t *testing.T) {
	var text strings.Builder
	text.WriteString("id,customer,region,created,total\n")
	for i := range 100_000 {
		fmt.Fprintf(&text, "%d,\"Customer, no. %d\",r%d,2026-03-%02dT10:00:00Z,%d.50\n", i, i, i%2, 1+i%28, i%100)
	}
	got, err := evalWith(t, Limits{}, `const sums = {};
		for (const row of CSV.parse(input)) sums[row.region] = (sums[row.region] ?? 0) + Number(row.total);
		return sums`, text.String())
	if got != `{"r0":2475000,"r1":2525000}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestALargeLogFitsTheDefaultLimits(t *testing.T) {
	var text strings.Builder
	lines := 0
	for ; text.Len() < 20<<20 || lines%100 != 0; lines++ {
		// One letter past Latin-1 doubles the size of the whole string.
		fmt.Fprintf(&text, "2026-03-01T10:00:00Z %s [billing] GET /v2/orders/%d user=Łucja in %dms\r\n", []string{"INFO", "ERROR"}[lines%2], lines, lines%100)
	}
	got, err := evalWith(t, Limits{}, `const counts = {};
		let slow = 0;
		for (const line of input.trimEnd().split(/\r?\n/)) {
			const [, level, ms] = /^\S+ (\w+) .* in (\d+)ms$/.exec(line);
			counts[level] = (counts[level] ?? 0) + 1;
			if (ms >= 90) slow++;
		}
		return [counts, slow]`, text.String())
	if got != fmt.Sprintf(`[{"INFO":%d,"ERROR":%[1]d},%d]`, lines/2, lines/10) {
		t.Errorf("got %s, %v", got, err)
	}
}

// FuzzLibrary wants any text to give a value or a SyntaxError, a RangeError or a TypeError, and
// what was read to be written in a form that reads the same.
func FuzzLibrary(f *testing.F) {
	for _, seed := range []string{
		"a;b\r\n\"1\"\"\";2\n", "a: &a {b: [1, !T x]}\nc: {<<: *a}\n--- |\n x", "<!DOCTYPE a [<!ENTITY e 'x'>]><a b='&e;'><![CDATA[c]]><p:d/></a>",
		"<table><b><tr><td>x<svg><a>", "ul > li:not(.a):nth-child(2n+1) ~ [b^='c' i]:has(+ p)", "de-CH-u-nu-latn",
		`{"style":"currency","currency":"EUR","notation":"compact"}`, `{"month":"long","hour":"numeric","timeZone":"Asia/Tokyo"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := evalWith(t, Limits{CPU: bootCPU}, `
			const parse = new DOMParser().parseFromString, json = JSON.stringify;
			const rereads = (read, write) => () => {
				const value = read(input);
				let again;
				try { again = read(write(value)) } catch (error) { again = error.message }
				if (json(again) !== json(value)) throw new Error(json(value) + " came back as " + json(again));
			};
			for (const attempt of [
				() => CSV.stringify(CSV.parse(input)),
				rereads((text) => YAML.parse(text), YAML.stringify),
				rereads((text) => parse(text.replaceAll("&#", ""), "text/xml").documentElement.outerHTML, String),
				() => json(parse(input, "text/html").querySelectorAll("* + *, :has(a)")),
				() => parse("<ul><li class=a>1<li b=c><p>2<p>", "text/html").querySelectorAll(input),
				() => engine.diff(input, input.split("\n").reverse().join("\n")),
				() => engine.gunzip(Buffer.from(input)),
				() => Buffer.from(input, "base64"),
				() => [(-1234.5).toLocaleString(input), new Date(0).toLocaleString(input)],
				() => input.localeCompare(input.slice(1), "zh", {numeric: true}),
				() => (-98765.4).toLocaleString("fr", JSON.parse(input)),
				() => new Date(-1e14).toLocaleString("th", JSON.parse(input)),
			]) {
				try { attempt() } catch (error) { if (!/^(Syntax|Range|Type)Error$/.test(error.name)) throw error }
			}`, text)
		if err != nil && !errors.Is(err, ErrMemoryLimit) {
			t.Fatal(err)
		}
	})
}
