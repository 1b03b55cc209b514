package metrics

import (
	"cmp"
	"slices"
	"sync"
)

const (
	statusDone   = "done"
	statusFailed = "failed"
	// A tenant has one catalog for its ordinary callers and one for the read-only ones. More would
	// keep old catalogs alive.
	keptDefinitions = 2
	// maxUnclaimed bounds the callers of a tenant that have searched and not yet run anything.
	maxUnclaimed = 4096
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
	// definitions holds the most recently used first.
	definitions []countedDefinitions
	// unclaimed holds what each caller has spent since its last run.
	unclaimed map[string]Tokens
}

type countedDefinitions struct {
	key       any
	own, flat int64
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
	own := Tokens{Input: r.tokens(run.Script), Output: r.tokens(run.Answer) + int64(run.Media.Count())}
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
	own.Definitions, own.FlatDefinitions = r.countDefinitions(t, run.Definitions)
	balance = t.unclaimed[run.Caller]
	delete(t.unclaimed, run.Caller)
	t.mu.Unlock()
	balance.add(own)

	totals = Totals{Runs: 1, Calls: int64(len(run.Calls)), Tokens: own}
	if run.Status != statusDone {
		totals.Failed = 1
	}
	if balance.Saved() < 0 {
		totals.Losses = 1
	}
	t.series.addTokens(own)
	t.series.addRun(run, balance)
	return totals, balance
}

func (r *Recorder) countDefinitions(t *tenant, d Definitions) (own, flat int64) {
	if d.Text == nil {
		return 0, 0
	}
	at := slices.IndexFunc(t.definitions, func(counted countedDefinitions) bool { return counted.key == d.Key })
	if at < 0 {
		ownText, flatText := d.Text()
		at = min(len(t.definitions), keptDefinitions-1)
		t.definitions = append(t.definitions[:at], countedDefinitions{d.Key, r.tokens(ownText), r.tokens(flatText)})
	}
	t.definitions[0], t.definitions[at] = t.definitions[at], t.definitions[0]
	return t.definitions[0].own, t.definitions[0].flat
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
	if len(t.unclaimed) >= maxUnclaimed {
		clear(t.unclaimed)
	}
	tokens.add(t.unclaimed[caller])
	t.unclaimed[caller] = tokens
}
