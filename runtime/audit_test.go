package runtime_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/internal/store"
	"codemode/internal/testkit/expect"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime"
)

// auditSpy writes a line for each report of a call or a run.
type auditSpy struct {
	// store, if set, decides what becomes of RecordWrite.
	store func(context.Context) error

	mu    sync.Mutex
	lines []string
	cpu   time.Duration
	// interruptedAfter is the duration of the latest run that was interrupted.
	interruptedAfter time.Duration
}

// lastCPU is what the latest run to end was charged.
func (s *auditSpy) lastCPU() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cpu
}

func (w *world) spyOnAudit() *auditSpy {
	spy := &auditSpy{}
	w.options.Audit = spy
	return spy
}

func (s *auditSpy) note(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

func (s *auditSpy) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.lines, "\n")
}

// ends lists how a run was reported to have ended, each time that it was.
func (s *auditSpy) ends(id string) string {
	var ends []string
	for line := range strings.SplitSeq(s.String(), "\n") {
		if end, ok := strings.CutPrefix(line, id+" "); ok {
			ends = append(ends, end)
		}
	}
	return strings.Join(ends, ", ")
}

func (s *auditSpy) RecordWrite(ctx context.Context, c runtime.AuditedCall) error {
	if s.store != nil {
		return s.store(ctx)
	}
	s.note("write %s/%s %s", c.Record.Server, c.Record.Tool, c.Args)
	return nil
}

func (s *auditSpy) RecordCall(c runtime.AuditedCall) {
	s.note("call %s/%s %s %s", c.Record.Server, c.Record.Tool, c.Record.Outcome, c.Args)
}

func (s *auditSpy) RecordRun(run *metrics.Run) {
	s.note("%s %s", run.ID, cmp.Or(run.Error, run.Status))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cpu = run.CPU
	if run.Error == runtime.CodeInterrupted {
		s.interruptedAfter = run.Duration
	}
}

func (*auditSpy) WaitForRoom(context.Context, string) error { return nil }
func (*auditSpy) RecordSearch(metrics.Search)               {}
func (*auditSpy) RecordEvent(metrics.Event)                 {}

func TestAWriteIsAuditedBeforeItIsSent(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		log := w.spyOnAudit()
		w.mock.MCP.AddTool(mcp.NewTool("erase"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			log.note("sent")
			return mcp.NewToolResultText(""), nil
		})
		id := w.start().run(`await mock.echo({n: 1}); await mock.erase({n: 2}); await mock.write({}).catch(() => {});
			await codemode.read('mock', 'mock://notes'); return 1`).is("1").Run.ID
		expect.Equal(t, log.String(), `call mock/echo ok {"n":1}
write mock/erase {"n":2}
sent
call mock/erase ok {"n":2}
call mock/write invalid {}
call mock/resources/read ok {"uri":"mock://notes"}
`+id+" done")
	})
}

func TestAWriteThatCannotBeAudited(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		const script = "await mock.echo(); return mock.write({item: 'a'})"
		w.limits.Wall = 20 * time.Second
		log := w.spyOnAudit()
		p := w.start()
		log.store = func(ctx context.Context) error {
			<-ctx.Done()
			return context.Cause(ctx)
		}
		started := time.Now()
		p.run(script).fails(runtime.CodeWallLimit).says("not sent: mock.write")
		expect.Equal(t, time.Since(started), w.limits.Wall)
		w.called("write", 0)

		log.store = func(context.Context) error { return runtime.ErrUnrecorded }
		p.run(script).is(`{"stored":"a"}`).says(runtime.ErrUnrecorded.Error())
	})
}

func TestEveryCallKeepsItsArguments(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.gatePush(false)
		log := w.spyOnAudit()
		p := w.start()
		id := p.run("for (let i = 0; i < 250; i++) await mock.echo({i}); " + pushScript).Run.ID
		p.decide(id, false)
		w.start().resume(id).fails(runtime.CodeDenied)
		expect.Contains(t, log.String(), `call mock/echo ok {"i":249}`, `call mock/push refused {"branch":"main"}`)

		decisions, err := w.store.AuditLog(t.Context(), store.AuditQuery{Kind: store.AuditAdmin})
		if err != nil || len(decisions) != 1 || decisions[0].Action != "approval.deny" || decisions[0].Actor != "operator" {
			t.Errorf("decisions: %+v, %v", decisions, err)
		}
	})
}

func TestAReadMeetsGatesLikeAnyCall(t *testing.T) {
	w := newWorld(t)
	w.config.Gates = []proxy.Gate{{Tools: []string{"mock/resources/read"}, Action: proxy.Approve}}
	p := w.start()
	parked := p.run("return (await codemode.read('mock', 'mock://notes')).text").has(runtime.AwaitingApproval).says(`codemode.read("mock", "mock://notes")`)
	p.decide(parked.Run.ID, true)
	expect.Equal(t, p.resume(parked.Run.ID).is("Some notes.").Run.Calls, 1)
}
