package store_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/metrics"
)

// search is a query, and a plain statement of which runs it should find.
type search struct {
	query   store.HistoryQuery
	matches func(store.RunRecord) bool
}

func byTool(name string, ids ...string) search {
	return search{store.HistoryQuery{Tool: name}, func(run store.RunRecord) bool {
		return slices.ContainsFunc(run.Calls, func(call store.CallRecord) bool { return slices.Contains(ids, call.Tool) })
	}}
}

func byUser(name string, ids ...string) search {
	return search{store.HistoryQuery{User: name}, func(run store.RunRecord) bool { return slices.Contains(ids, run.User) }}
}

func byText(text string) search {
	return search{store.HistoryQuery{Text: text}, func(run store.RunRecord) bool {
		all := []string{run.ID, run.Script, run.Answer}
		for _, call := range run.Calls {
			all = append(all, call.Tool, call.Args, call.Error)
		}
		return strings.Contains(strings.ToLower(strings.Join(all, "\n")), strings.ToLower(text))
	}}
}

// variedRuns are the latest first. The first of each list of choices is by far the most common.
func variedRuns(random *rand.Rand) (runs []store.RunRecord) {
	skewed := func(choices ...string) string {
		if random.IntN(5) > 0 {
			return choices[0]
		}
		return choices[random.IntN(len(choices))]
	}
	text := func() string {
		return skewed("plain", "100% sure", "1000 sure", "a_b", "axb", `C:\temp`, "Привет [мир]*", "приветствие", "ZOË?", "it's $1", "(a|b)")
	}
	for i := 400; i > 0; i-- {
		run := store.RunRecord{ID: fmt.Sprintf("run_%016x", i*0x1111111111), Ended: int64(1000 + i/3), Script: text(), Answer: text(),
			Tenant: skewed("a", "b"), Status: skewed("done", "failed"), User: skewed("u1", "u2", "u3", "")}
		run.UserName = map[string]string{"u1": "Ann@example.com", "u2": "bob@example.com"}[run.User]
		if run.User == "" {
			run.Caller = "key:k7"
		}
		for range random.IntN(3) {
			tool := skewed("git/log", "git/push", "git/push_tags", "my-wiki/get-page", "hub/push", "")
			run.Calls = append(run.Calls, store.CallRecord{Tool: tool, Args: text(), Error: text()})
		}
		runs = append(runs, run)
	}
	return runs
}

func TestSearchFindsWhatAPlainFilterDoes(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		options.ScanWindow = 120 // Searches then take several pages, and a common tool or user is not "few".
		s, random := storetest.Open(t, options), rand.New(rand.NewPCG(5, 6))
		runs := variedRuns(random)
		writeRuns(t, s, runs...)
		tools := []search{byTool("git/log", "git/log"), byTool("git/push", "git/push"), byTool("Git.push", "git/push"),
			byTool("push", "git/push", "hub/push"), byTool("git", "git/log", "git/push", "git/push_tags"), byTool("tags", "git/push_tags"),
			byTool("my_wiki.getPage", "my-wiki/get-page"), byTool("git/pu"), byTool("%"), byTool("\x00")}
		users := []search{byUser("u1", "u1"), byUser("u3", "u3"), byUser("bob@example.com", "u2"), byUser("ANN", "u1"), byUser("k7", ""), byUser("nobody")}
		var texts []search
		for _, text := range []string{"plain", "100%", "a_b", `c:\t`, "пРИВЕТ [", "]*", "привет", "zoë?", "'s $1", "(a|", "push_t", "\xff",
			runs[7].ID, runs[200].ID[:11], runs[9].ID[8:]} {
			texts = append(texts, byText(text))
		}
		check := func(query store.HistoryQuery, parts ...search) {
			var want []string
			for _, run := range runs {
				if !slices.ContainsFunc(parts, func(part search) bool { return !part.matches(run) }) {
					want = append(want, run.ID)
				}
			}
			if got := historyIDs(t, s, query); !slices.Equal(got, want) {
				t.Errorf("%+v:\n got %v\nwant %v", query, got, want)
			}
		}
		for _, one := range slices.Concat(tools, users, texts) {
			check(one.query, one)
		}
		pick := func(from []search) search {
			if random.IntN(2) == 0 {
				return byText("")
			}
			return from[random.IntN(len(from))]
		}
		for range 150 {
			tool, user, text := pick(tools), pick(users), pick(texts[:11])
			query := store.HistoryQuery{Tool: tool.query.Tool, User: user.query.User, Text: text.query.Text, Limit: 5 + random.IntN(60),
				Tenant: []string{"", "a", "b"}[random.IntN(3)], Status: []string{"", "", "failed"}[random.IntN(3)],
				Since: time.UnixMilli(990 + random.Int64N(40)), Until: time.UnixMilli(1100 + random.Int64N(50))}
			check(query, tool, user, text, search{matches: func(run store.RunRecord) bool {
				return strings.HasPrefix(run.Tenant, query.Tenant) && strings.HasPrefix(run.Status, query.Status) &&
					run.Ended >= query.Since.UnixMilli() && run.Ended < query.Until.UnixMilli()
			}})
		}
		check(store.HistoryQuery{Text: "111"}, byText("none"))
		// An agent quotes the id of an approval, and the person does not know when that was.
		check(store.HistoryQuery{Text: runs[3].ID + "-2", Since: time.Now()}, byText(runs[3].ID))
	})
}

