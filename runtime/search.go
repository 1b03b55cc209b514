package runtime

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/durable"
	"codemode/runtime/internal/script"
)

// Search answers the search tool, within the caller's output budget.
func (rt *Runtime) Search(ctx context.Context, caller proxy.Caller, request SearchRequest) *Answer {
	ctx, span := rt.startSpan(ctx, "search", caller)
	given := rt.search(ctx, caller, request)
	endSearchSpan(span, given)
	return given
}

func (rt *Runtime) search(ctx context.Context, caller proxy.Caller, request SearchRequest) *Answer {
	started := time.Now()
	if rt.options.Audit.WaitForRoom(ctx, caller.Tenant) != nil {
		return failedSearch(errAuditBehind.Text)
	}
	s := rt.newSubject(durable.NewID(), Request{Caller: caller, Forwarded: request.Forwarded, MaxBytes: request.MaxBytes, MaxLines: request.MaxLines})
	known, room := s.view.Catalog(ctx, proxy.DiscoveryWait), s.room(durable.Journal{})
	patience, cancel := context.WithTimeout(ctx, proxy.LookAgainWait)
	defer cancel()
	// lookAgain reports whether the catalog has changed.
	lookAgain := func(missed bool) bool {
		before := known
		if request.Skill == "" && s.view.LookAgain(patience, request.Server, proxy.Doubt{Since: started, Missed: missed}) {
			known = s.view.Catalog(ctx, 0)
		}
		return known != before
	}
	lookAgain(false)
	var given *Answer
	miss := false
	if strings.TrimSpace(request.Code) != "" {
		given = s.searchByCode(ctx, known, request)
	} else {
		query := catalog.Query{
			Text: request.Query, Server: request.Server, Skill: request.Skill, Limit: request.Limit,
			Budget: room.Limit(), Count: room.Count,
		}
		if rt.options.TailorQuery != nil {
			rt.options.TailorQuery(ctx, caller, &query)
		}
		var found catalog.Answer
		search := func() { found = known.Search(query) }
		err := rt.ledger.Search(ctx, caller.Tenant, search)
		if found.Miss && lookAgain(true) {
			err = rt.ledger.Search(ctx, caller.Tenant, search)
		}
		if err != nil {
			return failedSearch("The search was given up before its turn came.")
		}
		given = &Answer{Content: []Content{answer.TextBlock(found.Text)}, IsError: found.Failed, Hits: found.Hits, Skills: found.Skills}
		miss = found.Miss
	}
	rt.options.Audit.RecordSearch(metrics.Search{
		Tenant: caller.Tenant, Caller: caller.ID, Request: cmp.Or(request.Code, request.Query, request.Skill, request.Server),
		Answer: given.Text(), Miss: miss, Duration: time.Since(started),
	})
	return given
}

func failedSearch(text string) *Answer {
	return &Answer{Content: []Content{answer.TextBlock(text)}, IsError: true}
}

// searchByCode runs a script over the catalog, under the limits of a run that cannot outlive its request.
func (s subject) searchByCode(ctx context.Context, known *catalog.Catalog, request SearchRequest) *Answer {
	if request.Server != "" {
		only, failure := findServer(known, request.Server)
		if failure != nil {
			return failure
		}
		known = catalog.New(catalog.Source{Servers: []*catalog.Server{only}})
	}
	s.limits.Wall = s.limits.Reply
	r, failure := s.admit(ctx, durable.Journal{Code: request.Code}, known)
	if failure != nil {
		return failedSearch(failure.Text)
	}
	s.rt.enlist(r)
	defer r.close()
	defer context.AfterFunc(ctx, func() { r.Abort(answer.ErrCancelled) })()

	var missing []string
	for _, server := range known.Servers() {
		if server.Unavailable != "" {
			missing = append(missing, server.Name+" ("+texts.Clip(server.Unavailable, 100)+")")
		}
	}
	if missing != nil {
		r.notices.Add("`tools` lacks those of " + english.Plural(len(missing), "server", "") + ": " + strings.Join(missing, ", "))
	}
	ending := r.guard(func() script.Ending {
		r.script.Start(request.Code)
		return r.script.Run()
	})
	journal := r.journal(false)
	room := s.room(journal)
	room.Rest = "Filter further, or return fewer fields."
	final := composeOn(r.account.Account, s.ending(journal, ending, room), room)
	return &Answer{Content: final.Content, IsError: final.IsError}
}

// findServer also takes a name in another letter case, if only one server has it.
func findServer(known *catalog.Catalog, name string) (*catalog.Server, *Answer) {
	if server := known.Server(name); server != nil {
		return server, nil
	}
	var names, alike []string
	for _, server := range known.Servers() {
		names = append(names, server.Name)
		if texts.Fold(server.Name) == texts.Fold(name) {
			alike = append(alike, server.Name)
		}
	}
	if len(alike) == 1 {
		return known.Server(alike[0]), nil
	}
	unknown := &proxy.UnknownName{Server: name, Nearest: texts.Nearest(name, names)}
	return nil, failedSearch("The code was not run: " + unknown.Error())
}
