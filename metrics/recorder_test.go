package metrics

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"codemode/internal/testkit/expect"
)

// memorySink keeps batches, after asking gate, if there is one.
type memorySink struct {
	gate   func() error
	mu     sync.Mutex
	runs   []Record
	totals Totals
}

func (s *memorySink) WriteHistory(_ context.Context, batch *Batch) error {
	if s.gate != nil {
		if err := s.gate(); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, batch.Runs...)
	for _, totals := range batch.Totals {
		s.totals.Add(*totals)
	}
	return nil
}

func (*memorySink) PruneHistory(context.Context, time.Time, int64) error { return nil }

func newRecorder(t *testing.T, options Options) (*Recorder, *prometheus.Registry) {
	registry := prometheus.NewRegistry()
	options.Registerer, options.Tokenizer = registry, tokenizer
	r := NewRecorder(options)
	t.Cleanup(func() { _ = r.Close() })
	return r, registry
}

// sum adds up the series of a metric that have the labels, given as name=value, and counts them.
func sum(t *testing.T, registry *prometheus.Registry, name string, labels ...string) (total float64, series int) {
	t.Helper()
	families, err := registry.Gather()
	expect.NoError(t, err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			has, matches := map[string]bool{}, name == "" || family.GetName() == name
			for _, label := range metric.GetLabel() {
				has[label.GetName()+"="+label.GetValue()] = true
			}
			for _, label := range labels {
				matches = matches && has[label]
			}
			if matches {
				total += metric.GetCounter().GetValue() + metric.GetGauge().GetValue() + metric.GetHistogram().GetSampleSum()
				series++
			}
		}
	}
	return total, series
}

func words(n int) string { return strings.Repeat(" word", n) }

func TestBalanceOfARun(t *testing.T) {
	sink, rendered := &memorySink{}, 0
	r, registry := newRecorder(t, Options{Sink: sink})
	definitions := Definitions{Key: 1, Text: func() (string, string) { rendered++; return words(10), words(300) }}
	r.Search(Search{Caller: "a", Request: words(2), Answer: words(40), Miss: true})
	r.Search(Search{Caller: "b", Answer: words(1000)})
	r.Event(Event{Kind: EventResume, Caller: "a", Request: words(1)})
	r.Run(&Run{ID: "r1", Caller: "a", Status: "done", Script: words(20), Answer: words(5), Truncated: true,
		Duration: 4 * time.Second, CPU: time.Second, Definitions: definitions,
		Calls: []Call{
			{Server: "s", Tool: "t", Outcome: OutcomeOK, Args: r.Weigh(Part{Text: words(3)}),
				Result: r.Weigh(Part{Bytes: []byte(words(5000))}, Part{Image: "unreadable"})},
			{Server: "s", Tool: "t", Outcome: OutcomeRefused, Gate: "closed", Args: r.Weigh(Part{Text: words(99)})},
			{Outcome: OutcomeInvalid},
		}})
	r.Run(&Run{ID: "r2", Caller: "a", Status: "failed", Error: "cpu_limit", Script: words(1000), Definitions: definitions})

	const firstSaved, secondSaved = 300 + 3 + 6000 - (10 + 42 + 21 + 5), 300 - 1010
	for query, want := range map[string]float64{
		"codemode_tokens_total tenant=default mode=codemode part=definitions": 20,
		"codemode_tokens_total mode=codemode part=search":                     1042,
		"codemode_tokens_total mode=codemode part=input":                      1021,
		"codemode_tokens_total mode=codemode part=output":                     5,
		"codemode_tokens_total mode=flat part=definitions":                    600,
		"codemode_tokens_total mode=flat part=input":                          3,
		"codemode_tokens_total mode=flat part=output":                         6000,
		"codemode_run_tokens_saved":                                           firstSaved + secondSaved,
		"codemode_runs_total status=done":                                     1,
		"codemode_run_errors_total code=cpu_limit":                            1,
		"codemode_run_phase_seconds_total phase=waiting":                      3,
		"codemode_tool_calls_total server=s tool=t outcome=ok":                1,
		"codemode_tool_calls_total server=(none) outcome=invalid":             1,
		"codemode_gate_refusals_total code=closed":                            1,
		"codemode_output_cuts_total":                                          1,
		"codemode_searches_total result=miss":                                 1,
	} {
		if got, _ := sum(t, registry, strings.Fields(query)[0], strings.Fields(query)[1:]...); got != want {
			t.Errorf("%s is %v, want %v", query, got, want)
		}
	}
	expect.NoError(t, r.Close())
	if got := sink.totals; got.Tokens.Saved() != firstSaved+secondSaved-1000 || got.Runs != 2 || got.Losses != 1 || got.Calls != 3 {
		t.Errorf("totals: %+v", got)
	}
	if sink.runs[0].Tokens.Saved() != firstSaved || rendered != 1 {
		t.Errorf("definitions rendered %d times; first run: %+v", rendered, sink.runs[0])
	}
}

