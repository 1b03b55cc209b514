package runtime_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"codemode/internal/store"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/runtime"
)

const pushScript = "return mock.push({branch: 'main'})"

func TestAnApprovedRunGoesOnOnceInAnotherProcess(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		w.gatePush(false)
		w.config.Servers[0].Parallel = 2
		first := w.start()
		parked := first.run(`const n = String(Math.random()); console.log('before');
			await Promise.all([mock.push.unchecked({branch: '<main>', id: 9007199254740993n}), mock.sleep({ms: 30}).then(() => mock.write({item: n}))]);
			return {item: n}`)
		id := parked.has(runtime.AwaitingApproval).says("mock.push", "`codemode approvals approve "+parked.Run.ID+"`").Run.ID
		w.called("write", 1)
		w.called("push", 0)
		if stats := first.Stats(); stats.MemoryUsed != 0 {
			t.Errorf("a parked run holds memory: %+v", stats)
		}
		_ = first.Close()

		replicas := []*process{w.start(), w.start()}
		p := replicas[0]
		p.got(p.Resume(t.Context(), runtime.Request{Caller: local, CanAsk: true}, id)).has(runtime.AwaitingApproval)
		pending, err := p.Approvals(t.Context())
		if err != nil || len(pending) != 1 || pending[0].ID != id || pending[0].Tool != "mock/push" || string(pending[0].Args) != `{"branch":"<main>","id":9007199254740993}` {
			t.Fatalf("pending: %+v, %v", pending, err)
		}
		p.decide(id, true)
		if _, err := p.Decide(t.Context(), id, false, "operator"); !errors.Is(err, runtime.ErrNoApproval) {
			t.Errorf("a second decision: %v", err)
		}
		p.got(p.Resume(t.Context(), runtime.Request{Caller: stranger}, id)).fails(runtime.CodeUnknownRun)

		answers := make([]reply, 8)
		var resumes sync.WaitGroup
		for i := range answers {
			resumes.Go(func() { answers[i] = replicas[i%2].resume(id) })
		}
		resumes.Wait()
		for _, answer := range answers {
			answer.is(w.mock.Called("write")[0]).says("before")
		}
		w.called("write", 1)
		w.called("push", 1)
	})
}

func TestAnApprovalCoversOneCall(t *testing.T) {
	w := newWorld(t)
	w.gatePush(false)
	p := w.start()
	id := p.run("return (await Promise.allSettled([1, 2, 3].map(() => mock.push({branch: 'main'})))).map(r => r.reason?.code ?? 'ok').sort()").Run.ID
	var seen []string
	for _, approve := range []bool{true, false, true} {
		pending, err := p.Approvals(t.Context())
		if err != nil || len(pending) != 1 || slices.Contains(seen, pending[0].ID) {
			t.Fatalf("pending: %+v, %v", pending, err)
		}
		seen = append(seen, pending[0].ID)
		p.decide(pending[0].ID, approve)
		p.resume(id)
	}
	p.resume(id).is(`["denied","ok","ok"]`).says("A person denied")
	w.called("push", 2)
}

func TestWaysForAParkedRunToEnd(t *testing.T) {
	w := newWorld(t)
	w.gatePush(false)
	p := w.start()
	park := func() string { return p.run("await mock.echo(); " + pushScript).has(runtime.AwaitingApproval).Run.ID }
	rewrite := func(id string, change func(*runtime.StoredRun)) {
		stored, err := w.store.LoadRun(t.Context(), local, id, time.Now())
		expect.NoError(t, err)
		change(stored)
		if swapped, err := w.store.SwapRun(t.Context(), stored); !swapped {
			t.Fatal(err)
		}
	}

	denied := park()
	p.decide(denied, false)
	p.resume(denied).fails(runtime.CodeDenied).says("line 1", "succeeded: mock.echo")

	cancelled := park()
	p.got(p.Cancel(t.Context(), local, cancelled)).fails(runtime.CodeCancelled).says("not sent: mock.push")

	expired := park()
	rewrite(expired, func(run *runtime.StoredRun) { run.Approval.Expires = time.Now().Add(-time.Second) })
	for _, id := range []string{cancelled, expired, "nonsense"} {
		if _, err := p.Decide(t.Context(), id, true, "operator"); !errors.Is(err, runtime.ErrNoApproval) {
			t.Errorf("deciding on %s: %v", id, err)
		}
	}
	p.resume(expired).fails(runtime.CodeDenied).says("expired")

	frozen := park()
	p.decide(frozen, true)
	w.config.Gates = append(w.config.Gates, proxy.Gate{Tools: []string{"mock/push"}, Action: proxy.Deny, Code: "frozen"})
	w.start().resume(frozen).fails("frozen")

	p.run("mock.push({branch: 'main'}); return 1").is("1").says("Not sent", "approval")
	w.called("push", 0)
}

