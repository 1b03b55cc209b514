package gate_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"codemode/internal/testkit/expect"
	"codemode/proxy/gate"
)

func Example() {
	condition, _ := new(gate.Compiler).Compile(`tenant != "staff" && args.amount > 100`)
	fmt.Println(condition.Holds(context.Background(), &gate.Input{Args: []byte(`{"amount":100.5}`), Tenant: "acme"}))
	fmt.Println(condition.ForTenant("acme"))
	fmt.Println(condition.ForTenant("staff"))
	// Output:
	// true <nil>
	// args.amount > 100
	// false
}

func TestHolds(t *testing.T) {
	var compiler gate.Compiler
	for _, c := range [][3]string{
		{`args.id == 9007199254740993`, `{"id":9007199254740993}`, "true"},
		{`args.id == 9007199254740993`, `{"id":9007199254740992}`, "false"},
		{`args.id == 18446744073709551615u`, `{"id":18446744073709551615}`, "true"},
		{`args.n > 100`, `{"n":1e999}`, "true"},
		{`args.n == 100`, `{"n":1e2}`, "true"},
		{`args.n in [1, 2]`, `{"n":2.0}`, "true"},
		{`args.branch == "main"`, `{"br\u0061nch":"m\u0061in"}`, "true"},
		{`args.?force.orValue(false)`, `{}`, "false"},
		{`has(args.a) && args.a == null`, `{"a":null}`, "true"},
		{`args.files.exists(f, f.path.lowerAscii().endsWith(".env"))`, `{"files":[{"path":"a"},{"path":"b.ENV"}]}`, "true"},
		{`tool.startsWith("git/") && tenant == "acme"`, `{}`, "true"},
		{`destructive && !readOnly`, `{"a":1,"a":2}`, "true"},
		{`size(args.a) > 1`, `{"a":[` + strings.Repeat("1,", 1_000_000) + `1]}`, "1,000,000 values"},
		{`args.mode == "force"`, `{"mode":"x","FORCE":1}`, "false"},
		{`args.name == "a"`, `{"name":"a","tags":[{"Name":"b"}]}`, "true"},
		{`args.files.exists(f, f.path == "a")`, `{"files":[{"path":"b","PATH":"a"}]}`, `write "PATH" as "path"`},
		{`args.branch == "main"`, `{}`, "no such key"},
		{`args.n > 100`, `{"n":"1000"}`, "no such overload"},
		{`args.body.force == true`, `{"body":{"force":"True"}}`, "take for the same"},
		{`args.?force.orValue(false) == true`, `{"force":1}`, "take for the same"},
		{`args.dry != false`, `{"dry":"no"}`, "take for the same"},
		{`args.branch == "main"`, `{"branch":["x","main"]}`, "take for the same"},
		{`args.branch in ["main", "live"]`, `{"branch":[["live"]]}`, "take for the same"},
		{`args.id == "7"`, `{"id":7}`, "take for the same"},
		{`7 in args.ids`, `{"ids":["7.0"]}`, "take for the same"},
		{`args.id == 7 || args.id == "7"`, `{"id":"7"}`, "true"},
		{`args.id in [7, "7"]`, `{"id":"7"}`, "true"},
		{`args.limit == "all"`, `{"limit":5}`, "false"},
		{`args.force != true`, `{"force":"auto"}`, "true"},
		{`args.branch == "main"`, `{"branch":["x"]}`, "false"},
		{`args.branch == "main"`, `{"branch":null}`, "false"},
		{`"main" in args.branches`, `{"branches":"main"}`, "no such overload"},
		{`args.n`, `{"n":1}`, "neither true nor false"},
		{`args.branch == "main"`, `{"branch":"main","branch":"x"}`, "duplicate"},
		{`args.branch == "main"`, `{"branch":"x","Branch":"main"}`, `write "Branch" as "branch"`},
		{`"force" in args`, `{"FORCE":true}`, `write "FORCE" as "force"`},
		{`args.?force.orValue(false)`, `{"Force":true}`, `write "Force" as "force"`},
		{`args.a.all(x, args.a.all(y, args.a.all(z, true)))`, `{"a":[` + strings.Repeat("1,", 5000) + `1]}`, "interrupted"},
	} {
		condition, err := compiler.Compile(c[0])
		expect.NoError(t, err)
		holds, err := condition.Holds(t.Context(), &gate.Input{Args: []byte(c[1]), Tool: "git/push", Tenant: "acme", Destructive: true})
		got := fmt.Sprint(holds)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c[2]) {
			t.Errorf("%s on %.80s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}
