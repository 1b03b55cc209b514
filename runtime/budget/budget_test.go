package budget

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"codemode/metrics"
)

const how = `Get it all with await codemode.result("r1").`

var tokenizer = metrics.NewTokenizer()

func rows(n int) string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprintf(`{"id":%d,"title":"Row number %d","state":"open"}`, 9007199254740993+i, i)
	}
	return "[" + strings.Join(list, ",") + "]"
}

func keyed(n int, value string) string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprintf(`"key%d":%s`, i, value)
	}
	return "{" + strings.Join(list, ",") + "}"
}

func asJSON(value string) Output { return Output{Value: []byte(value), IsJSON: true} }

// check fits an output and holds the result to what is promised of every cut.
func check(t *testing.T, out Output, limit int) (Fitted, int) {
	t.Helper()
	fitted := Fit(out, limit, how, tokenizer)
	all := fitted.joined()
	used := tokenizer.Count(all)
	switch {
	case used > limit:
		t.Fatalf("%d tokens, limit %d: %.300s", used, limit, all)
	case !utf8.ValidString(all):
		t.Fatalf("invalid UTF-8: %.300q", all)
	case out.IsJSON && json.Valid(out.Value) && limit >= 30 && !json.Valid([]byte(fitted.Value)):
		t.Fatalf("invalid JSON at limit %d: %.300q", limit, fitted.Value)
	case fitted.ValueCut != (fitted.Value != valid(string(out.Value))):
		t.Fatalf("ValueCut is %v for %.300q", fitted.ValueCut, fitted.Value)
	case fitted.ValueCut && limit >= 60 && !strings.HasSuffix(all, how):
		t.Fatalf("no way to the rest in %.300q", all)
	}
	return fitted, used
}

type noCounter struct{}

func (noCounter) Count(string) int { panic("a small output was counted") }

func TestSmallOutputIsNotCounted(t *testing.T) {
	got := Fit(Output{Value: []byte(rows(20)), IsJSON: true, Logs: "hi", Notices: []string{"n"}}, 6000, how, noCounter{})
	if got.Truncated || got.Value != rows(20) || got.Logs != "hi" || !slices.Equal(got.Notices, []string{"n"}) {
		t.Errorf("changed: %+v", got)
	}
}

func TestValueAtTheLimitStaysWhole(t *testing.T) {
	limit := tokenizer.Count(rows(100))
	if got, _ := check(t, asJSON(rows(100)), limit); got.Truncated {
		t.Error("cut at its own size")
	}
	if got, _ := check(t, asJSON(rows(100)), limit-1); !got.Truncated {
		t.Error("not cut below its size")
	}
}

func TestLongTokensDoNotMakeALongCut(t *testing.T) {
	if fitted, _ := check(t, Output{Value: []byte(strings.Repeat(" ", 5e6))}, 6000); len(fitted.Value) > 6000*maxTokenBytes {
		t.Errorf("%d bytes", len(fitted.Value))
	}
}

func TestCutsKeepStructure(t *testing.T) {
	long := `"BEGIN ` + strings.Repeat(`some \"words\"\n`, 20000) + `END"`
	for name, c := range map[string]struct {
		value string
		want  map[string]string // gjson path: text that its value holds
	}{
		"keys after a long array": {`{"total":8000,"rows":` + rows(8000) + `,"last":true}`, map[string]string{
			"total": "8000", "last": "true", "rows.0.id": "9007199254740993", "rows.@reverse.0": "more items"}},
		"two long values": {`{"a":` + rows(5000) + `,"b":` + long + `}`, map[string]string{"a.20.state": "open", "b": "END"}},
		"tuple":           {`[1,` + long + `,"last"]`, map[string]string{"1": "BEGIN", "2": "last"}},
		"large items":     {"[" + strings.Repeat(long+",", 20) + "1]", map[string]string{"0": "END", "1": "BEGIN"}},
		"all keys first":  {keyed(600, rows(10)), map[string]string{"key599": "…", "key0.0.state": "open"}},
		"too many keys":   {keyed(50000, rows(1)), map[string]string{"key500": "…", "key0.0.state": "open", "…": "more keys"}},
		"nested map":      {`{"m":` + keyed(50000, rows(1)) + `}`, map[string]string{"m.key99.0.state": "open"}},
		"deep":            {strings.Repeat("[", 900) + long + strings.Repeat("]", 900), map[string]string{"@this": "BEGIN"}},
		"string":          {long, map[string]string{"@this": "characters cut"}},
		"huge number":     {`[` + strings.Repeat("7", 1e5) + `,` + long + `]`, map[string]string{"0": "a number of 100000"}},
		"own ellipsis":    {`{"…":"mine",` + keyed(50000, "1")[1:], map[string]string{"…": "mine", "……": "more keys"}},
	} {
		t.Run(name, func(t *testing.T) {
			got, used := check(t, asJSON(c.value), 4500)
			if used < 3800 {
				t.Errorf("only %d tokens used", used)
			}
			for path, want := range c.want {
				if found := gjson.Get(got.Value, path).String(); !strings.Contains(found, want) {
					t.Errorf("%s is %.80q, want %q", path, found, want)
				}
			}
		})
	}
}