// filterHistory marks out the stretches, and builds their filters.
func filterHistory(t testing.TB, s *store.Store) {
	t.Helper()
	expect.NoError(t, s.FilterHistory(t.Context()))
	expect.NoError(t, s.FilterHistory(t.Context()))
}

func TestFiltersSkipOnlyRunsThatLackTheText(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		// A stretch has about 20 runs, and there are more stretches than one query reads.
		options.ScanWindow, options.StretchBytes = 10, 8000
		s, random := storetest.Open(t, options), rand.New(rand.NewPCG(7, 8))
		runs := variedRuns(random)
		for i := range runs {
			runs[i].Answer = fmt.Sprint("Ticket-", i, "-é")
		}
		writeRuns(t, s, runs...)
		check := func(texts ...string) {
			t.Helper()
			for _, text := range texts {
				query, wanted := store.HistoryQuery{Text: text, Limit: 1 + random.IntN(9)}, byText(text)
				if random.IntN(2) == 0 {
					query.Since, query.Until = time.UnixMilli(990+random.Int64N(20)), time.UnixMilli(1120+random.Int64N(20))
				}
				var want []string
				for _, run := range runs {
					if wanted.matches(run) && (query.Since.IsZero() || run.Ended >= query.Since.UnixMilli() && run.Ended < query.Until.UnixMilli()) {
						want = append(want, run.ID)
					}
				}
				if got := historyIDs(t, s, query); !slices.Equal(got, want) {
					t.Errorf("%+v:\n got %v\nwant %v", query, got, want)
				}
			}
		}
		pagesWithoutAMatch := func() (pages int) {
			for query := (store.HistoryQuery{Text: "in no run"}); pages == 0 || query.Cursor != ""; pages++ {
				page, err := s.History(t.Context(), query)
				expect.NoError(t, err)
				query.Cursor = page.Next
			}
			return pages
		}
		unfiltered := pagesWithoutAMatch()
		filterHistory(t, s)
		filtered := pagesWithoutAMatch()
		if filtered > unfiltered/5 {
			t.Errorf("the search takes %d pages, and took %d without filters", filtered, unfiltered)
		}
		check("ticket-0-", "TICKET-399-É", "ticket-21", "ticket-3", "пРИВЕТ [", "zoë?", "a_b", "push_tags", "it's $1", runs[300].ID[8:])
		for range 20 {
			check(fmt.Sprint("-", random.IntN(400), "-É"))
		}

		// After an outage of the store, runs and calls arrive long after their time.
		runs[200].Calls = append(runs[200].Calls, store.CallRecord{Args: "a late call"})
		runs = slices.Insert(runs, 100, store.RunRecord{ID: runs[100].ID + "0", Ended: runs[100].Ended, Script: "a late run"})
		writeRuns(t, s, runs[100], runs[201])
		check("a late")
		filterHistory(t, s)
		check("a late")
		expect.Equal(t, pagesWithoutAMatch(), filtered)

		expect.NoError(t, s.PruneHistory(t.Context(), time.UnixMilli(1060)))
		runs = slices.DeleteFunc(runs, func(run store.RunRecord) bool { return run.Ended < 1060 })
		check("a late", "ticket-21", "ticket-3")
	})
}

func TestASummaryCountsTroubleAndLeadsWithTheToolThatWasAskedFor(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		writeRuns(t, s, store.RunRecord{ID: "r", Calls: []store.CallRecord{
			{Tool: "s/a", Outcome: metrics.OutcomeOK}, {Tool: "s/a", Outcome: metrics.OutcomeError}, {Outcome: metrics.OutcomeInvalid},
			{Tool: "s/b", Outcome: metrics.OutcomeRefused}, {Tool: "s/c", Outcome: metrics.OutcomeUnknown},
			{Outcome: metrics.OutcomeNotSent}, {Outcome: metrics.OutcomeNotSent, Error: "the server did not start"}}})
		page, err := s.History(t.Context(), store.HistoryQuery{Tool: "c"})
		expect.NoError(t, err)
		run := page.Runs[0]
		expect.Equal(t, fmt.Sprint(run.CallCount, run.FailedCalls, run.RefusedCalls, run.UnansweredCalls, run.Tools), "7 3 1 1 [s/c s/a s/b]")
	})
}

