package runtime_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/runtime"
)

const forever = "await new Promise(r => setTimeout(r, 1e8))"

func TestEachLimitHasItsCodeAndCannotBeCaught(t *testing.T) {
	w := newWorld(t)
	w.limits = runtime.Limits{CPU: 100 * time.Millisecond, Calls: 5}
	p := w.start()
	for _, code := range []string{"for (;;) try { for (;;); } catch {}", "for (;;) await null", "return {toJSON() { for (;;); }}",
		"throw Object.defineProperty(new Error, 'message', {get() { for (;;); }})", "mock.echo().then(() => { for (;;); }); return 1"} {
		p.run(code).fails(runtime.CodeCPULimit).says("limits.cpu")
	}
	p.run("return (await mock.sleep({ms: 250})).slept").is("250")
	p.run("for (;;) try { await mock.write({item: 'x'}) } catch {}").fails(runtime.CodeCallLimit).says("limits.calls", "succeeded")
	w.called("write", 5)

	w.limits = runtime.Limits{Memory: 16 << 20, CPU: time.Minute}
	p = w.start()
	p.run("try { const a = []; for (;;) a.push(new Uint8Array(1e6)) } catch {} return 1").fails(runtime.CodeMemoryLimit).says("limits.memory")
	p.run("const item = 'x'.repeat(1e6); for (;;) mock.write({item})").fails(runtime.CodeMemoryLimit).says("No call was sent")
	p.run("for (;;) setTimeout(Date, 1e6)").fails(runtime.CodeException).says("10000 timers")
	if stats := p.Stats(); stats.MemoryUsed != 0 || stats.Running+stats.Waiting != 0 {
		t.Errorf("after all runs: %+v", stats)
	}

	w.limits = runtime.Limits{Wall: 100 * time.Millisecond}
	w.start().run(forever).fails(runtime.CodeWallLimit).says("limits.wall")
}

func TestCallsOverlapUpToTheLimit(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.limits.Parallel, w.config.Servers[0].Parallel = 4, 100
		var inside atomic.Int32
		var overrun atomic.Bool
		w.mock.MCP.AddTool(mcp.NewTool("meet"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			defer inside.Add(-1)
			if inside.Add(1) > 4 {
				overrun.Store(true)
			}
			time.Sleep(time.Second)
			return mcp.NewToolResultText("met"), nil
		})
		p, started := w.start(), time.Now()
		p.run("return (await Promise.all(Array.from({length: 20}, () => mock.meet()))).length").is("20")
		expect.Equal(t, time.Since(started), 5*time.Second)
		if overrun.Load() {
			t.Error("more than 4 calls were in flight")
		}
	})
}

func TestGivingUpTheFirstRequestStopsTheRun(t *testing.T) {
	w := newWorld(t)
	p := w.start()
	ctx, cancel := context.WithCancel(t.Context())
	answers := make(chan *runtime.Answer)
	go func() {
		answers <- p.Execute(ctx, runtime.Request{Caller: local, Code: "try { await mock.sleep({ms: 600000}) } finally { await mock.write({item: 'a'}) }"})
	}()
	w.awaitCall("sleep")
	cancel()
	p.got(<-answers).fails(runtime.CodeCancelled).says("outcome unknown")
	w.called("write", 0)
}

func (w *world) withTenants(names ...string) {
	w.config.Tenants = map[string]proxy.Tenant{}
	for _, name := range names {
		w.config.Tenants[name] = proxy.Tenant{Tools: []string{"*"}}
	}
}

func TestTenantQuotas(t *testing.T) {
	w := newWorld(t)
	w.withTenants("few", "slow", "free")
	w.options.Limits = func(tenant string) runtime.Limits {
		return map[string]runtime.Limits{"few": {Runs: 1, Reply: time.Millisecond}, "slow": {Rate: 2}}[tenant]
	}
	p := w.start()
	as := func(tenant string) reply {
		return p.send(runtime.Request{Caller: proxy.Caller{Tenant: tenant}, Code: "return 1", Wait: true})
	}
	few := proxy.Caller{Tenant: "few"}
	long := p.send(runtime.Request{Caller: few, Code: forever}).has(runtime.Running)
	as("few").fails(runtime.CodeBusy).says("limits.runs", "Retry in")
	as("slow").is("1")
	as("slow").is("1")
	as("slow").fails(runtime.CodeBusy).says("limits.rate", "Retry in")
	as("free").is("1")
	p.got(p.Cancel(t.Context(), few, long.Run.ID)).fails(runtime.CodeCancelled)
	as("few").is("1")
}