func TestNothingIsSentWhenARunCannotBeParked(t *testing.T) {
	w := newWorld(t)
	w.gatePush(false)
	p, faulty := w.startFaulty()
	faulty.down.Store(true)
	p.run(pushScript).fails(runtime.CodeBusy).says("not sent").omits("connection refused")
	w.limits.Kept = 1024
	w.start().run(pushScript).fails(runtime.CodeBusy).says("limits.kept")
	w.called("push", 0)
}

func TestTheClockStandsStillWhileARunIsParked(t *testing.T) {
	inBubble(t, func(_ *testing.T, w *world) {
		w.gatePush(false)
		w.limits.Wall = 2 * time.Second
		p := w.start()
		p.run("return mock.echo()")
		id := p.run("return Promise.race([mock.push({branch: 'main'}), new Promise(r => setTimeout(r, 1900, 'too late'))])").has(runtime.AwaitingApproval).Run.ID
		time.Sleep(time.Hour)
		p.decide(id, true)
		p.resume(id).is(`{"pushed":"main"}`)
	})
}

const accept = `{"action":"accept","content":{"allow":true}}`

var asking = runtime.Request{Caller: local, CanAsk: true, Wait: true}

func (p *process) ask(code string) reply {
	p.t.Helper()
	request := asking
	request.Code = code
	got := p.send(request)
	if got.Question == nil {
		p.t.Fatalf("no question in %+v: %s", got.Run, got.Text())
	}
	return got
}

func (p *process) answer(asked reply, result string) reply {
	return p.got(p.Reply(p.t.Context(), asking, asked.Question.Handle, json.RawMessage(result)))
}

func TestTheCallerApprovesWhereTheGateAllowsIt(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		w.gatePush(true)
		p, other := w.start(), w.start()
		asked := p.ask(`return mock.push({branch: 'ma\u202ein'})`)
		if params := string(asked.Question.Params); !strings.Contains(params, "mock/push") || !strings.Contains(params, `ma\\u202ein`) {
			t.Errorf("the question is %s", params)
		}
		asked.omits(asked.Question.Handle)
		p.got(p.Reply(t.Context(), runtime.Request{Caller: stranger}, asked.Question.Handle, json.RawMessage(accept))).fails(runtime.CodeUnknownRun)
		if dismissed := other.answer(asked, `{"action":"cancel"}`).has(runtime.AwaitingApproval); dismissed.Question != nil {
			t.Error("a dismissed question was put again at once")
		}
		other.answer(asked, accept).fails(runtime.CodeUnknownRun)
		w.called("push", 0)

		other.answer(p.got(p.Resume(t.Context(), asking, asked.Run.ID)), accept).has(runtime.Done)
		p.answer(p.ask(pushScript), `{"action":"accept","content":{"allow":false}}`).fails(runtime.CodeDenied)
		w.called("push", 1)

		w.gatePush(false)
		if got := w.start().send(runtime.Request{Code: pushScript, CanAsk: true, Wait: true}).has(runtime.AwaitingApproval); got.Question != nil {
			t.Error("the caller was asked at a gate that does not allow it")
		}
	})
}

func TestAServersQuestionReachesTheUser(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		w.mock.MCP.AddTool(mcp.NewTool("greet"), func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if word := server.ElicitationResponse(call.Params.InputResponses, "who"); word != nil {
				content, err := json.Marshal(word.Content)
				return mcp.NewToolResultText(string(content)), err
			}
			question := mcp.ElicitationParams{Message: "Who are you?", RequestedSchema: map[string]any{"type": "object"}}
			return server.NewInputRequestBuilder("state").Elicit("who", question).ToolResult(), nil
		})
		owner, other := w.start(), w.start()
		first := owner.ask("return (await Promise.all([mock.greet(), mock.greet()])).map(r => r.name).sort()").has(runtime.Running)
		if !strings.Contains(string(first.Question.Params), "Who are you?") {
			t.Errorf("the question is %s", first.Question.Params)
		}
		second := other.answer(first, `{"action":"accept","content":{"name":"a"}}`).has(runtime.Running)
		owner.answer(second, `{"action":"accept","content":{"name":"b"}}`).is(`["a","b"]`)
		owner.run("return mock.greet()").fails(runtime.CodeException)
	})
}

func TestApprovalsAreAskedInTheScriptsOrder(t *testing.T) {
	w := newWorld(t)
	w.gatePush(false)
	p := w.start()
	p.run("await Promise.all(Array.from({length: 40}, (_, i) => mock.push.unchecked({branch: 'b' + i, pad: i ? [] : Array(2e4).fill(1)})))").
		has(runtime.AwaitingApproval).says(`"b0"`)
}