func TestMissingItemsAreCounted(t *testing.T) {
	got, _ := check(t, asJSON(rows(3000)), 500)
	items := gjson.Parse(got.Value).Array()
	shown := len(items) - 1
	if want := rows(shown); !strings.HasPrefix(got.Value, want[:len(want)-1]) {
		t.Errorf("the first rows changed: %s", got.Value)
	}
	if want := fmt.Sprintf("… %d more items", 3000-shown); items[shown].Str != want {
		t.Errorf("note is %q, want %q", items[shown].Str, want)
	}
}

func TestTextKeepsHeadTailAndNumbers(t *testing.T) {
	for limit := 100; limit < 140; limit++ {
		got, _ := check(t, Output{Value: []byte(strings.Repeat("я 1234567890123 ", 500))}, limit)
		head, rest, _ := strings.Cut(got.Value, "[…")
		_, tail, _ := strings.Cut(rest, "…]")
		if head == "" || tail == "" || strings.ContainsAny(strings.ReplaceAll(head+tail, "1234567890123", ""), "0123456789") {
			t.Fatalf("bad cut: %s", got.Value)
		}
	}
}

func TestPartsShareOneBudget(t *testing.T) {
	logs := strings.Repeat("a line of the log\n", 1e4)
	got, used := check(t, Output{Value: []byte("end"), Logs: logs, Notices: []string{"one", "two"}}, 500)
	if got.Value != "end" || got.ValueCut || !got.Truncated || len(got.Notices) != 2 || used < 450 {
		t.Errorf("long logs cost the small parts, or %d tokens is too few: %+v", used, got)
	}
	got, used = check(t, Output{Value: []byte(logs), Logs: logs, Error: logs, Notices: []string{logs}}, 1000)
	if len(got.Value) <= len(got.Logs) || got.Logs == "" || got.Error == "" || len(got.Notices) != 1 || got.CutNotice == "" || used < 900 {
		t.Errorf("unfair, or %d tokens is too few: %+v", used, got)
	}
}

func randomText(r *rand.Rand, n int) string {
	words := []string{"word ", "ошибка", "漢字", "😀", "\n", `"`, `\`, "12345", "   ", "x", "\x00", "<|endoftext|>"}
	words = words[r.IntN(len(words)):]
	var text strings.Builder
	for text.Len() < n {
		text.WriteString(words[r.IntN(len(words))])
	}
	return text.String()
}

func randomValue(r *rand.Rand, size int) any {
	switch kind, n := r.IntN(3), 1+r.IntN(1+r.IntN(60)); {
	case size < 8:
		return r.Int64()
	case kind == 0:
		return randomText(r, size)
	case kind == 1:
		list := make([]any, n)
		for i := range list {
			list[i] = randomValue(r, r.IntN(size)*2/(n+1))
		}
		return list
	default:
		object := map[string]any{}
		for range n {
			object[randomText(r, 1+r.IntN(12))] = randomValue(r, r.IntN(size)*2/(n+1))
		}
		return object
	}
}

func TestAnyOutputFitsAndUsesItsBudget(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		value, _ := json.Marshal(randomValue(r, r.IntN(40000)))
		out := asJSON(string(value))
		if r.IntN(3) == 0 {
			out.Logs, out.Notices = randomText(r, r.IntN(5000)), []string{randomText(r, r.IntN(300))}
		}
		limit := 1 + r.IntN(1+r.IntN(2000))
		if got, used := check(t, out, limit); got.Truncated && limit > 300 && used < limit*7/10 {
			t.Errorf("%d of %d tokens used: %.200s", used, limit, got.Value)
		}
	}
}

func FuzzFit(f *testing.F) {
	f.Add([]byte(rows(30)), "log", uint8(100))
	f.Add([]byte(keyed(9, `"\ud800 and some more text than is small"`)), "\xff", uint8(70))
	f.Add([]byte(" [ 1 , {\"a\" : [                                             ]} ] "), "", uint8(5))
	f.Fuzz(func(t *testing.T, value []byte, logs string, limit uint8) {
		check(t, Output{Value: value, IsJSON: true, Logs: logs}, int(limit))
	})
}

// BenchmarkFit shows that ten times the size costs at most about ten times the time.
func BenchmarkFit(b *testing.B) {
	for _, megabytes := range []int{1, 10} {
		value := []byte(`{"total":1,"rows":` + rows(megabytes*16000) + `}`)
		for _, isJSON := range []bool{true, false} {
			b.Run(fmt.Sprintf("%dMB/json=%v", megabytes, isJSON), func(b *testing.B) {
				tokenizer.Count("warm up")
				for b.Loop() {
					Fit(Output{Value: value, IsJSON: isJSON}, 6000, how, tokenizer)
				}
			})
		}
	}
}

func ExampleFit() {
	value := `{"numbers":[` + strings.Repeat("7,", 999) + `7],"done":true}`
	fitted := Fit(Output{Value: []byte(value), IsJSON: true}, 70, "Ask for the rest.", metrics.NewTokenizer())
	fmt.Println(fitted.Value)
	fmt.Println(fitted.CutNotice)
	// Output:
	// {"numbers":[7,7,7,7,7,7,7,7,7,7,7,7,7,"… 987 more items"],"done":true}
	// The value has 2025 bytes and was cut to fit 70 tokens; … marks what is missing. Ask for the rest.
}
