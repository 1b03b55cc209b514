package jsengine

import (
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"codemode/internal/testkit/expect"
)

//go:embed testdata/fast_paths.js
var casesSource string

var caseSeeds = flag.Int("seeds", 1, "how many seeds TestFastPathsAreInvisible tries")

func runCases(t *testing.T, e *Engine, kind string, seed, count int) (lines []string) {
	t.Helper()
	s := open(t.Context(), t, e, Limits{CPU: bootCPU, Memory: 1 << 30})
	defer s.Close()
	text, err := s.run(casesSource, JSON(fmt.Sprintf(`{"kind": %q, "seed": %d, "count": %d}`, kind, seed, count)))
	expect.NoError(t, err)
	expect.NoError(t, json.Unmarshal([]byte(text), &lines))
	return lines
}

func TestFastPathsAreInvisible(t *testing.T) {
	unchanged := newEngine(Options{CacheDir: cacheDir, Prelude: testPrelude}, meter)
	defer func() { _ = unchanged.Close() }()
	for kind, count := range map[string]int{
		"regExp": 3000, "longRegExp": 60, "string": 600, "replace": 200, "operators": 300, "number": 1000, "date": 1000, "entry": 300,
		"array": 500, "sort": 300, "iteration": 500, "object": 500, "collection": 100, "overridden": 500, "everyCase": 1024,
	} {
		t.Run(kind, func(t *testing.T) {
			for seed := 1; seed <= *caseSeeds && (seed == 1 || kind != "everyCase"); seed++ {
				got, want := runCases(t, shared, kind, seed, count), runCases(t, unchanged, kind, seed, count)
				threw := 0
				for i := range want {
					if got[i] != want[i] {
						t.Fatalf("seed %d, case %d:\n got %.1500s\nwant %.1500s", seed, i, got[i], want[i])
					}
					if strings.HasPrefix(want[i], "threw") {
						threw++
					}
				}
				if threw > count*2/3 {
					t.Fatalf("%d of %d cases threw, such as %q", threw, count, want[:3])
				}
			}
		})
	}
}

// FuzzFastPaths gives any pattern and text to both engines.
func FuzzFastPaths(f *testing.F) {
	unchanged := newEngine(Options{CacheDir: cacheDir, Prelude: testPrelude}, meter)
	defer func() { _ = unchanged.Close() }()
	f.Add(`(?<n>[a-c]+?)(?=,|$)|\d{1,3}\b`, "abc,Ж 12")
	f.Add(`^\s*(x|y*)\1[^\W]`, "-12.50")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		input, _ := json.Marshal([]string{pattern, text})
		var results [2]string
		for i, e := range []*Engine{shared, unchanged} {
			s := open(t.Context(), t, e, Limits{CPU: time.Second})
			value, err := s.run(`const [pattern, text] = input, counts = {[pattern]: 1};
				counts[text] = (counts[text] ?? 0) + 1;
				return [counts, String([+text, parseFloat(text), 1 / text]), text.split(pattern), text.toUpperCase(), text.replaceAll(pattern, text),
					["g", "gim", "sy"].map((flags) => {
						try { var regExp = new RegExp(pattern, flags) } catch { return }
						return [regExp.exec(text), regExp.lastIndex, text.split(regExp), text.replace(regExp, "<$1$&>")];
					})]`, JSON(input))
			s.Close()
			if errors.Is(err, ErrCPULimit) || errors.Is(err, ErrMemoryLimit) {
				return
			}
			results[i] = fmt.Sprint(value, err)
		}
		if results[0] != results[1] {
			t.Fatalf("got %s\nwant %s", results[0], results[1])
		}
	})
}

func TestFastPathsLeakNothing(t *testing.T) {
	s := open(t.Context(), t, shared, patient)
	defer s.Close()
	const work = `const long = "c".repeat(9000);
	for (let i = 0; i < 1500; i++) {
		const text = "a,Ж b " + i, rope = long + text, record = {a: text, b: [i], get 7() {}};
		text.split(","), rope.split(/(,)/), rope.indexOf("b"), text.trim(), (text + "ß").toUpperCase(), rope.toLowerCase();
		text.match(/(?<x>a)(,)/), text.match(/\w/g), text.replace(/(b)/g, (a, b) => [b]), text.replaceAll("b", "$&$&");
		try { text.replace(/b/, () => { throw text }) } catch {}
		[text, rope, i].join(), [text, {}].join(), [text, "b"].sort(), Object.entries(record), Object.entries({a: text}), {...{a: text}};
		Object.fromEntries([["a", text], ["k" + i % 5, text], ["a", text]]), JSON.parse(JSON.stringify({a: text})), text[3], i / 3 + "";
		const counts = {[text]: rope};
		counts["a,Ж b " + i], counts["k" + i % 5] = text, counts["k" + i % 5] += rope, +(i + ".5"), parseFloat(i + ".5"), [i].map(() => i);
		if (i % 9 === 0) Array(40).fill({text}).map((a) => a).filter(Boolean).toSorted((a, b) => a.text.localeCompare(b.text));
	}`
	var sizes [2]int64
	for i := range sizes {
		_, err := s.run(work, nil)
		expect.NoError(t, err)
		sizes[i] = s.Memory()
	}
	if sizes[1] > sizes[0] {
		t.Errorf("the heap grew from %d to %d bytes", sizes[0], sizes[1])
	}
}
