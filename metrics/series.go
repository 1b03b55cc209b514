package metrics

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

// series are the counters and histograms of all tenants.
type series struct {
	runs, runErrors, runSeconds, tokens, cuts *prometheus.CounterVec
	calls, refusals, searches, events         *prometheus.CounterVec
	compared                                  *prometheus.CounterVec
	saved, savedVsFlat                        *prometheus.HistogramVec
	runDuration, callTime, searchTime         *prometheus.HistogramVec
	storeErrors                               prometheus.Counter

	registry *prometheus.Registry
	// vectors are the metrics whose first label is the tenant.
	vectors []*prometheus.MetricVec
}

func newSeries() *series {
	s := &series{registry: prometheus.NewRegistry()}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		v := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, append([]string{"tenant"}, labels...))
		s.registry.MustRegister(v)
		s.vectors = append(s.vectors, v.MetricVec)
		return v
	}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		options := prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}
		v := prometheus.NewHistogramVec(options, append([]string{"tenant"}, labels...))
		s.registry.MustRegister(v)
		s.vectors = append(s.vectors, v.MetricVec)
		return v
	}
	seconds := []float64{.0005, .002, .01, .025, .1, .25, 1, 2.5, 10, 60, 600}

	s.runs = counter("codemode_runs_total", "Finished runs.", "status")
	s.runErrors = counter("codemode_run_errors_total", "Failed runs by error code, which for a limit names the limit.", "code")
	s.runSeconds = counter("codemode_run_phase_seconds_total", "Time of finished runs: cpu, queue or waiting.", "phase")
	s.tokens = counter("codemode_tokens_total",
		"Tokens that work cost (mode codemode), and would have cost a client with tool search (tool_search) or with every tool listed (flat).",
		"mode", "part")
	s.compared = counter("codemode_compared_tokens_total",
		"Tokens of mode codemode that are compared with mode tool_search. That is all of them, but for those that 0.1.0 counted.")
	s.cuts = counter("codemode_output_cuts_total", "Runs whose output was cut to its budget.")
	s.calls = counter("codemode_tool_calls_total", "Tool calls of finished runs.", "server", "tool", "outcome")
	s.refusals = counter("codemode_gate_refusals_total", "Calls that a gate or a person refused.", "code")
	s.searches = counter("codemode_searches_total", "Searches, by whether they found anything.", "result")
	s.events = counter("codemode_run_events_total", "Runs parked, resumed and cancelled, and approvals decided.", "kind")
	s.saved = histogram("codemode_run_tokens_saved_vs_tool_search",
		"Tokens that a run saved against a client with tool search, less the searches before it; negative for a loss.",
		[]float64{-10000, -3000, -1000, -1, 1000, 3000, 10000, 30000, 100000, contextLimit})
	s.savedVsFlat = histogram("codemode_run_tokens_saved",
		"Tokens that a run saved against a flat list, less the searches before it; negative for a loss.",
		[]float64{-10000, -1000, -1, 1000, 3000, 10000, 30000, 100000, 300000, 1e6})
	s.runDuration = histogram("codemode_run_duration_seconds", "Time from the start of a run to its end.", seconds)
	s.callTime = histogram("codemode_tool_call_duration_seconds", "Time of the calls that reached a server.", seconds, "server")
	s.searchTime = histogram("codemode_search_duration_seconds", "Time to answer a search.", seconds[:9])

	s.storeErrors = prometheus.NewCounter(prometheus.CounterOpts{Name: "codemode_history_write_errors_total",
		Help: "Writes of the history that failed and are tried again."})
	s.registry.MustRegister(s.storeErrors, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return s
}

// tenantSeries holds one tenant's series, which spares each run the look-ups by label.
type tenantSeries struct {
	all    *series
	tenant string

	done, failed, cuts, hits, misses prometheus.Counter
	cpu, queue, waiting, compared    prometheus.Counter
	tokens                           [11]prometheus.Counter
	saved, savedVsFlat               prometheus.Observer
	duration, searchTime             prometheus.Observer

	mu sync.Mutex
	// servers holds the names that the series of calls carry.
	servers map[string]prometheus.Observer
}