func TestOnlyAFilledFormIsAPersonsDecision(t *testing.T) {
	w := newWorld(t)
	w.gatePush(true)
	p := w.start()
	for _, automatic := range []string{`{"action":"accept"}`, `{"action":"accept","content":{}}`, `{"action":"accept","content":{"allow":"true"}}`,
		`{"action":"accept","content":{"restOfRun":true}}`, `{"action":"decline"}`, `{"action":"decline","content":{"allow":true}}`} {
		asked := p.ask(pushScript)
		expect.Contains(t, string(asked.Question.Params), `"required":["allow"]`)
		p.answer(asked, automatic).has(runtime.AwaitingApproval).says("not a person's decision", "codemode approvals approve").omits("denied")
	}
	w.called("push", 0)
	decisions, err := w.store.AuditLog(t.Context(), store.AuditQuery{Kind: store.AuditAdmin})
	if err != nil || len(decisions) > 0 {
		t.Errorf("decisions: %+v, %v", decisions, err)
	}
}

func TestAToolCanBeApprovedForTheRestOfOneRun(t *testing.T) {
	w := newWorld(t)
	w.config.Gates = []proxy.Gate{{Tools: []string{"mock/push", "mock/write"}, Action: proxy.Approve, CallerMayApprove: true}}
	p, other := w.start(), w.start()
	asked := p.ask("await Promise.all(['a', 'b'].map(branch => mock.push({branch}))); await mock.write({item: 'a'}); " + pushScript)
	next := p.answer(asked, `{"action":"accept","content":{"allow":true,"restOfRun":true}}`).has(runtime.AwaitingApproval).says("mock.write")
	other.answer(next, accept).is(`{"pushed":"main"}`)
	p.run(pushScript).has(runtime.AwaitingApproval)
	w.called("push", 3)
}

func TestAnApprovalIsForOneServerAndItsGates(t *testing.T) {
	for name, edit := range map[string]func(*world){
		"server": func(w *world) { w.config.Servers[0].URL = testkit.NewMock(w.t).URL },
		"gates": func(w *world) {
			w.config.Gates = append(w.config.Gates, proxy.Gate{Tools: []string{"mock/*"}, Action: proxy.Approve, Code: "release_freeze"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.gatePush(false)
			before := w.start()
			id := before.run(pushScript).Run.ID
			before.decide(id, true)
			w.config.Servers = slices.Clone(w.config.Servers)
			edit(w)
			after := w.start()
			after.resume(id).has(runtime.AwaitingApproval).says(id+"-2", "earlier approval does not cover")
			w.called("push", 0)
			after.decide(id+"-2", true)
			after.resume(id).is(`{"pushed":"main"}`)
		})
	}
}

// otherVersion shows a process the parked runs as another version of codemode would have written them.
type otherVersion struct {
	*store.Store
	snapshot, journal []byte
}

func (s otherVersion) LoadSnapshot(context.Context, string, int64) ([]byte, bool, error) {
	return s.snapshot, true, nil
}

func (s otherVersion) LoadRun(ctx context.Context, caller proxy.Caller, id string, now time.Time) (*runtime.StoredRun, error) {
	run, err := s.Store.LoadRun(ctx, caller, id, now)
	if run != nil && s.journal != nil {
		run.Journal = s.journal
	}
	return run, err
}

func TestAProcessThatCannotResumeARunLeavesItParked(t *testing.T) {
	w := newWorld(t)
	w.gatePush(false)
	p := w.start()
	id := p.run("await mock.echo(); " + pushScript).Run.ID
	p.decide(id, true)

	w.options.Store = otherVersion{Store: w.store, snapshot: []byte("of another engine")}
	stranger := w.start()
	stranger.resume(id).fails(runtime.CodeInterrupted).says("succeeded: mock.echo", "not sent: mock.push", pushScript, "stays parked")
	expect.Equal(t, stranger.Stats().MemoryUsed, 0)
	w.options.Store = otherVersion{Store: w.store, journal: []byte(`{"Format":99}`)}
	w.start().resume(id).fails(runtime.CodeInterrupted)
	w.called("push", 0)

	p.resume(id).is(`{"pushed":"main"}`)
}

func TestADecisionWakesAWaitingResumeAtOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.gatePush(false)
		p := w.start()
		id := p.run(pushScript).Run.ID
		const delay = 10*time.Second + 123*time.Millisecond
		time.AfterFunc(delay, func() { p.decide(id, true) })
		asked := time.Now()
		p.resume(id).is(`{"pushed":"main"}`)
		expect.Equal(t, time.Since(asked), delay)
	})
}
