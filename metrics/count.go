package metrics

import (
	"cmp"
	"slices"
	"time"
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

// tenant is what counting keeps about one tenant.
type tenant struct {
	name   string
	series *tenantSeries
	// definitions holds the most recently used first.
	definitions []countedDefinitions
	// unclaimed holds what each caller has spent since its last run.
	unclaimed map[string]Tokens
}

type countedDefinitions struct {
	key       any
	own, flat int64
}

func (r *Recorder) tenant(name string) *tenant {
	name = cmp.Or(name, DefaultTenant)
	t := r.tenants[name]
	if t == nil {
		t = &tenant{name: name, series: r.series.forTenant(name), unclaimed: map[string]Tokens{}}
		r.tenants[name] = t
	}
	return t
}

// count empties the queue into the series and the next batch of history.
func (r *Recorder) count() {
	r.countMu.Lock()
	defer r.countMu.Unlock()
	r.queueMu.Lock()
	jobs := r.queue
	r.queue, r.waiting = r.spare, 0
	r.queueMu.Unlock()

	now := time.Now()
	for _, j := range jobs {
		switch {
		case j.run != nil:
			r.countRun(j.run, now)
		case j.search != nil:
			r.countSearch(j.search, now)
		case j.event != nil:
			r.countEvent(j.event, now)
		default:
			j.weight.settle()
		}
	}
	clear(jobs)
	r.spare = jobs[:0]
}

func (r *Recorder) tokens(text string) int64 { return int64(r.options.Tokenizer.estimate(text)) }

func (r *Recorder) countRun(run *Run, now time.Time) {
	t := r.tenant(run.Tenant)
	record := Record{
		ID: run.ID, Tenant: t.name, Caller: run.Caller,
		Script: r.excerpt(run.Script, keptScript), Answer: r.excerpt(run.Answer, keptAnswer),
		Status: run.Status, Error: run.Error, Truncated: run.Truncated,
		Ended: now.UnixMilli(), Duration: run.Duration, CPU: run.CPU, Queue: run.Queue,
		Tokens: Tokens{Input: r.tokens(run.Script), Output: r.tokens(run.Answer) + int64(run.Media.Count())},
	}
	if !run.Started.IsZero() {
		record.Ended = run.Started.Add(run.Duration).UnixMilli()
	}
	record.Tokens.Definitions, record.Tokens.FlatDefinitions = r.countDefinitions(t, run.Definitions)
	record.Calls = slices.Grow(record.Calls, len(run.Calls))
	for i := range run.Calls {
		record.addCall(&run.Calls[i])
		t.series.addCall(&run.Calls[i])
	}

	// The searches that led to this run are in the totals already, but belong to its own balance too.
	totals := Totals{Runs: 1, Calls: int64(len(run.Calls)), Tokens: record.Tokens}
	if earlier, ok := t.unclaimed[run.Caller]; ok {
		record.Tokens.add(earlier)
		delete(t.unclaimed, run.Caller)
	}
	if record.Failed() {
		totals.Failed = 1
	}
	if record.Tokens.Saved() < 0 {
		totals.Losses = 1
	}
	t.series.addTokens(totals.Tokens)
	t.series.addRun(&record)
	r.history.add(t.name, time.UnixMilli(record.Ended), totals, &record)
}

func (r *Record) addCall(call *Call) {
	args, result := call.Args.settle(), call.Result.settle()
	kept := CallRecord{Start: call.Start, Duration: call.Duration, Outcome: call.Outcome, Gate: call.Gate,
		ArgTokens: args.Tokens, ResultTokens: result.Tokens}
	if call.Server != "" {
		kept.Tool = call.Server + "/" + call.Tool
	}
	if len(r.Calls) < callsWithText {
		kept.Args = args.Preview
		if call.Outcome != OutcomeOK {
			kept.Error = result.Preview
		}
	}
	r.Calls = append(r.Calls, kept)
	// A call that never left earns no credit, or a loop of mistakes would pass for a saving.
	if call.Outcome.Sent() {
		r.Tokens.FlatInput += int64(args.Tokens)
		r.Tokens.FlatOutput += int64(result.Tokens)
	}
}

func (r *Recorder) countDefinitions(t *tenant, d Definitions) (own, flat int64) {
	if d.Text == nil {
		return 0, 0
	}
	at := slices.IndexFunc(t.definitions, func(counted countedDefinitions) bool { return counted.key == d.Key })
	if at < 0 {
		ownText, flatText := d.Text()
		counted := countedDefinitions{d.Key, r.tokens(ownText), r.tokens(flatText)}
		at = min(len(t.definitions), keptDefinitions-1)
		t.definitions = append(t.definitions[:at], counted)
	}
	t.definitions[0], t.definitions[at] = t.definitions[at], t.definitions[0]
	return t.definitions[0].own, t.definitions[0].flat
}

func (r *Recorder) countSearch(search *Search, now time.Time) {
	t := r.tenant(search.Tenant)
	totals := Totals{Searches: 1, Tokens: Tokens{Search: r.tokens(search.Request) + r.tokens(search.Answer)}}
	if search.Miss {
		totals.Misses = 1
	}
	t.series.addSearch(search)
	r.charge(t, search.Caller, now, totals)
}

func (r *Recorder) countEvent(event *Event, now time.Time) {
	t := r.tenant(event.Tenant)
	t.series.addEvent(event.Kind)
	if event.Run != "" {
		r.history.addDecision(Decision{At: now, Tenant: t.name, By: event.Caller, Run: event.Run, Tool: event.Tool,
			Approved: event.Kind == EventApproved})
		return
	}
	r.charge(t, event.Caller, now, Totals{Tokens: Tokens{Input: r.tokens(event.Request), Output: r.tokens(event.Answer)}})
}

// charge counts a cost that is not a run's own, and keeps it for the balance of the caller's next run.
func (r *Recorder) charge(t *tenant, caller string, now time.Time, totals Totals) {
	t.series.addTokens(totals.Tokens)
	r.history.add(t.name, now, totals, nil)
	if len(t.unclaimed) >= maxUnclaimed {
		clear(t.unclaimed)
	}
	tokens := t.unclaimed[caller]
	tokens.add(totals.Tokens)
	t.unclaimed[caller] = tokens
}
