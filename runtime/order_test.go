package runtime_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/internal/testkit/expect"
	"codemode/runtime"
)

// span is when a server worked on a call.
type span struct{ began, ended time.Time }

// addTimedTools adds get_item and put_item, which take args.ms. The result holds each call's span by args.n.
func (w *world) addTimedTools() map[int]span {
	var mu sync.Mutex
	spans := map[int]span{}
	for _, name := range []string{"get_item", "put_item"} {
		tool := mcp.NewToolWithRawSchema(name, "", json.RawMessage(`{"type":"object"}`))
		w.mock.MCP.AddTool(tool, func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			began := time.Now()
			time.Sleep(time.Duration(r.GetInt("ms", 1000)) * time.Millisecond)
			mu.Lock()
			defer mu.Unlock()
			spans[r.GetInt("n", 0)] = span{began, time.Now()}
			return mcp.NewToolResultText("done"), nil
		})
	}
	return spans
}

// Each call must leave at the very moment at which the last call that it has to wait for ends.
func TestWritesHaveTheirServerToThemselves(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		spans := w.addTimedTools()
		w.config.Servers = append(w.config.Servers, w.server("the-other"))
		p, random := w.start(), rand.New(rand.NewPCG(1, 2))
		for range 20 {
			type call struct{ server, tool int }
			var made []call
			var code []string
			for n := range 30 {
				c := call{random.IntN(2), random.IntN(3) / 2}
				spelling := [][]string{{"mock", "mock"}, {"the_other", "the-other"}}[c.server][random.IntN(2)]
				made = append(made, c)
				code = append(code, fmt.Sprintf("codemode.call('%s/%s', {n: %d, ms: %d})", spelling, []string{"get_item", "put_item"}[c.tool], n, 1+random.IntN(50)))
			}
			started := time.Now()
			p.run("return (await Promise.all([" + strings.Join(code, ",") + "])).length").is("30")
			for n, c := range made {
				due := started
				for m, earlier := range made[:n] {
					if earlier.server == c.server && earlier.tool+c.tool > 0 && spans[m].ended.After(due) {
						due = spans[m].ended
					}
				}
				if !spans[n].began.Equal(due) {
					t.Fatalf("call %d left at %s, want %s: %v", n, spans[n].began.Sub(started), due.Sub(started), code)
				}
			}
		}
	})
}

func TestParallelLetsWritesOverlap(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.addTimedTools()
		w.config.Servers[0].Parallel = 3
		p, started := w.start(), time.Now()
		p.run("await Promise.all(Array.from({length: 9}, (_, n) => n % 2 ? mock.put_item() : mock.get_item())); return 1").is("1")
		expect.Equal(t, time.Since(started), 3*time.Second)
	})
}

func TestCallsBehindAHeldOneParkWithIt(t *testing.T) {
	for _, approve := range []bool{true, false} {
		w := newWorld(t)
		w.gatePush(false)
		w.config.Servers = append(w.config.Servers, w.server("other"))
		p := w.start()
		id := p.run(`return (await Promise.allSettled([mock.write({item: 'a'}), mock.push({branch: 'main'}),
			mock.write.unchecked({item: 2, more: true}), mock.echo(), other.say({text: 'free'})])).length`).has(runtime.AwaitingApproval).Run.ID
		w.called("write", 1)
		w.called("echo", 0)
		w.called("say", 1)

		p.decide(id, approve)
		w.start().resume(id).is("5")
		var order string
		for _, call := range w.mock.Calls()[2:] {
			order += call.Tool + call.Args
		}
		expect.Equal(t, order, map[bool]string{true: `push{"branch":"main"}`}[approve]+`write{"item":2,"more":true}echo{}`)
	}
}

func TestAFailedCallFreesItsPlace(t *testing.T) {
	runCases(t, []scriptCase{
		{name: "caught", code: "return (await Promise.allSettled([mock.absent(), mock.fail({message: 'no'}), mock.write({}), mock.write({item: 'a'})])).map(r => r.status[0])",
			value: `["r","r","r","f"]`, writes: 1},
		{name: "not caught", code: "await Promise.all([mock.fail({message: 'no'}), mock.write({item: 'a'})])", err: runtime.CodeException, says: []string{"not sent: mock.write"}},
	})
}

func TestTheGraceStartsAgainAtEachFinishedCall(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		spans := w.addTimedTools()
		w.limits.Wall = time.Minute
		p := w.start()
		p.run("[1, 2, 3, 4].forEach(n => mock.put_item({n, ms: 4000})); return 1").is("1").omits("Not sent")
		expect.Equal(t, len(spans), 4)

		started := time.Now()
		p.run("void (async () => { for (;;) await mock.sleep({ms: 4000}) })(); return 1").is("1").says("Cut off")
		expect.Equal(t, time.Since(started), 61*time.Second)
	})
}

func TestAnObjectThatBecameTextIsNotSent(t *testing.T) {
	const thrown = runtime.CodeException
	const log = "const log = await mock.say({text: ['It said [object', 'Object] twice'].join(' ')});"
	const stored = `{"stored":"It said [object Object] twice"}`
	runCases(t, []scriptCase{
		{name: "joined", code: "return mock.write({item: await mock.weather() + '\\n'})", err: thrown, says: []string{"JSON.stringify", "line 1"}},
		{name: "promise", code: "return mock.write({item: `It is ${mock.weather()}`})", err: thrown, says: []string{"await is missing"}},
		{name: "deep in an array", code: "return mock.echo({a: [{b: [{}, {}].join()}]})", err: thrown, says: []string{"[object Object]"}},
		{name: "in a query", code: "return mock.write({item: '?q=' + encodeURIComponent({})})", err: thrown, says: []string{"[object Object]"}},
		{name: "as a key", code: "return mock.echo({[new Map()]: 1})", err: thrown, says: []string{"[object Map]"}},
		{name: "beside true text", code: log + "return mock.write({item: log + '\\n' + {}})", err: thrown},
		{name: "true text", code: log + "return mock.write({item: log})", value: stored, writes: 1},
		{name: "true text after an accident elsewhere", code: log + "console.log('' + {}); return mock.write({item: log})", value: stored, writes: 1},
		{name: "a literal", code: "[{}, {}].sort(); return mock.write({item: 'It said [object Object] twice'})", value: stored, writes: 1},
		{name: "asking for a type", code: "return mock.say({text: Object.prototype.toString.call({})})", value: "[object Object]"},
		{name: "unchecked", code: "return mock.say.unchecked({text: String({})})", value: "[object Object]"},
	})
}
