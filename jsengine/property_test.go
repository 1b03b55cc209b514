package jsengine

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

// agreesWithQuickJS compares our parser and serialiser with QuickJS's own, which a reviver and a
// replacer select. It then changes both values alike, to show that ours are ordinary objects.
const agreesWithQuickJS = `
	const same = (a, b) => {
		if (typeof a !== "object" || a === null) return Object.is(a, b);
		// Under a key that came twice, QuickJS shows a reviver no digits.
		for (const key of Object.keys(a)) if (typeof a[key] === "bigint" && Number(a[key]) === b?.[key]) b[key] = a[key];
		const keys = Reflect.ownKeys(a), flags = (o, key) => String(Object.values({...Object.getOwnPropertyDescriptor(o, key), value: 0}));
		return Object.getPrototypeOf(a) === Object.getPrototypeOf(b) && Array.isArray(a) === Array.isArray(b) &&
			Object.isExtensible(a) === Object.isExtensible(b) && keys.length === Reflect.ownKeys(b).length &&
			Reflect.ownKeys(b).every((key, i) => key === keys[i] && flags(a, key) === flags(b, key) && same(a[key], b[key]));
	};
	const change = (v, state) => {
		if (typeof v === "string") return state.n++ % 2 ? v + "!" : Object.keys({[v]: 1})[0];
		if (typeof v !== "object" || v === null) return v;
		for (const key of Object.keys(v)) v[key] = change(v[key], state);
		switch (state.n++ % 5) {
			case 0: delete v[Object.keys(v)[0]]; break;
			case 1: if (Array.isArray(v)) v.push(1, 2); else v.added = [state.n]; break;
			case 2: Object.freeze(v);
		}
		return v;
	};
	const identity = (key, value) => value;
	let ours, theirs;
	try { ours = JSON.parse(input) } catch (e) { return e.name }
	theirs = JSON.parse(input, identity);
	for (const phase of ["parsed", "changed"]) {
		if (!same(ours, theirs)) return phase + ": the values differ";
		for (const space of [0, 1]) {
			if (JSON.stringify(ours, null, space) !== JSON.stringify(theirs, identity, space)) return phase + ": the texts differ";
		}
		if (phase === "parsed") [ours, theirs] = [change(ours, {n: 0}), change(theirs, {n: 0})];
	}
	return "same"`

// randomJSON writes JSON with the forms that a parser gets wrong, and with shapes that repeat.
func randomJSON(r *rand.Rand, depth int) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	several := func(most int, separator string, item func() string) string {
		items := make([]string, r.IntN(most+1))
		for i := range items {
			items[i] = item()
		}
		return strings.Join(items, separator)
	}
	text := func() string {
		return `"` + several(4, "", func() string {
			return pick("a", "open", "é", "ÿ", "Ā", "я", "导", "😀", "\u2028", "\x7f", `\n`, `\"`, `\\`, `\/`, `\b\f\r\t`, `\u0000`, `\u00e9`,
				`\uD83D`, `\ude00`, strings.Repeat("long ", r.IntN(120)))
		}) + `"`
	}
	space := pick("", "", "", " ", "\r\n\t")
	switch kind := r.IntN(8); {
	case depth > 0 && kind < 3:
		return "{" + space + several(4, ",", func() string {
			key := pick(`"a"`, `"a"`, `"\u0061"`, `"b"`, `"__proto__"`, `"toJSON"`, `"length"`, `"0"`, `"10"`, `"01"`, `"-1"`,
				`"2147483648"`, `"4294967295"`, `""`, text())
			return key + space + ":" + randomJSON(r, depth-1)
		}) + "}"
	case depth > 0 && kind < 5:
		return "[" + several(5, ","+space, func() string { return randomJSON(r, depth-1) }) + space + "]"
	case kind%2 == 0:
		return text()
	}
	float := math.Float64frombits(r.Uint64() &^ (1 << 52))
	return space + pick("true", "false", "null", "0", "-0", "-0.0", "1E+2", "1e999", "5e-324", "2147483647", "2147483648", "-2147483649",
		"9007199254740991", "9007199254740992", "-18446744073709551616", strconv.FormatInt(int64(r.Uint64())>>r.IntN(64), 10),
		strconv.FormatFloat(float, 'e', -1, 64), strconv.FormatFloat(r.NormFloat64(), 'f', r.IntN(9)+1, 64))
}

func TestJSONAgreesWithQuickJS(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 300 {
		text := randomJSON(r, 4)
		if round%30 == 0 { // Only a large text shares shapes and strings.
			for range 600 {
				text += "," + randomJSON(r, 2)
			}
			text = "[" + text + "]"
		}
		if got := eval(t, agreesWithQuickJS, text); got != `"same"` {
			t.Fatalf("%s for %.2000s", got, text)
		}
		once := eval(t, "return input", JSON(text))
		if twice := eval(t, "return input", JSON(once)); twice != once || !json.Valid([]byte(once)) {
			t.Fatalf("%.2000s came out as %.2000s and then as %.2000s", text, once, twice)
		}
	}
}

// TestJSONLeaksNothing would run out of memory if a reference were kept, and trap if one were freed twice.
func TestJSONLeaksNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	text := `{"a":"first","a":[]}`
	for range 60 {
		text += "," + randomJSON(r, 2)
	}
	s := open(t.Context(), t, shared, patient)
	defer s.Close()
	body := `for (let i = 0; i < 300; i++) {
		const value = JSON.parse(input);
		JSON.stringify([value, new Date(), {get a() { return value }}]);
		try { JSON.parse(input + "!") } catch {}
		try { JSON.stringify({value, b: {toJSON() { throw value }}}) } catch {}
	}`
	var sizes []int64
	for range 3 {
		if _, err := s.run(body, "["+text+"]"); err != nil {
			t.Fatal(err)
		}
		sizes = append(sizes, s.Memory())
	}
	if sizes[2] > sizes[1] {
		t.Errorf("the heap keeps growing: %v", sizes)
	}
}

func FuzzJSON(f *testing.F) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		f.Add(randomJSON(r, 2))
	}
	for _, faulty := range []string{"", "[1,]", `{"a":1,}`, "01", "-", "1.", "1e", `"\x"`, `"\u12"`, "\"\n\"", "\"\xff\"", "tru", "1 2", `{"a" 1}`} {
		f.Add(faulty)
	}
	f.Fuzz(func(t *testing.T, text string) {
		out, err := evalWith(t, patient, "return input", JSON(text))
		if strings.HasPrefix(fmt.Sprint(err), "RangeError") {
			return
		}
		if valid := json.Valid([]byte(text)); valid != (err == nil) || valid && (!json.Valid([]byte(out)) || !utf8.ValidString(out)) {
			t.Fatalf("%q gave %q, %v", text, out, err)
		}
		if got := eval(t, agreesWithQuickJS, text); err == nil && got != `"same"` {
			t.Fatalf("%s for %q", got, text)
		}
	})
}
