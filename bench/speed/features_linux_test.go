package speed

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"codemode/internal/testkit"
)

// A feature is timed at each of its sizes, through each door.
type feature struct {
	name  string
	sizes []int
	unit  string
	setup func(size int) setup
	// step prepares one timed turn, which fails on a wrong answer.
	step func(size int) step
}

type step func(testing.TB, *testkit.Home, door)

// ask is a step of one call, whose answer must hold some text.
func ask(tool, argument, value, want string) step {
	return func(tb testing.TB, _ *testkit.Home, d door) {
		if got := d.call(tool, argument, value); !strings.Contains(got, want) {
			tb.Fatalf("want %q in the answer, got %.600s", want, got)
		}
	}
}

// script is a step that runs code, which must return [want].
func script(want any, format string, args ...any) step {
	return ask("execute", "code", fmt.Sprintf(format, args...), fmt.Sprintf("[%v]", want))
}

func always(s setup) func(int) setup { return func(int) setup { return s } }

func features() []feature {
	megabytes, plain := []int{1, 10, 30}, always(setup{})
	lines := func(kind string) func(int) step {
		return func(mb int) step {
			return script(strings.Count(payload(kind, mb), "7: "), `
				const text = await mock.data({kind: %q, mb: %d});
				return [text.split("\n").filter(line => line.includes("7: ")).length]`, kind, mb)
		}
	}
	countOpen := func(source string, rows int) step {
		return script((rows+2)/3, `return [(await %s).filter(row => row.state === "open").length]`, source)
	}
	rowsOf := func(server string) func(int) step {
		return func(mb int) step {
			return countOpen(fmt.Sprintf(`%s.data({kind: "json", mb: %d})`, server, mb), mb*rowsPerMegabyte)
		}
	}
	return []feature{
		{"trivial", []int{1}, "run", plain, func(int) step { return script(42, "return [40 + 2]") }},
		{"json", megabytes, "MB", plain, rowsOf("mock")},
		{"json-from-child", []int{1, 10}, "MB", always(setup{child: true}), rowsOf("child")},
		{"text", megabytes, "MB", plain, lines("text")},
		{"unicode", megabytes, "MB", plain, lines("unicode")},
		{"returned-whole", []int{1, 10}, "MB", plain, func(mb int) step {
			return ask("execute", "code", fmt.Sprintf(`return mock.data({kind: "json", mb: %d})`, mb), "codemode.result")
		}},
		{"arguments", []int{1, 10}, "MB", plain, func(mb int) step {
			return script(len(payload("json", mb)), `return [+await mock.measure({content: await mock.data({kind: "json", mb: %d})})]`, mb)
		}},
		{"copy", megabytes, "MB", always(setup{servers: 1}), func(mb int) step {
			return script(len(payload("text", mb)), `return [+await s0.measure({content: await mock.data.text({kind: "text", mb: %d})})]`, mb)
		}},
		{"image", []int{1, 10}, "MB", plain, func(mb int) step {
			return ask("execute", "code", fmt.Sprintf(`return mock.data({kind: "image", mb: %d})`, mb), "[image ")
		}},
		{"javascript", []int{10, 1000}, "lines", plain, func(lines int) step {
			return script(lines, "let n = 0;\n%sreturn [n]", strings.Repeat("n = ((a) => a + 1)(n);\n", lines))
		}},
		{"typescript", []int{10, 1000}, "lines", plain, func(lines int) step {
			return script(lines, "let n = 0;\n%sreturn [n]", strings.Repeat("n = ((a: number): number => a + 1)(n);\n", lines))
		}},
		{"calls-in-turn", []int{100, 1000}, "calls", plain, func(calls int) step {
			return script(calls, `let n = 0; while (n < %d) n = (await mock.echo({value: n + 1})).value; return [n]`, calls)
		}},
		{"calls-at-once", []int{100, 1000}, "calls", plain, func(calls int) step {
			return script(calls, `
				const all = await Promise.all(Array.from({length: %d}, (_, value) => mock.echo({value})));
				return [all.filter((r, i) => r.value === i).length]`, calls)
		}},
		{"servers-call", []int{60, 600}, "servers", withServers, func(int) step {
			return script(7, `return [(await s59.echo({value: 7})).value]`)
		}},
		{"servers-search", []int{60, 600}, "servers", withServers, func(int) step {
			return ask("search", "query", "delete a ticket in the s59 workspace", "s59.delete_ticket")
		}},
		{"openapi-calls", []int{100}, "calls", always(setup{api: true}), func(calls int) step {
			return script(calls, `let n = 0; while (n < %d) n += (await api.rows({count: 1})).length; return [n]`, calls)
		}},
		{"openapi-json", []int{1, 10}, "MB", always(setup{api: true}), func(mb int) step {
			return countOpen(fmt.Sprintf("api.rows({count: %d})", mb*rowsPerMegabyte), mb*rowsPerMegabyte)
		}},
		{"skill", []int{20, 200}, "skills", func(n int) setup { return setup{skills: n} }, func(int) step {
			return ask("search", "skill", "job-7", "get_invoice(")
		}},
		{"park", []int{0, 1, 10}, "MB", always(setup{settings: map[string]any{
			"gates": []any{map[string]any{"tools": []string{"mock/echo"}, "action": "approve", "code": "held"}},
		}}), parkAndResume},
	}
}

func withServers(count int) setup { return setup{servers: count} }

// parkAndResume parks a run that holds some data. Its time includes the command that approves.
func parkAndResume(mb int) step {
	code := fmt.Sprintf(`const rows = await mock.data({kind: "json", mb: %d}); await mock.echo({}); return [rows.length]`, mb)
	resumeHint := regexp.MustCompile(`"resume": ?"([^"]+)"`)
	return func(tb testing.TB, home *testkit.Home, d door) {
		parked := d.call("execute", "code", code)
		run := resumeHint.FindStringSubmatch(parked)
		if run == nil {
			tb.Fatalf("the run did not park: %s", parked)
		}
		home.Output("approvals", "approve", run[1])
		ask("execute", "resume", run[1], fmt.Sprintf("[%d]", mb*rowsPerMegabyte))(tb, home, d)
	}
}

func BenchmarkFeature(b *testing.B) {
	for _, f := range features() {
		for _, size := range f.sizes {
			b.Run(fmt.Sprintf("%s/%d%s", f.name, size, f.unit), func(b *testing.B) {
				home, step := newHome(b, f.setup(size)), f.step(size)
				for _, way := range doors {
					b.Run(way.name, func(b *testing.B) {
						d := way.open(b, home)
						measure(b, d, func() { step(b, home, d) })
					})
				}
			})
		}
	}
}

// TestFeaturesAnswer keeps the benchmarks in working order, taking the doors in turn.
func TestFeaturesAnswer(t *testing.T) {
	for i, f := range features() {
		t.Run(f.name, func(t *testing.T) {
			home := newHome(t, f.setup(f.sizes[0]))
			f.step(f.sizes[0])(t, home, doors[i%len(doors)].open(t, home))
		})
	}
}