func TestSeriesFollowTheConfigurationAndPassTheLinter(t *testing.T) {
	state := State{Tenants: []string{"a", "b"}, Servers: []ServerState{
		{Tenant: "a", Server: "s", Status: "failed", Down: true}, {Tenant: "a", Server: "kept", Status: "ready"}}}
	r, registry := newRecorder(t, Options{State: func() State { return state }})
	for _, tenant := range state.Tenants {
		r.Event(Event{Kind: EventRunning, Tenant: tenant})
		r.Run(&Run{Tenant: tenant, Status: "failed", Calls: []Call{
			{Server: "s", Tool: "\xff", Outcome: OutcomeRefused}, {Server: "kept", Tool: "t", Outcome: OutcomeOK}}})
	}
	if problems, err := testutil.GatherAndLint(registry); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}
	if up, servers := sum(t, registry, "codemode_server_up"); up != 1 || servers != 2 {
		t.Errorf("%v of %d servers are up", up, servers)
	}
	state.Tenants, state.Servers = state.Tenants[:1], state.Servers[1:]
	for label, want := range map[string]bool{"tenant=b": false, "server=s": false, "tool=t": true} {
		if _, series := sum(t, registry, "", label); (series > 0) != want {
			t.Errorf("%d series have %s", series, label)
		}
	}
}

func TestHistoryIsBoundedAndHoldsNoSecrets(t *testing.T) {
	const secret = "hunter2-hunter2"
	sink := &memorySink{}
	r, _ := newRecorder(t, Options{Sink: sink, Redact: strings.NewReplacer(secret, "*").Replace})
	for padding := range len(secret) {
		for _, text := range []string{
			strings.Repeat("x", padding) + strings.Repeat(secret, 1e4),
			strings.Repeat("x", previewSize-padding) + secret + strings.Repeat("y", exactSize),
			secret,
		} {
			call := Call{Outcome: OutcomeError, Args: r.Weigh(Part{Text: text}), Result: r.Weigh(Part{Bytes: []byte(text)})}
			r.Run(&Run{Script: text, Answer: text, Calls: []Call{call}})
		}
	}
	if err := r.Close(); err != nil || len(sink.runs) != 3*len(secret) {
		t.Fatalf("%d runs, %v", len(sink.runs), err)
	}
	for _, run := range sink.runs {
		if text := run.Script + run.Answer + run.Calls[0].Args + run.Calls[0].Error; strings.Contains(text, "h") || run.size() > 52<<10 {
			t.Fatalf("a record of %d bytes: %+.100v", run.size(), run)
		}
	}
}

func TestCallSurvivesBeingParked(t *testing.T) {
	r, _ := newRecorder(t, Options{Sink: &memorySink{}})
	parked, err := json.Marshal(Call{Args: r.Weigh(Part{Text: words(7)})})
	var call Call
	expect.NoError(t, errors.Join(err, json.Unmarshal(parked, &call)))
	if got := call.Args.settle(); got.Tokens != 7 || got.Preview != words(7) || call.Result.Count() != 0 {
		t.Errorf("restored %+v", got)
	}
}

func TestNoCountIsLostUnderLoadOrWhileTheStoreIsDown(t *testing.T) {
	var down atomic.Bool
	down.Store(true)
	sink := &memorySink{gate: func() error {
		if down.Load() {
			return errors.New("disk full")
		}
		return nil
	}}
	r, registry := newRecorder(t, Options{Sink: sink})
	const writers, each = 4, 700
	script := strings.Repeat("1", keptScript)
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for range each {
				r.Run(&Run{Status: "done", Script: script})
			}
		})
	}
	group.Wait()
	if err := r.Flush(t.Context()); err == nil {
		t.Error("a failed write was not reported")
	}
	down.Store(false)
	expect.NoError(t, r.Close())
	counted, _ := sum(t, registry, "codemode_runs_total")
	dropped, _ := sum(t, registry, "codemode_history_dropped_total")
	if counted != writers*each || sink.totals.Runs != writers*each || dropped == 0 || len(sink.runs)+int(dropped) != writers*each {
		t.Errorf("counted %v, totals %d, stored %d, dropped %v", counted, sink.totals.Runs, len(sink.runs), dropped)
	}
}

func TestRunsAreWrittenWithoutAFlush(t *testing.T) {
	written := make(chan struct{}, 1)
	r, _ := newRecorder(t, Options{Sink: &memorySink{gate: func() error { written <- struct{}{}; return nil }}})
	r.Run(&Run{Status: "done"})
	select {
	case <-written:
	case <-time.After(time.Minute):
		t.Error("nothing was written")
	}
}

func ExampleRecorder_Weigh() {
	recorder := NewRecorder(Options{})
	defer recorder.Close()
	fmt.Println(recorder.Weigh(Part{Text: "Hello, world"}, Part{Bytes: []byte(`{"id":7}`)}).Count())
	// Output: 8
}