// fillWithRuns adds a million runs of 300 bytes, with a call each, over 12 days. They have 20 tenants, 1,000
// users and 500 tools. One run, the oldest, has a tool, a user and a word of its own.
const fillWithRuns = `
INSERT INTO runs (id, tenant, caller, user_id, user_name, status, at, duration, size, cpu, queue, truncated,
	definitions, search, input, output, flat_definitions, flat_input, flat_output, error, script, answer)
WITH RECURSIVE numbers (n) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < 999999)
SELECT 'run_' || (1000000000000000 + n), 't' || (n % 20), 'key:k', CASE n WHEN 0 THEN 'rare' ELSE 'u' || (n % 1000) END, '',
	CASE n % 10 WHEN 1 THEN 'failed' ELSE 'done' END, 1000000000000 + 1000 * n, n % 500, 700, 1, 1, false, 1500, 0, 50, 30, 9000, 9, 900, '',
	'const tickets = await tracker.list_tickets({project: "P' || n || '", state: "open", assignee: "someone"}); ' ||
	'return tickets.filter(ticket => ticket.labels.includes("bug")).map(({id, title}) => ({id, title}))',
	CASE n WHEN 0 THEN 'needle' ELSE '[{"id":' || n || ',"title":"The list of orders is empty after signing in again on a second device"}]' END
FROM numbers;
INSERT INTO calls (run, number, tenant, caller, user_id, tool, at, start, duration, stage, outcome, gate, arg_tokens, result_tokens, error, args)
SELECT id, 0, tenant, caller, user_id, CASE WHEN user_id = 'rare' THEN 's/rare' WHEN duration % 2 = 1 THEN 's/common' ELSE 's/tool' || (at / 2000 % 500) END,
	at, 0, 1, 2, 'ok', '', 9, 900, '', '{"project":"P","state":"open"}' FROM runs;`

// BenchmarkSearchOfAMillionRuns reports the time to the first page of each search, and to the 50th run
// or the end of the history. Run it with -benchtime 1x.
func BenchmarkSearchOfAMillionRuns(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) {
		options := store.Options{DataDir: b.TempDir()}
		s := storetest.Open(b, options)
		_, err := connect(b, "sqlite", filepath.Join(options.DataDir, "codemode.db")+"?_pragma=synchronous(OFF)&_pragma=cache_size(-400000)").Exec(fillWithRuns)
		expect.NoError(b, err)
		timeSearches(b, s)
	})
	b.Run("postgres", func(b *testing.B) {
		options := store.Options{DataDir: b.TempDir(), URL: testkit.Postgres(b)}
		s := storetest.Open(b, options)
		_, err := connect(b, "pgx", options.URL).Exec(fillWithRuns + "ANALYZE")
		expect.NoError(b, err)
		timeSearches(b, s)
	})
}

func timeSearches(b *testing.B, s *store.Store) {
	start, filtering := time.UnixMilli(1e12), time.Now()
	filterHistory(b, s)
	fmt.Printf("%s: filters built in %v, half of it at rest\n", b.Name(), time.Since(filtering).Round(time.Second))
	for _, query := range []store.HistoryQuery{
		{}, {Text: "run_1000000000000007"}, {Text: "run_10000000000000"}, {Since: start, Until: start.Add(day)}, {Status: "failed"},
		{Tool: "s/rare"}, {Tool: "rare"}, {Tool: "s/tool7"}, {Tool: "s/common"}, {Tool: "s"}, {Tool: "s/rare", Tenant: "t0"},
		{User: "rare"}, {User: "u7"}, {User: "u7", Tool: "s/common", Text: "orders"},
		{Text: "orders"}, {Text: "needle", Tenant: "t0"}, {Text: "needle", Until: start.Add(day)}, {Text: "needle"},
		{Text: `"id":731245`}, {Text: "731245"}, {Text: "zzz"},
	} {
		var first time.Duration
		began, found := time.Now(), 0
		for asked := query; found < 50 && (first == 0 || asked.Cursor != ""); {
			page, err := s.History(b.Context(), asked)
			expect.NoError(b, err)
			if found, asked.Cursor = found+len(page.Runs), page.Next; first == 0 {
				first = time.Since(began)
			}
		}
		fmt.Printf("%s: text=%q tool=%q user=%q tenant=%q status=%q dates=%t: first page in %v, %d runs in %v\n", b.Name(),
			query.Text, query.Tool, query.User, query.Tenant, query.Status, !query.Until.IsZero(), first.Round(time.Millisecond), found, time.Since(began).Round(time.Millisecond))
	}
}
