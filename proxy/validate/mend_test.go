package validate_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"codemode/internal/testkit/expect"
	"codemode/proxy/validate"
)

const slips = `{"properties":{"s":{"type":"string"},"i":{"type":"integer"},"n":{"type":"number"},"b":{"type":"boolean"},"any":{},
	"either":{"type":["string","integer"]},"maybe":{"anyOf":[{"type":"integer"},{"type":"null"}]},"level":{"enum":[1,2]},
	"list":{"items":{"type":"string"}},"map":{"additionalProperties":{"type":"string"}},"o":{"$ref":"#"}}}`

// prepared returns what would be sent, or else the refusal.
func prepared(schema, args string, readOnly bool) string {
	sent, err := validate.Compile([]byte(schema)).Prepare([]byte(args), readOnly)
	if err != nil {
		return err.Error()
	}
	return string(sent)
}

func TestSlipsWithOneMeaningAreMended(t *testing.T) {
	for args, want := range map[string]string{
		`{"s":731,"i":"12","n":"-1.5","b":"true"}`:          `{"s":"731","i":12,"n":-1.5,"b":true}`,
		`{"s":false,"maybe":"3","level":"2"}`:               `{"s":"false","maybe":3,"level":2}`,
		`{"list":[1,"a"],"map":{"k":2},"o":{"i":"0"}}`:      `{"list":["1","a"],"map":{"k":"2"},"o":{"i":0}}`,
		`{"either":"12","any":"1","i":1234567890123456789}`: `{"either":"12","any":"1","i":1234567890123456789}`,
		`{"\u0073":1}`:             `{"\u0073":"1"}`,
		`{"s":1.5}`:                "s must be a string, not a number",
		`{"s":9007199254740993}`:   "s must be a string, not a number",
		`{"i":"9007199254740993"}`: "i must be an integer, not a string",
		`{"i":"1.5"}`:              "i must be an integer, not a string",
		`{"b":"True"}`:             "b must be a boolean, not a string",
		`{"b":1}`:                  "b must be a boolean, not a number",
		`{"s":null}`:               "s must be a string, not null",
	} {
		expect.Equal(t, prepared(slips, args, false), want)
	}
	for _, text := range []string{"007", "1.50", "", " 1", "+1", "1e3", "0x10", "-0", "NaN", "+Inf", ".5", "1_000"} {
		expect.Equal(t, prepared(slips, `{"n":"`+text+`"}`, false), "n must be a number, not a string")
	}
}

func TestNullIsDroppedOnlyWhereItCannotMeanAnything(t *testing.T) {
	expect.Equal(t, prepared(slips, `{"s":null,"maybe":null,"any":null,"o":{"i":null},"list":["a"]}`, true), `{"maybe":null,"any":null,"o":{},"list":["a"]}`)
	expect.Equal(t, prepared(slips, `{"list":[null]}`, true), "list[0] must be a string, not null")
	expect.Equal(t, prepared(`{"properties":{"s":{"type":"string"}},"required":["s"]}`, `{"s":null}`, true), "s must be a string, not null")
}

func TestARequiredArgumentGetsItsDefault(t *testing.T) {
	const schema = `{"required":["v","wrong"],"$defs":{"v":{"default":"2024-01"}},"properties":{"v":{"$ref":"#/$defs/v"},
		"optional":{"default":1},"wrong":{"type":"integer","default":"none"},"o":{"required":["n"],"properties":{"n":{"default":1}}}}}`
	for args, want := range map[string]string{`{}`: `{"v":"2024-01"}`, `{"o":{}}`: `{"o":{},"v":"2024-01"}`, `{"v":"mine"}`: `{"v":"mine"}`} {
		expect.Equal(t, prepared(schema, args, false), want)
	}
}

func TestMendingKeepsTheRestWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	schema := validate.Compile([]byte(`{"required":["d"],"properties":{"d":{"default":0},"a":{"type":"string"},"b":{"type":"string"},"c":{"type":"string"}}}`))
	space := func() string { return strings.Repeat(" ", random.IntN(2)) }
	for range 500 {
		var members []string
		want := map[string]any{"d": 0}
		for _, i := range random.Perm(3)[:random.IntN(4)] {
			name, value := string(rune('a'+i)), []string{"null", "7", `"7"`}[random.IntN(3)]
			members = append(members, fmt.Sprintf("%s%q%s:%s%s%s", space(), name, space(), space(), value, space()))
			if value != "null" {
				want[name] = "7"
			}
		}
		sent, err := schema.Prepare([]byte("{"+strings.Join(members, ",")+"}"), true)
		expect.NoError(t, err)
		var got map[string]any
		expect.NoError(t, json.Unmarshal(sent, &got))
		expect.Equal(t, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestUnknownFields(t *testing.T) {
	const a, b = `{"properties":{"alpha":{}}}`, `{"properties":{"beta":{}}}`
	const onlyA, onlyB = `{"properties":{"alpha":{}},"additionalProperties":false}`, `{"properties":{"beta":{}},"additionalProperties":false}`
	for _, c := range []struct{ schema, value, want string }{
		{`{"properties":{"dryRun":{}}}`, `{"dry_run":true}`, "x.dry_run is not a known field (did you mean dryRun?)"},
		{onlyA, `{"alpah":1}`, "x.alpah is not a known field (did you mean alpha?)"},
		{`{"items":` + a + `}`, `[{},{"other":1}]`, "x[1].other is not a known field (there are alpha)"},
		{`{"items":` + a + `}`, `[` + strings.Repeat(`{"alpha":1},`, 60_000) + `{"Alpha":1}]`, "x[60000].Alpha is not a known field (did you mean alpha?)"},
		{`{"additionalProperties":` + a + `}`, `{"k":{"Alpha":1}}`, "x.k.Alpha is not a known field (did you mean alpha?)"},
		{`{"$ref":"#"}`, `{"x":{"X":1}}`, "x.x.X is not a known field (did you mean x?)"},
		{`{"anyOf":[` + a + `,{"type":"null"}]}`, `{"Alpha":1}`, "x.Alpha is not a known field (did you mean alpha?)"},
		{`{"oneOf":[` + a + `,` + b + `]}`, `{"Beta":1}`, "x.Beta is not a known field (did you mean beta?)"},
		{`{"allOf":[` + onlyA + `,` + onlyB + `]}`, `{"alpha":1,"Beta":1}`, "x.Beta is not a known field (did you mean beta?)"},
		{`{"properties":{"alpha":{}},"anyOf":[{"required":["alpha"]},{}]}`, `{"alpha":1}`, ""},
		{`{"allOf":[` + onlyA + `,` + onlyB + `]}`, `{"alpha":1,"beta":1}`, ""},
		{`{"allOf":[` + a + `],"additionalProperties":false}`, `{"alpha":1}`, ""},
		{`{"properties":{"kind":{}},"oneOf":[` + onlyA + `,` + onlyB + `]}`, `{"kind":1,"beta":1}`, ""},
		{`{"properties":{"alpha":{}},"if":{"required":["alpha"]},"then":` + b + `}`, `{"alpha":1,"beta":1}`, ""},
		{`{"properties":{"alpha":{}},"required":["beta"]}`, `{"beta":1}`, ""},
		{`{"properties":{"alpha":{}},"additionalProperties":true}`, `{"other":1}`, ""},
		{`{"properties":{"alpha":{}},"additionalProperties":{}}`, `{"other":1}`, ""},
		{`{"properties":{"alpha":{}},"patternProperties":{"^x-":{}}}`, `{"x-other":1}`, ""},
		{`{"properties":{"dryRun":{}},"additionalProperties":true,"x-unlisted":true}`, `{"other":1,"dry_run":1}`, "x.dry_run is not a known field (did you mean dryRun?)"},
		{`{"type":"object","properties":{}}`, `{"other":1}`, ""},
		{`{"anyOf":[` + a + `,{"type":"object"}]}`, `{"other":1}`, ""},
		{`{"allOf":[` + a + `,{}]}`, `{"other":1}`, ""},
		{`{"anyOf":[{"items":` + a + `},{"type":"array"}]}`, `[{"other":1}]`, ""},
		{`{"type":"array","enum":["name","size"]}`, `["name"]`, ""},
		{`{"type":"array","items":{"type":"string"},"enum":["name"]}`, `["nam"]`, "x[0] is wrong: value must be 'name'"},
		{`{"type":"integer","enum":["1","2"]}`, `1`, ""},
		{`{"type":"string","enum":["a"],"nullable":true}`, `null`, ""},
	} {
		args := `{"x":` + c.value + `}`
		if got := prepared(field(c.schema), args, false); got != c.want && (c.want != "" || got != args) {
			t.Errorf("%s with %.60s: got %.200s", c.schema, c.value, got)
		}
	}
}
