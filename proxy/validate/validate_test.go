package validate_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"codemode/internal/testkit/expect"
	"codemode/proxy/validate"
)

func Example() {
	schema := validate.Compile([]byte(`{"properties":{"limit":{"type":"integer","maximum":100}},"required":["query"]}`))
	_, err := schema.Prepare([]byte(`{"limit":5000}`), false)
	fmt.Println(err)
	// Output: limit must be at most 100, not 5000; query is required
}

// check prepares arguments for a tool that may write.
func check(schema *validate.Schema, args []byte) error {
	_, err := schema.Prepare(args, false)
	return err
}

func field(schema string) string { return `{"type":"object","properties":{"x":` + schema + `}}` }

// doubling is a schema that takes 2^levels steps.
func doubling(levels int) string {
	var defs strings.Builder
	for i := range levels {
		fmt.Fprintf(&defs, `"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]},`, i, i+1)
	}
	return fmt.Sprintf(`{"properties":{"x":{"$ref":"#/$defs/d0"}},"required":["x"],"$defs":{%s"d%d":{"type":"string"}}}`, &defs, levels)
}

const branching = `{"$ref":"#/$defs/n","$defs":{"n":{"allOf":[{"properties":{"x":{"$ref":"#/$defs/n"}}},{"properties":{"x":{"$ref":"#/$defs/n"}}}]}}}`

