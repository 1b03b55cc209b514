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

	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/runtime"
)

const pushScript = "return mock.push({branch: 'main'})"

func TestAnApprovedRunGoesOnOnceInAnotherProcess(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		w.gatePush(false)
		first := w.start()
		parked := first.run(`const n = String(Math.random()); console.log('before');
			await Promise.all([mock.push({branch: '<main>', id: 9007199254740993n}), mock.sleep({ms: 30}).then(() => mock.write({item: n}))]);
			return {item: n}`)
		id := parked.has(runtime.AwaitingApproval).says(parked.Run.ID, "mock.push").omits("approvals approve").Run.ID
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

	upgraded := park()
	rewrite(upgraded, func(run *runtime.StoredRun) { run.Snapshot = []byte("of another engine") })
	p.decide(upgraded, true)
	p.resume(upgraded).fails(runtime.CodeInterrupted).says("succeeded: mock.echo", "not sent: mock.push", pushScript)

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
	w := newWorld(t)
	w.gatePush(false)
	w.limits.Wall = 2 * time.Second
	p := w.start()
	p.run("return mock.echo()")
	id := p.run("return Promise.race([mock.push({branch: 'main'}), new Promise(r => setTimeout(r, 1900, 'too late'))])").has(runtime.AwaitingApproval).Run.ID
	time.Sleep(w.limits.Wall)
	p.decide(id, true)
	p.resume(id).is(`{"pushed":"main"}`)
}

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
		const accept = `{"action":"accept"}`
		p.got(p.Reply(t.Context(), runtime.Request{Caller: stranger}, asked.Question.Handle, json.RawMessage(accept))).fails(runtime.CodeUnknownRun)
		if dismissed := other.answer(asked, `{"action":"cancel"}`).has(runtime.AwaitingApproval); dismissed.Question != nil {
			t.Error("a dismissed question was put again at once")
		}
		other.answer(asked, accept).fails(runtime.CodeUnknownRun)
		w.called("push", 0)

		other.answer(p.got(p.Resume(t.Context(), asking, asked.Run.ID)), accept).has(runtime.Done)
		p.answer(p.ask(pushScript), `{"action":"decline"}`).fails(runtime.CodeDenied)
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
	p.run("await Promise.all(Array.from({length: 40}, (_, i) => mock.push({branch: 'b' + i, pad: i ? [] : Array(2e4).fill(1)})))").
		has(runtime.AwaitingApproval).says(`"b0"`)
}
