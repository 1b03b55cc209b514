package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"codemode/catalog"
	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

func reviewGate() proxy.Gate {
	return proxy.Gate{Tools: []string{"mock/push"}, When: `args.branch == "main"`, After: []string{"mock/show_diff"}, Code: "diff_not_reviewed", Skill: "release"}
}

func gated(t testing.TB, gates ...proxy.Gate) (proxy.Config, *testkit.Mock) {
	mock := testkit.NewMock(t)
	config := serving(remote("mock", mock.URL))
	config.Gates, config.Skills = gates, []*catalog.Skill{{Name: "release"}}
	return config, mock
}

func pushMain(run string) proxy.Call {
	call := callOf("mock/push", `{"branch":"main"}`)
	call.Run = run
	return call
}

func finish(t testing.TB, view *proxy.View, run string, tools ...string) {
	t.Helper()
	expect.NoError(t, view.Finished(t.Context(), run, tools))
}

func passes(t testing.TB, view *proxy.View, call proxy.Call) {
	t.Helper()
	if _, err := view.Call(t.Context(), call); err != nil {
		t.Fatal(err)
	}
}

func eachStore(t *testing.T, test func(*testing.T, proxy.Options)) {
	storetest.Each(t, func(t *testing.T, s *store.Store) { test(t, proxy.Options{Store: s}) })
}

func TestAfterOpensOnceForALaterRunOfTheSameCaller(t *testing.T) {
	eachStore(t, func(t *testing.T, options proxy.Options) {
		config, mock := gated(t, reviewGate())
		hub := open(t, options, config)
		view := hub.View(local)
		text(t, view, "mock/push", `{"branch":"topic"}`)
		fails[*proxy.Refusal](t, view, pushMain("1"), "diff_not_reviewed", "mock.show_diff", `skill: "release"`)

		begunEarlier := pushMain("0")
		begunEarlier.Started = time.Now().Add(-time.Second)
		finish(t, view, "1", "mock/show_diff")
		finish(t, view, "2", "mock/show_diff")
		fails[*proxy.Refusal](t, view, pushMain("1"))
		fails[*proxy.Refusal](t, view, begunEarlier)
		fails[*proxy.Refusal](t, hub.View(proxy.Caller{ID: "another"}), pushMain("3"))
		fails[*proxy.BadArguments](t, view, callOf("mock/push", `{"branch":[]}`))
		apply(t, hub, config)

		var racers sync.WaitGroup
		for i := range 8 {
			racers.Go(func() { _, _ = view.Call(t.Context(), pushMain(fmt.Sprint("race", i))) })
		}
		racers.Wait()
		if got := mock.Called("push"); len(got) != 2 {
			t.Errorf("pushed %v", got)
		}
	})
}

func TestAfterExpires(t *testing.T) {
	eachStore(t, func(t *testing.T, options proxy.Options) {
		gate := reviewGate()
		gate.Within = time.Millisecond
		config, _ := gated(t, gate)
		view := open(t, options, config).View(local)
		finish(t, view, "1", "mock/show_diff")
		time.Sleep(5 * time.Millisecond)
		fails[*proxy.Refusal](t, view, pushMain("2"))
	})
}

func TestStoppedCallUsesNothingUp(t *testing.T) {
	tested := proxy.Gate{Tools: []string{"mock/p*"}, After: []string{"mock/rows", "mock/say"}, Code: "not_tested"}
	approval := proxy.Gate{Tools: []string{"mock/push"}, Action: proxy.Approve, Reason: "Pushes are checked"}
	config, _ := gated(t, approval, reviewGate(), tested, tested)
	view := open(t, proxy.Options{}, config).View(local)
	approved := pushMain("9")

	fails[*proxy.Refusal](t, view, approved, "diff_not_reviewed")
	finish(t, view, "1", "mock/show_diff", "mock/rows")
	fails[*proxy.Refusal](t, view, pushMain("2"), "not_tested", "mock.say", "!mock.rows")
	finish(t, view, "2", "mock/say")
	asked := failure[*proxy.NeedsApproval](t, view, pushMain("3"), "Pushes are checked.")
	if asked.CallerMayApprove {
		t.Error("the caller may approve")
	}
	byCaller := approved
	byCaller.Approvals = []proxy.Approval{{Fingerprint: asked.Fingerprint, ByCaller: true}}
	approved.Approvals = []proxy.Approval{{Fingerprint: asked.Fingerprint}}
	fails[*proxy.NeedsApproval](t, view, byCaller)
	passes(t, view, approved)
	fails[*proxy.Refusal](t, view, approved)
}

