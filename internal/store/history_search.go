package store

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"codemode/catalog/texts"
)

// A search starts from the index of a tool or a user that has few entries. Any other reads the runs by
// time, a window for each page, and stops once the page is full. A search for text skips the times
// that their filters rule out.

var (
	// An approval's id is that of its run, with a number after it from the second on.
	wholeID   = regexp.MustCompile(`^(run_[0-9a-f]{16})(-\d+)?$`)
	startOfID = regexp.MustCompile(`^run_[0-9a-f]{4,16}$`)
	// Fewer digits are in many ids by chance.
	partOfID = regexp.MustCompile(`^[0-9a-f]{6,16}$`)
)

// runSearch is the FROM and the WHERE of a query for runs.
type runSearch struct {
	from  string
	where conditions
	// time is what the runs are sorted by.
	time string
	// tools are those that the query's Tool stands for.
	tools []string
	// scans is set when no index narrows the search, and hopeless when nothing can match.
	scans, hopeless bool
}

func (s *Store) planSearch(ctx context.Context, query HistoryQuery) (*runSearch, error) {
	search := &runSearch{from: "runs", time: "at"}
	where := &search.where
	where.equal("status", query.Status)
	switch id := wholeID.FindStringSubmatch(query.Text); {
	case id != nil:
		search.startFrom(where.bind(`SELECT id AS found FROM runs WHERE id = ?`, id[1]))
	case startOfID.MatchString(query.Text):
		search.startFrom(where.bind(`SELECT id AS found FROM runs WHERE id >= ? AND id < ?`, query.Text, query.Text+"g"))
	case query.Text != "":
		has, columns := s.textMatcher(where, query.Text), []string{"script", "answer", "error"}
		if partOfID.MatchString(query.Text) {
			columns = append(columns, "id")
		}
		where.add(`(` + has(columns...) + ` OR ` + hasCall(has("tool", "args", "error")) + `)`)
	}
	if err := s.searchByTool(ctx, search, query.Tool); err != nil {
		return nil, err
	}
	if err := s.searchByUser(ctx, search, query.User); err != nil {
		return nil, err
	}
	search.scans = search.from == "runs" && len(where.clauses) > 0
	return search, nil
}

// hasCall looks at the calls of one run at a time. For an EXISTS, PostgreSQL may test all calls first.
func hasCall(test string) string {
	return `(SELECT 1 FROM calls WHERE run = runs.id AND (` + test + `) LIMIT 1) = 1`
}

// startFrom narrows the search to some ids. CROSS JOIN keeps SQLite from reading the runs first, and
// the sum does the same for PostgreSQL, since no index has that order.
func (search *runSearch) startFrom(ids string) {
	search.from = `(` + ids + `) AS few CROSS JOIN runs`
	search.time = "at + 0"
	search.where.add("id = found")
}

// countUpToFew counts rows, and gives up once there are too many to start a search from.
func (s *Store) countUpToFew(ctx context.Context, table string, where conditions) (count int, few bool, err error) {
	most := s.scanWindow() / 5
	count, err = queryOne(ctx, s, scanColumn[int],
		fmt.Sprint(`SELECT count(*) FROM (SELECT 1 FROM `, table, where.String(), ` LIMIT `, most, `) AS counted`), where.args...)
	return count, count < most, err
}

func (s *Store) searchByTool(ctx context.Context, search *runSearch, name string) (err error) {
	if name == "" {
		return nil
	}
	if search.tools, err = s.toolsNamed(ctx, name); search.tools == nil {
		search.hopeless = true
		return err
	}
	var called conditions
	called.add("tool IN " + called.list(search.tools))
	_, few, err := s.countUpToFew(ctx, "calls", called)
	tools := search.where.list(search.tools)
	if few && search.from == "runs" {
		search.startFrom(`SELECT DISTINCT run AS found FROM calls WHERE tool IN ` + tools)
	} else {
		// The concatenation keeps the database off the index by tool, which it would read for each run.
		search.where.add(hasCall(`tool || '' IN ` + tools))
	}
	return err
}

func (s *Store) searchByUser(ctx context.Context, search *runSearch, name string) error {
	if name == "" {
		return nil
	}
	var own conditions
	own.user(name)
	count, few, err := s.countUpToFew(ctx, "runs", own)
	where := &search.where
	switch {
	case count == 0:
		where.add(`(` + s.textMatcher(where, name)("user_id", "user_name", "caller") + `)`)
	case few && search.from == "runs":
		search.startFrom(`SELECT id AS found FROM runs WHERE ` + where.isUser(name))
	default:
		where.user(name)
	}
	return err
}

// calledTools skips through the index from one tool to the next, where DISTINCT would read every call.
const calledTools = `WITH RECURSIVE called (tool) AS (
		SELECT min(tool) FROM calls WHERE tool > ''
		UNION ALL
		SELECT (SELECT min(tool) FROM calls WHERE calls.tool > called.tool) FROM called WHERE tool IS NOT NULL
	) SELECT tool FROM called WHERE tool IS NOT NULL`

// toolsNamed returns the tools in the history that a name stands for, or nil. A script's spelling
// will do, such as git.push. Only a name that is no whole one is taken as a part.
func (s *Store) toolsNamed(ctx context.Context, name string) ([]string, error) {
	exact, err := queryAll(ctx, s, scanColumn[string], `SELECT tool FROM calls WHERE tool = $1 LIMIT 1`, storableName(name))
	if exact != nil || err != nil {
		return exact, err
	}
	all, err := queryAll(ctx, s, scanColumn[string], calledTools)
	plain := func(name string) string { return strings.Join(texts.Words(name), "") }
	var whole, partial []string
	wanted := plain(name)
	for _, id := range all {
		server, tool, _ := strings.Cut(id, "/")
		server, tool = plain(server), plain(tool)
		switch {
		case wanted == "":
		case slices.Contains([]string{server + tool, server, tool}, wanted):
			whole = append(whole, id)
		case !strings.Contains(name, "/") && strings.Contains(server+tool, wanted):
			partial = append(partial, id)
		}
	}
	if whole != nil {
		return whole, err
	}
	return partial, err
}

// textMatcher binds a text, and returns what writes the test that any of some columns holds it, in
// either letter case.
func (s *Store) textMatcher(where *conditions, text string) func(columns ...string) string {
	text = storable(text)
	var test string
	switch {
	case s.Shared():
		test = where.bind(` ~ ?`, inEitherCase(text, regexp.QuoteMeta))
	case utf8.RuneCountInString(text) == len(text):
		// LIKE is faster than GLOB, but knows the cases of ASCII alone.
		test = where.bind(` LIKE ? ESCAPE '\'`, "%"+strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(text)+"%")
	default:
		test = where.bind(` GLOB ?`, "*"+inEitherCase(text, strings.NewReplacer(`*`, `[*]`, `?`, `[?]`, `[`, `[[]`).Replace)+"*")
	}
	return func(columns ...string) string { return strings.Join(columns, test+" OR ") + test }
}

// inEitherCase writes each letter as the class of its cases, which works in any locale of the database.
func inEitherCase(text string, quote func(string) string) string {
	var pattern strings.Builder
	for _, r := range text {
		cases := string(r)
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			cases += string(other)
		}
		if cases == string(r) {
			pattern.WriteString(quote(cases))
		} else {
			pattern.WriteString("[" + cases + "]")
		}
	}
	return pattern.String()
}
