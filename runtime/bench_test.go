package runtime_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"codemode/catalog"
	"codemode/internal/audit"
	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/proxy/downstream"
	"codemode/runtime"
)

// instantServer answers every call at once with the same result, so that only our own cost is timed.
type instantServer struct {
	downstream.Conn
	tools  int
	result []byte
}

func (s instantServer) List(context.Context) (*downstream.Listing, error) {
	listing := &downstream.Listing{}
	for i := range s.tools {
		listing.Tools = append(listing.Tools, &catalog.Tool{Name: fmt.Sprint("tool", i), Description: "Does one thing well.", ReadOnly: i == 0,
			InputSchema: json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer"}}}`)})
	}
	return listing, nil
}

func (s instantServer) Call(context.Context, downstream.Call) (*downstream.Result, error) {
	return downstream.ParseResult(s.result)
}

func (instantServer) Status() downstream.Status {
	return downstream.Status{State: downstream.Connected}
}
func (instantServer) Close() error { return nil }

var hog = proxy.Caller{Tenant: "hog"}

// benchProcess has servers of ten tools each, named s0, s1…, of which only tool0 is read-only. It
// records its runs as a real process does.
func benchProcess(b *testing.B, tools int, text string) *process {
	source := instantServer{tools: 10, result: testkit.TextResult(text)}
	db := storetest.Open(b, store.Options{})
	hub := proxy.New(proxy.Options{Store: db, DataDir: b.TempDir(), Dial: func(downstream.Spec, downstream.Host) downstream.Conn { return source }})
	config := proxy.Config{Tenants: map[string]proxy.Tenant{local.Tenant: {Tools: []string{"*"}}, hog.Tenant: {}}}
	for i := range tools / source.tools {
		config.Servers = append(config.Servers, proxy.Server{Spec: downstream.Spec{Name: fmt.Sprint("s", i), Command: "instant"}})
	}
	expect.NoError(b, hub.Apply(config))
	recorder := audit.New(audit.Options{Store: db, Recorder: metrics.NewRecorder(metrics.Options{Tokenizer: tokenizer})})
	rt := runtime.New(runtime.Options{Hub: hub, Store: db, Audit: recorder, CacheDir: testkit.EngineCache(b), Tokenizer: tokenizer})
	b.Cleanup(func() { _, _, _ = rt.Close(), recorder.Close(), hub.Close() })
	p := &process{Runtime: rt, t: b, hub: hub}
	p.search("return tools.length").is(strconv.Itoa(tools))
	p.run("return s0.tool0().then(() => 1)").is("1")
	expect.NoError(b, recorder.Flush(b.Context()))
	b.ReportAllocs()
	return p
}

// repeat runs a script whose text is new each time.
func (p *process) repeat(b *testing.B, code, want string) {
	for i := 0; b.Loop(); i++ {
		if got := p.send(runtime.Request{Code: code + " //" + strconv.Itoa(i)}); got.Content[0].Text != want {
			b.Fatal(got.Text())
		}
	}
}

func BenchmarkEmptyRun(b *testing.B) {
	for _, tools := range []int{10, 5000} {
		b.Run(fmt.Sprint(tools, "_tools"), func(b *testing.B) { benchProcess(b, tools, "{}").repeat(b, "return 1", "1") })
	}
}

func BenchmarkTenCalls(b *testing.B) {
	benchProcess(b, 10, `{"n":1}`).repeat(b, "let sum = 0; for (let n = 0; n < 10; n++) sum += (await s0.tool0({n})).n; return sum", "10")
}

func BenchmarkTenWrites(b *testing.B) {
	benchProcess(b, 10, `{"n":1}`).repeat(b, "let sum = 0; for (let n = 0; n < 10; n++) sum += (await s0.tool1({n})).n; return sum", "10")
}

func BenchmarkRows(b *testing.B) {
	benchProcess(b, 10, testkit.Rows(10_000)).repeat(b, `const byOwner = {};
		for (const row of (await s0.tool0()).filter(row => row.state === "open")) byOwner[row.owner.login] = (byOwner[row.owner.login] ?? 0) + 1;
		return Object.keys(byOwner).length`, "50")
}

func BenchmarkSearchByCode(b *testing.B) {
	for _, tools := range []int{500, 5000, 50_000} {
		b.Run(fmt.Sprint(tools, "_tools"), func(b *testing.B) {
			p := benchProcess(b, tools, "{}")
			for b.Loop() {
				p.search(`return tools.filter(t => t.name.includes("7")).length`).is(strconv.Itoa(tools / 10))
			}
		})
	}
}

func residentMiB(b *testing.B) float64 {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		b.Skip("needs /proc")
	}
	kib, _ := strconv.ParseFloat(string(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kib / 1024
}

func BenchmarkThousandWaitingRuns(b *testing.B) {
	p := benchProcess(b, 10, "{}")
	for b.Loop() {
		ctx, cancel := context.WithCancel(b.Context())
		var requests sync.WaitGroup
		for range 1000 {
			requests.Go(func() { p.Execute(ctx, runtime.Request{Caller: local, Code: "await s0.tool0(); " + forever}) })
		}
		testkit.Eventually(b, "all runs wait", func() bool { return p.Stats().Waiting == 1000 })
		b.ReportMetric(residentMiB(b), "resident-MiB")
		cancel()
		requests.Wait()
	}
}

func BenchmarkBesideRunaways(b *testing.B) {
	p := benchProcess(b, 10, "{}")
	ctx, cancel := context.WithCancel(b.Context())
	var runaways sync.WaitGroup
	defer runaways.Wait()
	defer cancel()
	for range 32 {
		runaways.Go(func() {
			for ctx.Err() == nil {
				p.Execute(ctx, runtime.Request{Caller: hog, Code: "for (;;) {}", Wait: true})
			}
		})
	}
	testkit.Eventually(b, "the runaways are under way", func() bool { return p.Stats().Running == 32 })
	var took []time.Duration
	for b.Loop() {
		time.Sleep(time.Millisecond) // so that each run has to win a core back
		started := time.Now()
		p.run("return 1").is("1")
		took = append(took, time.Since(started))
	}
	slices.Sort(took)
	b.ReportMetric(took[len(took)*99/100].Seconds()*1000, "p99-ms")
}