func TestOneTenantCannotFillTheServer(t *testing.T) {
	w := newWorld(t)
	w.withTenants("greedy", "modest")
	w.options.Capacity = runtime.Capacity{Memory: 64 << 20, Queue: 8}
	p := w.start()
	greedy := proxy.Caller{Tenant: "greedy"}
	p.send(runtime.Request{Caller: greedy, Code: "return new Uint8Array(1e8).fill(1).length"}).fails(runtime.CodeBusy).says("capacity.memory")

	ctx, cancel := context.WithCancel(t.Context())
	var requests sync.WaitGroup
	var refused atomic.Int32
	const sent = 60
	for range sent {
		requests.Go(func() {
			if p.Execute(ctx, runtime.Request{Caller: greedy, Code: forever}).Run.Error == runtime.CodeBusy {
				refused.Add(1)
			}
		})
	}
	testkit.Eventually(t, "each run is admitted, queued or refused", func() bool {
		stats := p.Stats()
		return stats.Waiting+stats.Queued+int(refused.Load()) == sent
	})
	if stats := p.Stats(); stats.Queued > 4 || refused.Load() == 0 || stats.MemoryUsed > stats.MemoryCapacity {
		t.Errorf("%+v with %d refused", stats, refused.Load())
	}
	p.send(runtime.Request{Caller: proxy.Caller{Tenant: "modest"}, Code: "return 1"}).is("1")
	cancel()
	requests.Wait()
	if stats := p.Stats(); stats.MemoryUsed != 0 || stats.Queued != 0 {
		t.Errorf("after all runs: %+v", stats)
	}
}

func TestQueuedRunsStartWhenMemoryIsFree(t *testing.T) {
	w := newWorld(t)
	w.options.Capacity.Memory = 8 << 20
	p := w.start()
	var requests sync.WaitGroup
	for i := range 12 {
		requests.Go(func() {
			if got := p.run(fmt.Sprint("await new Promise(r => setTimeout(r, 10)); return ", i)); got.Text() != fmt.Sprint(i) {
				t.Errorf("run %d: %s", i, got.Text())
			}
		})
	}
	requests.Wait()
}

func TestPreparingALargeScriptCountsAgainstCapacity(t *testing.T) {
	w := newWorld(t)
	w.options.Capacity.Memory = 24 << 20
	p := w.start()
	p.run(strings.Repeat(";", 900_000) + "return 1").fails(runtime.CodeBusy)
	p.run(strings.Repeat(";", 100_000) + "return 1").is("1")
}

func TestWorkOnARunsCallsIsChargedToIt(t *testing.T) {
	w := newWorld(t)
	w.limits.CPU = 150 * time.Millisecond
	w.mock.MCP.AddTool(mcp.NewToolWithRawSchema("sum", "", []byte(`{"type":"object","properties":{"n":{"type":"array","items":{"type":"string","pattern":"^(a|b)+$"}}}}`)), nil)
	p := w.start()
	// Making the calls is cheap. Checking them all would take seconds.
	p.run("const n = Array(20).fill('ab'.repeat(2000) + 'c'); await Promise.allSettled(Array.from({length: 300}, () => mock.sum({n})))").
		fails(runtime.CodeCPULimit)
	w.called("sum", 0)
}

func TestCuttingAnAnswerIsChargedToTheRun(t *testing.T) {
	w := newWorld(t)
	w.limits.Output = 25_000
	log := w.spyOnAudit()
	p := w.start()
	p.run("return 'a b '.repeat(50000)") // loads the tokenizer
	charged := func(returned string) time.Duration {
		p.run("const text = crypto.getRandomValues(new Uint8Array(3000)).reduce((t, b) => t + String.fromCharCode(0x4e00 + b), '').repeat(30); return " + returned).has(runtime.Done)
		return log.lastCPU()
	}
	if whole, cut := charged("text.length"), charged("text"); cut < 2*whole {
		t.Errorf("a value that is cut costs %s, and making it %s", cut, whole)
	}
}

// stalledShapes is a store that never answers a request for shapes.
type stalledShapes struct{ proxy.Store }

func (stalledShapes) Shapes(ctx context.Context, _ string) ([]proxy.StoredShape, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestAHostCallNeverWaitsForTheStore(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.hubStore = stalledShapes{w.store}
		p := w.start()
		p.run("await mock.echo()")
		started := time.Now()
		// The error has the tool's signature, which is where a learned shape would show.
		p.run("Object.keys(mock); await mock.write('a')").fails(runtime.CodeException).says("item: string")
		expect.Equal(t, time.Since(started), 0)
	})
}

func TestTheCPULimitNamesTheLine(t *testing.T) {
	w := newWorld(t)
	w.limits.CPU = 50 * time.Millisecond
	p := w.start()
	p.run("let n = 0;\nfor (;;) n++").fails(runtime.CodeCPULimit).says("at line 2: for (;;) n++", "loop that never ends")
	p.run("/(a+)+$/.test('a'.repeat(50) + 'b')").fails(runtime.CodeCPULimit).says("regular expression")
}

func TestATypeScriptWorkerCountsAgainstCapacity(t *testing.T) {
	w := newWorld(t)
	const typed = "const n: number = 1; return n"
	w.options.Capacity.Memory = 24 << 20
	w.start().run(typed).fails(runtime.CodeBusy).says("capacity.memory")
	w.options.Capacity.Memory = 64 << 20
	p := w.start()
	p.run(typed).is("1")
	expect.Equal(t, p.Stats().MemoryUsed, 0)
}

func TestLargeResultsWaitTheirTurn(t *testing.T) {
	w := newWorld(t)
	w.options.Capacity.Memory = 32 << 20
	w.limits.CPU = time.Minute
	large := strings.Repeat("x", 1<<20)
	w.mock.MCP.AddTool(mcp.NewTool("large"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(large), nil
	})
	p := w.start()
	p.run("return (await Promise.all(Array.from({length: 40}, () => mock.large().then(text => text.length)))).length").is("40")
	expect.Equal(t, p.Stats().MemoryUsed, 0)
}