func TestCheck(t *testing.T) {
	many := "[" + strings.Repeat("1,", 100_000) + "1]"
	for _, c := range []struct{ name, schema, args, want string }{
		{"not an object", ``, `"text"`, "not a string"},
		{"nested field", field(`{"items":{"properties":{"n":{"type":"integer"}},"required":["id"]}}`), `{"x":[{"id":1},{"n":"one"}]}`, "x[1].id is required; x[1].n must be an integer, not a string"},
		{"unknown field", `{"additionalProperties":false}`, `{"y":1}`, "y is not a known field"},
		{"enum", field(`{"enum":["open","closed"]}`), `{"x":"Open"}`, "'open', 'closed'"},
		{"optional string", field(`{"anyOf":[{"type":"string"},{"type":"null"}]}`), `{"x":{}}`, "x must be a string or null, not an object (to pass on"},
		{"optional object", field(`{"anyOf":[{"type":"object","required":["a"]},{"type":"null"}]}`), `{"x":{}}`, "x.a is required"},
		{"union", field(`{"oneOf":[{"required":["a"]},{"required":["b"]}]}`), `{"x":{}}`, "x fits none of its forms"},
		{"tagged union", field(`{"oneOf":[{"properties":{"is":{"const":"a"}}},{"properties":{"is":{"enum":["b"]}}},{"properties":{"is":{"const":"c"}},"required":["p","q"]}]}`),
			`{"x":{"is":"c"}}`, "(x.p is required; x.q is required; or"},
		{"overlapping union", field(`{"oneOf":[{"type":"object"},{"type":"object"}]}`), `{"x":{}}`, ""},
		{"exact numbers", field(`{"maximum":9007199254740992}`), `{"x":9007199254740993}`, "not 9007199254740993"},
		{"look-ahead", field(`{"pattern":"^(?!-)[a-z-]+$"}`), `{"x":"-a"}`, "x must match"},
		{"look-ahead met", field(`{"pattern":"^(?!-)[a-z-]+$"}`), `{"x":"a-a"}`, ""},
		{"property class with look-ahead", field(`{"pattern":"^(?!-)\\p{L}+$"}`), `{"x":"яa"}`, ""},
		{"class beyond ASCII", field(`{"pattern":"^\\w+$"}`), `{"x":"é"}`, ""},
		{"wide pattern on a long text", field(`{"pattern":"[a-z]{1,1000}x"}`), `{"x":"` + strings.Repeat("a", 700_000) + `"}`, ""},
		{"format", `{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"x":{"format":"date-time"}}}`, `{"x":"2026-01-01"}`, ""},
		{"field named format", `{"properties":{"format":{"type":"string"}}}`, `{"format":1.5}`, "format must be a string"},
		{"nullable", field(`{"type":"string","nullable":true}`), `{"x":null}`, ""},
		{"required with a default", `{"properties":{"x":{"default":1}},"required":["x"]}`, `{}`, ""},
		{"repeated key", `{}`, `{"x":1,"x":2}`, "duplicate"},
		{"broken schema", field(`{"type":"strng"}`), `{"x":1}`, ""},
		{"reference to another document", field(`{"$ref":"other.json"}`), `{"x":1}`, ""},
		{"huge schema", field(`{"type":"string","anyOf":[` + strings.Repeat(`{},`, 3000) + `{}]}`), `{"x":1}`, ""},
		{"cycle", `{"$ref":"#"}`, `{}`, ""},
		{"small doubling", doubling(3), `{"x":1.5}`, "x must be a string"},
		{"exponential schema", doubling(60), `{"x":1}`, ""},
		{"exponential in the value", branching, strings.Repeat(`{"x":`, 60) + "{}" + strings.Repeat("}", 60), ""},
		{"runaway pattern", field(`{"pattern":"^(?=a)(a+)+$"}`), `{"x":"` + strings.Repeat("a", 60) + `!"}`, ""},
		{"huge exponent", field(`{"type":"integer"}`), `{"x":1e999999999}`, ""},
		{"deep value", field(`{"type":"string"}`), `{"x":` + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + "}", ".text("},
		{"large value", `{"properties":{"x":{"type":"string"}},"required":["y"]}`, `{"x":` + many + `}`, "y is required"},
		{"large and right", field(`{"type":"array","items":{"type":"integer"}}`), `{"x":` + many + `}`, ""},
		{"items after a prefix", field(`{"prefixItems":[{"type":"string"}],"items":{"type":"integer"}}`), `{"x":["a",1]}`, ""},
		{"items count as evaluated", field(`{"allOf":[{"items":{"type":"integer"}}],"unevaluatedItems":false}`), `{"x":[1]}`, ""},
		{"many faults", field(`{"items":{"type":"string"}}`), `{"x":[[],[],[],[],[],[],[]]}`, "and 2 more"},
	} {
		began := time.Now()
		err := check(validate.Compile([]byte(c.schema)), []byte(c.args))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) || time.Since(began) > 20*time.Second {
			t.Errorf("%s: got %v after %s, want %q", c.name, err, time.Since(began), c.want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(branching, `{"x":{"x":[1,"a",null]}}`)
	f.Add(slips, `{"s":null, "n":"1","o":{"s":null,"b":"true"}}`)
	f.Add(doubling(4), `{"x":1.5e3}`)
	f.Add(field(`{"anyOf":[{"enum":[1]},{"pattern":"(?!a)"},{"multipleOf":0.1,"minimum":3}],"uniqueItems":true}`), `{"x":"a"}`)
	f.Fuzz(func(t *testing.T, schema, args string) {
		sent, err := validate.Compile([]byte(schema)).Prepare([]byte(args), true)
		if err != nil && len(err.Error()) > 64<<10 {
			t.Errorf("a message of %d bytes", len(err.Error()))
		}
		if err == nil && json.Valid([]byte(args)) && !json.Valid(sent) {
			t.Errorf("sent %s", sent)
		}
	})
}

func BenchmarkWrongItems(b *testing.B) {
	schema := validate.Compile([]byte(field(`{"type":"array","items":{"type":"number","minimum":0}}`)))
	args := []byte(`{"x":[` + strings.Repeat("-1,", 44_999) + `-1]}`)
	b.ReportAllocs()
	for b.Loop() {
		if check(schema, args) == nil {
			b.Fatal("they passed")
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	schema := validate.Compile([]byte(`{"properties":{"text":{"type":"string"},"rows":{"type":"array","items":{"required":["id"]}}}}`))
	for _, c := range [][2]string{
		{"small", `{"text":"hello"}`},
		{"1MB text", `{"text":"` + strings.Repeat("x", 1<<20) + `"}`},
		{"10MB text", `{"text":"` + strings.Repeat("x", 10<<20) + `"}`},
		{"1MB rows", `{"rows":[` + strings.Repeat(`{"id":12345},`, 80_000) + `{"id":1}]}`},
		{"10MB rows", `{"rows":[` + strings.Repeat(`{"id":12345},`, 800_000) + `{"id":1}]}`},
	} {
		args := []byte(c[1])
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				expect.NoError(b, check(schema, args))
			}
		})
	}
}

func TestWrongItemsEndTheCheckEarly(t *testing.T) {
	const array = `{"type":"array","items":{"type":"number","minimum":0}}`
	args := func(item string) []byte { return []byte(`{"x":[` + strings.Repeat(item+",", 20_000) + `-1]}`) }
	for _, document := range []string{
		field(array),
		field(`{"anyOf":[` + array + `,{"type":"null"}]}`),
		`{"$schema":"http://json-schema.org/draft-07/schema#","properties":{"x":{"$ref":"#/definitions/a"}},"definitions":{"a":` + array + `}}`,
	} {
		schema := validate.Compile([]byte(document))
		allWrong, lastWrong := args("-1"), args("10")
		expect.Contains(t, fmt.Sprint(check(schema, allWrong)), "x[0] must be at least 0, not -1", "and many more")
		expect.Equal(t, fmt.Sprint(check(schema, lastWrong)), "x[20000] must be at least 0, not -1")
		work := func(args []byte) float64 { return testing.AllocsPerRun(1, func() { _ = check(schema, args) }) }
		if early, whole := work(allWrong), work(lastWrong); early > whole/2 {
			t.Errorf("%.0f allocations for wrong items, and %.0f for right ones", early, whole)
		}
	}
}
