package metrics

import (
	"cmp"
	"sync"
)

const (
	statusDone   = "done"
	statusFailed = "failed"
	// maxCallers bounds the callers of a tenant of whom something is remembered.
	maxCallers = 4096
)

// Options configure a Recorder. Every field is optional.
type Options struct {
	Tokenizer *Tokenizer
	// State is called at each scrape. Series of tenants and servers that it no longer lists are deleted.
	State func() State
}

// Recorder counts runs, searches and events into Prometheus series, on its caller's goroutine. It is
// safe for concurrent use, and no tenant waits while another's tokens are counted.
type Recorder struct {
	options Options
	series  *series

	mu      sync.Mutex
	tenants map[string]*tenant
}

// tenant is what counting keeps about one tenant.
type tenant struct {
	series *tenantSeries

	mu sync.Mutex
	// catalogs holds the most recently used first.
	catalogs []*countedTools
	// lastCatalogs holds each caller's latest.
	lastCatalogs map[string]*countedTools
	// unclaimed holds what each caller has spent since its last run.
	unclaimed map[string]Tokens
}

// NewRecorder returns a Recorder, which is a prometheus.Gatherer.
func NewRecorder(options Options) *Recorder {
	if options.Tokenizer == nil {
		options.Tokenizer = NewTokenizer()
	}
	return &Recorder{options: options, series: newSeries(), tenants: map[string]*tenant{}}
}

func (r *Recorder) tenant(name string) *tenant {
	name = cmp.Or(name, DefaultTenant)
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.tenants[name]
	if t == nil {
		t = &tenant{series: r.series.forTenant(name), unclaimed: map[string]Tokens{}}
		r.tenants[name] = t
	}
	return t
}

func (r *Recorder) tokens(text string) int64 {
	return int64(takeSample(text, exactSize).count(r.options.Tokenizer))
}

// CountRun returns what a run adds to the totals, and its balance. The balance also holds what the
// caller has spent since its last run, which is in the totals already.
func (r *Recorder) CountRun(run *Run) (totals Totals, balance Tokens) {
	t := r.tenant(run.Tenant)
	own := Tokens{Input: r.tokens(run.Script), Output: r.tokens(run.Answer+run.Unshown) + int64(run.Media.Count())}
	for i := range run.Calls {
		call := &run.Calls[i]
		t.series.addCall(call)
		// A call that never left earns no credit, or a loop of mistakes would pass for a saving.
		if call.Outcome.Sent() {
			own.FlatInput += int64(call.Args.Count())
			own.FlatOutput += int64(call.Result.Count())
		}
	}
	t.mu.Lock()
	if run.Definitions != nil {
		tools := t.countedFor(run.Caller, run.Definitions.Tools(), r.tokens)
		own.Definitions, own.FlatDefinitions = tools.alwaysOn(run), tools.flat
		own.addToolSearch(run, tools)
	}
	balance = t.unclaimed[run.Caller]
	delete(t.unclaimed, run.Caller)
	t.mu.Unlock()
	balance.add(own)

	totals = Totals{Runs: 1, Calls: int64(len(run.Calls)), SavedInRuns: balance.Saved(), Tokens: own}
	if run.Status != statusDone {
		totals.Failed = 1
	}
	if balance.Saved() < 0 {
		totals.ToolSearchLosses = 1
	}
	if balance.SavedVsFlat() < 0 {
		totals.FlatLosses = 1
	}
	t.series.addTokens(own)
	t.series.addRun(run, balance)
	return totals, balance
}

// CountSearch returns what a search adds to the totals.
func (r *Recorder) CountSearch(search *Search) Totals {
	t := r.tenant(search.Tenant)
	totals := Totals{Searches: 1, Tokens: Tokens{Search: r.tokens(search.Request) + r.tokens(search.Answer)}}
	if search.Miss {
		totals.Misses = 1
	}
	t.series.addSearch(search)
	t.charge(search.Caller, totals.Tokens)
	return totals
}

// CountEvent returns what an event adds to the totals.
func (r *Recorder) CountEvent(event *Event) Totals {
	t := r.tenant(event.Tenant)
	tokens := Tokens{Input: r.tokens(event.Request), Output: r.tokens(event.Answer)}
	t.series.addEvent(event.Kind)
	t.charge(event.Caller, tokens)
	return Totals{Tokens: tokens}
}

// CountStoreError counts a failed write of the audit log.
func (r *Recorder) CountStoreError() { r.series.storeErrors.Inc() }

// charge counts a cost that is not a run's own, and keeps it for the balance of the caller's next run.
func (t *tenant) charge(caller string, tokens Tokens) {
	t.series.addTokens(tokens)
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.unclaimed) >= maxCallers {
		clear(t.unclaimed)
	}
	tokens.add(t.unclaimed[caller])
	t.unclaimed[caller] = tokens
}