func TestUnsentCallGivesItsOpeningBack(t *testing.T) {
	var down atomic.Bool
	servers := fleet{call: func(context.Context) error {
		if down.Load() {
			return downstream.ErrNotSent
		}
		return nil
	}}
	config := serving(command("s"))
	config.Gates = []proxy.Gate{{Tools: []string{"s/echo"}, After: []string{"s/look"}}}
	view := open(t, servers.options(), config).View(local)
	finish(t, view, "1", "s/look")
	down.Store(true)
	fails[*proxy.Failure](t, view, callOf("s/echo", ""))
	down.Store(false)
	passes(t, view, callOf("s/echo", ""))
	fails[*proxy.Refusal](t, view, callOf("s/echo", ""))
}

func TestLostStoreKeepsTheGateShut(t *testing.T) {
	kept := storetest.Open(t, store.Options{})
	config, mock := gated(t, reviewGate())
	view := open(t, proxy.Options{Store: kept}, config).View(local)
	finish(t, view, "1", "mock/show_diff")
	_ = kept.Close()
	fails[*proxy.Failure](t, view, pushMain("2"), "store", "try again")
	text(t, view, "mock/push", `{"branch":"topic"}`)
	if view.Finished(t.Context(), "2", []string{"mock/show_diff"}) == nil || len(mock.Called("push")) != 1 {
		t.Error("the loss went unnoticed")
	}
}

func TestFailingExpressionRefusesEvenWithApproval(t *testing.T) {
	config, _ := gated(t, proxy.Gate{Tools: []string{"mock/echo"}, When: "args.amount > 100", Action: proxy.Approve, Code: "large"})
	view := open(t, proxy.Options{}, config).View(local)
	call := callOf("mock/echo", `{}`)
	asked := failure[*proxy.NeedsApproval](t, view, callOf("mock/echo", `{"amount":101}`))
	call.Approvals = []proxy.Approval{{Fingerprint: asked.Fingerprint}}
	fails[*proxy.Refusal](t, view, call, "large", "amount")
}

func TestRulesAreStatedInPlainWords(t *testing.T) {
	config, _ := gated(t, reviewGate())
	tools := discovered(t, open(t, proxy.Options{}, config).View(local))
	holds(t, tools.Signature(tools.Tool("mock", "push")), `Refused when args.branch == "main", unless you called mock.show_diff`, "diff_not_reviewed", "release")
}

func TestValidateNamesEachMistake(t *testing.T) {
	shared := command("shared")
	shared.Shared, shared.Args = true, []string{"${TENANT}"}
	err := proxy.Validate(proxy.Config{
		Servers: []proxy.Server{command("my-git"), command("a/b"), shared},
		Pinned:  []string{"pinless/x", "bare", "*/x"},
		Tenants: map[string]proxy.Tenant{"a": {Tools: []string{"own/*", "*"}, Servers: []proxy.Server{command("own")}}, "b": {Tools: []string{"own/x"}}},
		Gates: []proxy.Gate{
			{Tools: []string{"my-gti/push"}, After: []string{"gone/x"}, When: "arg.x == 1"},
			{Action: "warn", When: "1 + 1"},
		},
	})
	holds(t, fmt.Sprint(err), `"a/b"`, "shared server", "pinless", `"bare"`, "is a pattern", "tenants.b.tools", "!tenants.a.tools", "did you mean my-git?",
		"gates[0].after", "gates[0].when", "gates[1].tools", "gates[1].action", "true or false")
}

