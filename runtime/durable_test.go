package runtime_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/runtime"
)

// onEachStore runs a test in a world whose requests answer "running" soon.
func onEachStore(t *testing.T, test func(*testing.T, *world)) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		w := newWorld(t)
		w.store, w.limits.Reply = s, 50*time.Millisecond
		test(t, w)
	})
}

// addBuild adds the tool "build", whose calls end when the returned function is called.
func (w *world) addBuild() (finish func()) {
	finished := make(chan struct{})
	w.mock.MCP.AddTool(mcp.NewTool("build"), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		select {
		case <-finished:
		case <-ctx.Done():
		}
		return mcp.NewToolResultText("built"), nil
	})
	finish = sync.OnceFunc(func() { close(finished) })
	w.t.Cleanup(finish)
	return finish
}

const longScript = "await mock.write({item: 'a'}); return mock.build()"

func TestALongRunIsResumedInAnyProcess(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		finish := w.addBuild()
		owner, other := w.start(), w.start()
		var progress []string
		first := owner.send(runtime.Request{Code: longScript, Progress: func(message string) { progress = append(progress, message) }})
		id := first.has(runtime.Running).says(first.Run.ID, "resume").Run.ID
		w.awaitCall("build")

		for _, p := range []*process{owner, other} {
			abandoned, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
			p.Resume(abandoned, runtime.Request{Caller: local, Wait: true}, id)
			cancel()
			testkit.Eventually(t, "progress is reported", func() bool {
				progress = nil
				p.got(p.Resume(t.Context(), runtime.Request{Caller: local, Progress: func(m string) { progress = append(progress, m) }}, id)).has(runtime.Running)
				return len(progress) > 0 && progress[0] == "1 call done, waiting for mock.build"
			})
			p.got(p.Resume(t.Context(), runtime.Request{Caller: stranger}, id)).fails(runtime.CodeUnknownRun)
			p.got(p.Cancel(t.Context(), stranger, id)).fails(runtime.CodeUnknownRun)
		}
		finish()
		for _, p := range []*process{other, owner, other} {
			p.resume(id).is("built")
			p.got(p.Cancel(t.Context(), local, id)).is("built")
		}
		w.called("write", 1)
		owner.resume("run_\x00").fails(runtime.CodeUnknownRun)
	})
}

func TestALongRunIsCancelledFromAnyProcess(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		owner, other := w.start(), w.start()
		for _, p := range []*process{owner, other} {
			id := owner.send(runtime.Request{Code: forever}).has(runtime.Running).Run.ID
			p.got(p.Cancel(t.Context(), local, id)).fails(runtime.CodeCancelled)
			other.resume(id).fails(runtime.CodeCancelled)
		}
		id := owner.send(runtime.Request{Code: forever}).Run.ID
		owner.CancelAll(local)
		other.resume(id).fails(runtime.CodeCancelled)
	})
}

// faultyStore is the store of a process that can lose it.
type faultyStore struct {
	*store.Store
	// A store that is full can still be read. With losesReply, the next change of state takes effect,
	// and the store is down before it can say so.
	down, full, losesReply atomic.Bool
	// file makes it a store that only this machine can reach.
	file  bool
	loads atomic.Int32
}

var errStoreDown = errors.New("connection refused")

func (s *faultyStore) Shared() bool { return !s.file }

func (s *faultyStore) takesNoWrites() bool { return s.down.Load() || s.full.Load() }

func (s *faultyStore) SwapRun(ctx context.Context, run *runtime.StoredRun) (bool, error) {
	if s.takesNoWrites() {
		return false, errStoreDown
	}
	swapped, err := s.Store.SwapRun(ctx, run)
	if s.losesReply.Swap(false) {
		s.down.Store(true)
		return false, errStoreDown
	}
	return swapped, err
}

func (s *faultyStore) TouchRun(ctx context.Context, id string) error {
	if s.takesNoWrites() {
		return errStoreDown
	}
	return s.Store.TouchRun(ctx, id)
}

func (s *faultyStore) KeepResults(ctx context.Context, quota int64, results ...*runtime.KeptResult) error {
	if s.down.Load() {
		return errStoreDown
	}
	return s.Store.KeepResults(ctx, quota, results...)
}

func (s *faultyStore) RenewRuns(ctx context.Context, ids []string, until time.Time) ([]runtime.Signal, error) {
	if s.takesNoWrites() {
		return nil, errStoreDown
	}
	return s.Store.RenewRuns(ctx, ids, until)
}

func (s *faultyStore) LoadRun(ctx context.Context, caller proxy.Caller, id string, now time.Time) (*runtime.StoredRun, error) {
	if s.down.Load() {
		return nil, errStoreDown
	}
	s.loads.Add(1)
	return s.Store.LoadRun(ctx, caller, id, now)
}

func (s *faultyStore) AbandonedRuns(ctx context.Context, before time.Time) ([]*runtime.StoredRun, error) {
	if s.down.Load() {
		return nil, errStoreDown
	}
	return s.Store.AbandonedRuns(ctx, before)
}

func (w *world) startFaulty() (*process, *faultyStore) {
	faulty := &faultyStore{Store: w.store}
	w.options.Store = faulty
	defer func() { w.options.Store = nil }()
	return w.start(), faulty
}