// forTenant creates the tenant's series at zero, so that a rate sees their first increase.
func (s *series) forTenant(name string) *tenantSeries {
	t := &tenantSeries{
		all: s, tenant: name, servers: map[string]prometheus.Observer{},
		done: s.runs.WithLabelValues(name, statusDone), failed: s.runs.WithLabelValues(name, statusFailed),
		hits: s.searches.WithLabelValues(name, "hit"), misses: s.searches.WithLabelValues(name, "miss"),
		cuts: s.cuts.WithLabelValues(name), cpu: s.runSeconds.WithLabelValues(name, "cpu"),
		queue: s.runSeconds.WithLabelValues(name, "queue"), waiting: s.runSeconds.WithLabelValues(name, "waiting"),
		compared: s.compared.WithLabelValues(name), saved: s.saved.WithLabelValues(name), savedVsFlat: s.savedVsFlat.WithLabelValues(name),
		duration: s.runDuration.WithLabelValues(name), searchTime: s.searchTime.WithLabelValues(name),
	}
	for i, labels := range [...][2]string{
		{"codemode", "definitions"}, {"codemode", "search"}, {"codemode", "input"}, {"codemode", "output"},
		{"tool_search", "definitions"}, {"tool_search", "search"}, {"tool_search", "input"}, {"tool_search", "output"},
		{"flat", "definitions"}, {"flat", "input"}, {"flat", "output"},
	} {
		t.tokens[i] = s.tokens.WithLabelValues(name, labels[0], labels[1])
	}
	return t
}

func (t *tenantSeries) addTokens(n Tokens) {
	t.compared.Add(float64(n.Spent()))
	for i, n := range [...]int64{
		n.Definitions, n.Search, n.Input, n.Output,
		n.ToolSearchNames, n.ToolSearchLoads, n.ToolSearchInput, n.ToolSearchOutput,
		n.FlatDefinitions, n.FlatInput, n.FlatOutput,
	} {
		if n > 0 {
			t.tokens[i].Add(float64(n))
		}
	}
}

func (t *tenantSeries) addRun(run *Run, balance Tokens) {
	if run.Status != statusDone {
		t.failed.Inc()
		t.all.runErrors.WithLabelValues(t.tenant, label(run.Error)).Inc()
	} else {
		t.done.Inc()
	}
	if run.Truncated {
		t.cuts.Inc()
	}
	t.saved.Observe(float64(balance.Saved()))
	t.savedVsFlat.Observe(float64(balance.SavedVsFlat()))
	t.duration.Observe(run.Duration.Seconds())
	t.cpu.Add(max(0, run.CPU).Seconds())
	t.queue.Add(max(0, run.Queue).Seconds())
	t.waiting.Add(max(0, run.Duration-run.CPU-run.Queue).Seconds())
}

func (t *tenantSeries) addCall(call *Call) {
	server := label(call.Server)
	t.all.calls.WithLabelValues(t.tenant, server, label(call.Tool), string(call.Outcome)).Inc()
	if call.Outcome == OutcomeRefused {
		t.all.refusals.WithLabelValues(t.tenant, label(call.Gate)).Inc()
	}
	if call.Server == "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.servers[server] == nil {
		t.servers[server] = t.all.callTime.WithLabelValues(t.tenant, server)
	}
	if call.Outcome.Sent() {
		t.servers[server].Observe(call.Duration.Seconds())
	}
}

func (t *tenantSeries) addSearch(search *Search) {
	if search.Miss {
		t.misses.Inc()
	} else {
		t.hits.Inc()
	}
	t.searchTime.Observe(search.Duration.Seconds())
}

func (t *tenantSeries) addEvent(kind EventKind) {
	t.all.events.WithLabelValues(t.tenant, string(kind)).Inc()
}

// keepServers deletes the series of all other servers.
func (t *tenantSeries) keepServers(kept []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for server := range t.servers {
		if !slices.Contains(kept, server) {
			t.delete(prometheus.Labels{"server": server})
			delete(t.servers, server)
		}
	}
}

// delete removes the tenant's series that also match the labels.
func (t *tenantSeries) delete(labels prometheus.Labels) {
	labels["tenant"] = t.tenant
	for _, v := range t.all.vectors {
		v.DeletePartialMatch(labels)
	}
}

// label makes a name fit for a label, whose value must be UTF-8 and is dropped when empty.
func label(name string) string { return cmp.Or(strings.ToValidUTF8(name, "\uFFFD"), "(none)") }