func TestCheckReportsWhatMatchesNothing(t *testing.T) {
	config, _ := gated(t, proxy.Gate{Tools: []string{"mock/psuh", "mock/write", "down/x"}, After: []string{"mock/say"}, Skill: "gone"})
	config.Servers[0].DisabledTools = []string{"Say", "wrte", "retired"}
	config.Servers = append(config.Servers, proxy.Server{Spec: downstream.Spec{Name: "down", Command: "x"}, Problem: "TOKEN is not set"})
	report := open(t, proxy.Options{}, config).Check(t.Context())
	holds(t, fmt.Sprint(report.Problems), `"mock/psuh" matches no tool; did you mean mock/push`, `"mock/say"`, `!"mock/write"`, "!down/x",
		`"wrte", which matches no tool, and write is still enabled`)
	holds(t, fmt.Sprint(report.Warnings), `"retired"`, `!"Say"`, `no skill "gone"`)
	if report.Servers[0].Status.Error != "TOKEN is not set" || report.Servers[1].Status.Error != "" {
		t.Errorf("got %+v", report.Servers)
	}
}

// BenchmarkGates times a call to a real stdio server, alone and with 100 gates and 500 skills. In
// "spread", one of the gates is on the tool that is called; in "stacked", all are.
func BenchmarkGates(b *testing.B) {
	for _, name := range []string{"none", "spread", "stacked"} {
		config := serving(child(b, "mock"))
		for i := range 100 {
			gate := proxy.Gate{Tools: []string{"mock/push"}, When: fmt.Sprintf(`args.branch == "release-%d"`, i)}
			if name == "spread" && i > 0 {
				gate.Tools = []string{fmt.Sprintf("mock/tool%d*", i)}
			}
			if name != "none" {
				config.Gates = append(config.Gates, gate)
				for _, skill := range numbered(fmt.Sprint("skill", i, "-"), 5) {
					config.Skills = append(config.Skills, &catalog.Skill{Name: skill})
				}
			}
		}
		b.Run(name, func(b *testing.B) { benchmarkCall(b, open(b, proxy.Options{}, config), "mock/push") })
	}
}

// BenchmarkCall times the hub's own part of a call, which must not grow with the catalog.
func BenchmarkCall(b *testing.B) {
	for _, tools := range []int{10, 50_000} {
		servers := fleet{list: func(context.Context, downstream.Spec) (*downstream.Listing, error) {
			return listingOf(numbered("t", tools)...), nil
		}}
		b.Run(fmt.Sprint(tools, " tools"), func(b *testing.B) { benchmarkCall(b, open(b, servers.options(), serving(command("s"))), "s/t1") })
	}
}

func benchmarkCall(b *testing.B, hub *proxy.Hub, id string) {
	view, call := hub.View(local), callOf(id, `{"branch":"topic"}`)
	passes(b, view, call)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := view.Call(b.Context(), call); errors.Join(err, view.Finished(b.Context(), "", nil)) != nil {
			b.Fatal(err)
		}
	}
}

func TestAConditionSeesWhatTheToolDeclares(t *testing.T) {
	servers := fleet{list: func(context.Context, downstream.Spec) (*downstream.Listing, error) {
		listing := listingOf("look", "edit", "drop", "reset")
		listing.Tools[0].ReadOnly, listing.Tools[2].Destructive, listing.Tools[3].Destructive = true, true, true
		return listing, nil
	}}
	config := serving(command("s"))
	config.Gates = []proxy.Gate{
		{Tools: []string{"*"}, When: `destructive && tool != "s/reset"`, Code: "destroys"},
		{Tools: []string{"*"}, When: `args.?force.orValue(false) && !readOnly`, Code: "forces"},
		{Tools: []string{"*"}, When: `has(args.all)`, Code: "sweeps"},
	}
	view := open(t, servers.options(), config).View(local)
	fails[*proxy.Refusal](t, view, callOf("s/drop", ""), "destroys")
	fails[*proxy.Refusal](t, view, callOf("s/edit", `{"force":true}`), "forces")
	text(t, view, "s/reset", "")
	text(t, view, "s/look", `{"force":true}`)

	tools := discovered(t, view)
	holds(t, tools.Signature(tools.Tool("s", "look")), "!destroys", "!forces", "sweeps")
	holds(t, tools.Signature(tools.Tool("s", "reset")), "!destroys", "forces", "sweeps")
	holds(t, tools.Signature(tools.Tool("s", "drop")), "destroys", "forces", "sweeps")
}