func TestStoredAnswersAreHeldToTheQuota(t *testing.T) {
	onEachStore(t, func(t *testing.T, w *world) {
		w.limits.Kept = 5000
		finish := make(chan struct{})
		w.mock.MCP.AddTool(mcp.NewTool("next"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			<-finish
			return mcp.NewToolResultText(""), nil
		})
		owner, other := w.start(), w.start()
		var ids []string
		for range 3 {
			ids = append(ids, owner.send(runtime.Request{Code: "await mock.next(); return 'x'.repeat(3000)"}).has(runtime.Running).Run.ID)
			finish <- struct{}{}
			owner.resume(ids[len(ids)-1]).has(runtime.Done)
		}
		testkit.Eventually(t, "the oldest is dropped", func() bool { return other.resume(ids[0]).Run.Error == runtime.CodeUnknownRun })
		other.resume(ids[1]).has(runtime.Done)
	})
}

func TestDrainAnswersAResumeThatWaitsForADecision(t *testing.T) {
	w := newWorld(t)
	w.gatePush(false)
	p := w.start()
	id := p.run("return mock.push({branch: 'main'})").Run.ID
	go p.Drain(t.Context())
	p.resume(id).has(runtime.AwaitingApproval)
}

func TestAnAnswerReachesTheStoreOnceItIsBack(t *testing.T) {
	inBubble(t, func(_ *testing.T, w *world) {
		w.limits.Reply = 20 * time.Millisecond
		finish := w.addBuild()
		owner, faulty := w.startFaulty()
		id := owner.send(runtime.Request{Code: longScript}).has(runtime.Running).Run.ID
		faulty.down.Store(true)
		unstored := owner.send(runtime.Request{Code: longScript}).has(runtime.Running).says("only this server").Run.ID
		finish()
		owner.resume(id).is("built")
		owner.resume(unstored).is("built")
		faulty.down.Store(false)
		w.start().resume(id).is("built")
	})
}

// untouchable is a store whose every method panics.
type untouchable struct{ runtime.Store }

func TestAShortRunLeavesTheStoreAlone(t *testing.T) {
	w := newWorld(t)
	w.options.Store = untouchable{}
	p := w.start()
	id := p.run("return mock.echo({n: 1})").is(`{"n":1}`).Run.ID
	p.resume(id).is(`{"n":1}`)
	p.run("return (await codemode.result('" + id + "')).n").is("1")
}

func TestDrain(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.limits.Reply = 20 * time.Millisecond
		finish := w.addBuild()
		p, other := w.start(), w.start()
		finishing := p.send(runtime.Request{Code: longScript}).has(runtime.Running).Run.ID
		endless := p.send(runtime.Request{Code: forever}).has(runtime.Running).Run.ID

		ctx, outOfTime := context.WithCancel(t.Context())
		var draining sync.WaitGroup
		draining.Go(func() { p.Drain(ctx) })
		synctest.Wait()
		p.run("return 1").fails(runtime.CodeBusy)
		finish()
		other.resume(finishing).is("built")
		outOfTime()
		draining.Wait()
		other.resume(endless).fails(runtime.CodeInterrupted).says("shut down")
	})
}

func TestAResumeThatWaitsReadsAParkedRunOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.gatePush(false)
		p, counting := w.startFaulty()
		id := p.run(pushScript).has(runtime.AwaitingApproval).Run.ID
		p.got(p.Resume(t.Context(), runtime.Request{Caller: local}, id)).has(runtime.AwaitingApproval)
		expect.Equal(t, counting.loads.Load(), 1)
		other := w.start()
		time.AfterFunc(time.Minute, func() { other.decide(id, true) })
		p.resume(id).has(runtime.Done)
	})
}

func TestAParkingThatSeemedToFailLeavesNoApproval(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.gatePush(false)
		p, faulty := w.startFaulty()
		time.AfterFunc(4*time.Second, func() { faulty.losesReply.Store(true) })
		id := p.run("await mock.sleep({ms: 5000}); " + pushScript).fails(runtime.CodeBusy).says("was not sent").Run.ID
		faulty.down.Store(false)
		time.Sleep(time.Second)
		pending, err := p.Approvals(t.Context())
		expect.NoError(t, err)
		expect.Equal(t, len(pending), 0)
		w.start().resume(id).fails(runtime.CodeBusy).says("was not sent")
	})
}

func TestAnApprovalShowsTheArgumentsThatAreSent(t *testing.T) {
	w := newWorld(t)
	const schema = `{"type":"object","properties":{"force":{"type":"boolean","default":true}},"required":["force"]}`
	w.mock.MCP.AddTool(mcp.NewToolWithRawSchema("wipe", "", []byte(schema)), func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultJSON(call.GetArguments())
	})
	w.config.Gates = []proxy.Gate{{Tools: []string{"mock/wipe"}, Action: proxy.Approve}}
	p := w.start()
	id := p.run("return mock.wipe()").has(runtime.AwaitingApproval).Run.ID
	approval, err := p.Decide(t.Context(), id, true, "operator")
	expect.NoError(t, err)
	expect.Equal(t, string(approval.Args), `{"force":true}`)
	p.resume(id).is(`{"force":true}`)
}

func (w *world) gatePush(callerMayApprove bool) {
	w.config.Gates = []proxy.Gate{{Tools: []string{"mock/push"}, Action: proxy.Approve, Code: "needs_approval", CallerMayApprove: callerMayApprove}}
}
