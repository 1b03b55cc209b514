package metrics

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"codemode/internal/testkit/expect"
)

// sum adds up the series of a metric that have the labels, given as name=value, and counts them.
func sum(t *testing.T, r *Recorder, name string, labels ...string) (total float64, series int) {
	t.Helper()
	families, err := r.Gather()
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
	r, meter := NewRecorder(Options{Tokenizer: tokenizer}), tokenizer.NewMeter()
	definitions := new(fixedDefinitions)
	r.CountSearch(&Search{Caller: "a", Request: words(2), Answer: words(40), Miss: true})
	r.CountSearch(&Search{Caller: "b", Answer: words(1000)})
	r.CountEvent(&Event{Kind: EventResume, Caller: "a", Request: words(1)})
	_, balance := r.CountRun(&Run{ID: "r1", Caller: "a", Status: "done", Script: words(20), Answer: words(5), Truncated: true,
		Duration: 4 * time.Second, CPU: time.Second, Definitions: definitions,
		Calls: []Call{
			{Server: "s", Tool: "t", Outcome: OutcomeOK, Args: meter.Weigh(Part{Text: words(3)}),
				Result: meter.Weigh(Part{Bytes: []byte(words(5000))}, Part{Image: "unreadable"})},
			{Server: "s", Tool: "t", Outcome: OutcomeRefused, Gate: "closed", Args: meter.Weigh(Part{Text: words(99)})},
			{Outcome: OutcomeInvalid},
		}})
	totals, _ := r.CountRun(&Run{ID: "r2", Caller: "a", Status: "failed", Error: "cpu_limit", Script: words(1000), Definitions: definitions})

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
		"codemode_tokens_total mode=tool_search part=definitions":             30,
		"codemode_tokens_total mode=tool_search part=search":                  7,
		"codemode_tokens_total mode=tool_search part=input":                   3,
		"codemode_tokens_total mode=tool_search part=output":                  6000,
		"codemode_compared_tokens_total":                                      20 + 1042 + 1021 + 5,
		"codemode_run_tokens_saved_vs_tool_search":                            30 + 7 + 3 + 6000 - (10 + 42 + 21 + 5) - 1010,
		"codemode_runs_total status=done":                                     1,
		"codemode_run_errors_total code=cpu_limit":                            1,
		"codemode_run_phase_seconds_total phase=waiting":                      3,
		"codemode_tool_calls_total server=s tool=t outcome=ok":                1,
		"codemode_tool_calls_total server=(none) outcome=invalid":             1,
		"codemode_gate_refusals_total code=closed":                            1,
		"codemode_output_cuts_total":                                          1,
		"codemode_searches_total result=miss":                                 1,
	} {
		if got, _ := sum(t, r, strings.Fields(query)[0], strings.Fields(query)[1:]...); got != want {
			t.Errorf("%s is %v, want %v", query, got, want)
		}
	}
	expect.Equal(t, balance.SavedVsFlat(), firstSaved)
	expect.Equal(t, totals, Totals{Runs: 1, Failed: 1, FlatLosses: 1, ToolSearchLosses: 1, SavedInRuns: -1010,
		Tokens: Tokens{Definitions: 10, Input: 1000, FlatDefinitions: 300}})
}

func TestSeriesFollowTheConfigurationAndPassTheLinter(t *testing.T) {
	state := State{Tenants: []string{"a", "b"}, Servers: []ServerState{
		{Tenant: "a", Server: "s", Status: "failed", Down: true}, {Tenant: "a", Server: "kept", Status: "ready"}}}
	r := NewRecorder(Options{State: func() State { return state }})
	for _, tenant := range state.Tenants {
		r.CountEvent(&Event{Kind: EventRunning, Tenant: tenant})
		r.CountRun(&Run{Tenant: tenant, Status: "failed", Calls: []Call{
			{Server: "s", Tool: "\xff", Outcome: OutcomeRefused}, {Server: "kept", Tool: "t", Outcome: OutcomeOK}}})
	}
	if problems, err := testutil.GatherAndLint(r); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v, %v", problems, err)
	}
	if up, servers := sum(t, r, "codemode_server_up"); up != 1 || servers != 2 {
		t.Errorf("%v of %d servers are up", up, servers)
	}
	state.Tenants, state.Servers = state.Tenants[:1], state.Servers[1:]
	for label, want := range map[string]bool{"tenant=b": false, "server=s": false, "tool=t": true} {
		if _, series := sum(t, r, "", label); (series > 0) != want {
			t.Errorf("%d series have %s", series, label)
		}
	}
}

func TestCallSurvivesBeingParked(t *testing.T) {
	parked, err := json.Marshal(Call{Args: tokenizer.NewMeter().Weigh(Part{Text: words(7)})})
	var call Call
	expect.NoError(t, errors.Join(err, json.Unmarshal(parked, &call)))
	expect.Equal(t, call.Args.Count(), 7)
	expect.Equal(t, call.Result.Count(), 0)
}

func TestAMeterBoundsTheWorkOfARunAndStaysAccurate(t *testing.T) {
	const calls = 300
	random := rand.New(rand.NewPCG(7, 8))
	meter := tokenizer.NewMeter()
	var held, estimated, exact int
	for range calls {
		text := makeText(random, pick(random, "json", "russian", "indented"), 5000+random.IntN(5000))
		weight := meter.Weigh(Part{Bytes: text})
		held += weight.Uncounted()
		estimated += weight.Count()
		exact += tokenizer.Count(string(text))
	}
	held += meter.Weigh(slices.Repeat([]Part{{Text: words(100)}}, 10_000)...).Uncounted()
	if held > meterBudget+(calls+1)*leastSample || math.Abs(float64(estimated-exact)) > 0.03*float64(exact) {
		t.Errorf("held %d bytes, and estimated %d of %d tokens", held, estimated, exact)
	}
}

func BenchmarkScrapeOfManyTenants(b *testing.B) {
	var state State
	for tenant := range 1000 {
		state.Tenants = append(state.Tenants, fmt.Sprint("tenant", tenant))
		for server := range 100 {
			state.Servers = append(state.Servers, ServerState{Tenant: state.Tenants[tenant], Server: fmt.Sprint("server", server), Status: "idle"})
		}
	}
	handler := promhttp.HandlerFor(NewRecorder(Options{State: func() State { return state }}), promhttp.HandlerOpts{})
	request := httptest.NewRequest(http.MethodGet, "/metrics", nil)
	request.Header.Set("Accept-Encoding", "gzip")
	for b.Loop() {
		handler.ServeHTTP(httptest.NewRecorder(), request)
	}
}

func ExampleMeter_Weigh() {
	meter := NewTokenizer().NewMeter()
	fmt.Println(meter.Weigh(Part{Text: "Hello, world"}, Part{Bytes: []byte(`{"id":7}`)}).Count())
	// Output: 8
}
