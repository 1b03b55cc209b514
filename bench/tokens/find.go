package tokens

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"codemode/catalog"
	"codemode/runtime"
)

// Search is the one argument of a call of the search tool.
type Search struct{ By, Value string }

// Knowledge holds the ids of the tools that a model has heard of: true if it can write the task's
// call, and false if it has only the name, or lacks a result's type that it needs.
type Knowledge map[string]bool

// Learn adds what a text of codemode's tells of the task's tools.
func (t Task) Learn(known Knowledge, text string) {
	for _, id := range t.Tools() {
		server, tool, _ := strings.Cut(id, "/")
		inDirectory := `(?m)^` + regexp.QuoteMeta(catalog.Identifier(server)) + ` \(\d+\):(.*[,;])? ` + regexp.QuoteMeta(tool) + `(,|$)`
		_, rest, shown := strings.Cut("\n"+text, "\n"+Spelling(id)+"(")
		line, _, _ := strings.Cut(rest, "\n")
		call, _, _ := strings.Cut(line, " // ")
		// The other ways have only the description. A whole signature comes with it, and a line may hold it.
		complete := strings.HasPrefix(call, "args") || strings.Contains(call, "): ") || strings.Contains(line, "Returns ")
		if shown || regexp.MustCompile(inDirectory).MatchString(text) {
			known[id] = known[id] || shown && (complete || !slices.Contains(t.Reads, id))
		}
	}
}

// Spelling is how a script names the tool with this id.
func Spelling(id string) string {
	server, tool, _ := strings.Cut(id, "/")
	return catalog.Identifier(server) + "." + catalog.Identifier(tool)
}

// FindTools searches until every tool that the task needs is in found, which turn adds to. Each rung
// of the ladder is a turn, taken only for the needs that are still unmet. Tools that the model has
// heard of are asked for by name.
func (t Task) FindTools(found Knowledge, turn func(searches []Search, afterMiss bool) error) error {
	missing := func(need Need) []string {
		return slices.DeleteFunc(slices.Clone(need.Tools), func(id string) bool { return found[id] })
	}
	byName := func(need Need) []Search { return []Search{{"query", strings.Join(missing(need), " ")}} }
	unheardOf := func(id string) bool {
		_, heard := found[id]
		return !heard
	}
	ladder := []func(Need) []Search{
		func(need Need) []Search { return []Search{{"query", need.Query}} },
		func(need Need) []Search { return []Search{{"query", need.Retry}} },
		func(need Need) (listings []Search) {
			for _, id := range missing(need) {
				server, _, _ := strings.Cut(id, "/")
				listings = append(listings, Search{"server", server})
			}
			return listings
		},
		byName,
	}
	for rung, searchesFor := range ladder {
		var searches []Search
		for _, need := range t.Find {
			next := byName(need)
			if slices.ContainsFunc(need.Tools, unheardOf) {
				next = searchesFor(need)
			}
			for _, s := range next {
				if len(missing(need)) > 0 && s.Value != "" && !slices.Contains(searches, s) {
					searches = append(searches, s)
				}
			}
		}
		if len(searches) == 0 {
			continue
		}
		if err := turn(searches, rung > 0); err != nil {
			return err
		}
	}
	if lost := missing(Need{Tools: t.Tools()}); len(lost) > 0 {
		return fmt.Errorf("search does not find %s, even by name", strings.Join(lost, ", "))
	}
	return nil
}

func (a *attempt) find(ctx context.Context) error {
	found := Knowledge{}
	if a.way != ToolSearch {
		a.task.Learn(found, a.descriptions)
	}
	if a.way == WithSkill && a.task.Skill != "" {
		if err := a.search(ctx, []Search{{"skill", a.task.Skill}}, found); err != nil {
			return err
		}
	}
	return a.task.FindTools(found, func(searches []Search, afterMiss bool) error {
		if afterMiss {
			a.talk.cost.Misses += len(searches)
		}
		return a.search(ctx, searches, found)
	})
}

func (a *attempt) search(ctx context.Context, searches []Search, found Knowledge) error {
	var turn exchange
	for _, s := range searches {
		answer, err := a.ask(ctx, &turn, "search", map[string]any{s.By: s.Value})
		if err != nil {
			return err
		}
		if answer.Failed {
			return fmt.Errorf("search by %s %q failed: %s", s.By, s.Value, answer.Text)
		}
		tokens := answer.Tokens
		if a.way != ToolSearch {
			a.task.Learn(found, answer.Text)
		} else if len(answer.Hits) > 0 {
			tokens = a.load(answer.Hits, found)
		}
		a.talk.cost.Searches++
		a.parts.Search += a.count(s.Value) + tokens
		turn.results += tokens
	}
	a.talk.turn(turn.written, turn.results)
	return nil
}

// load returns the tokens of the new hits' JSON definitions, which is what tool search answers with.
func (a *attempt) load(hits []string, found Knowledge) int {
	var loaded []*catalog.Tool
	for _, id := range hits {
		if server, name, _ := strings.Cut(id, "/"); !found[id] {
			found[id] = true
			loaded = append(loaded, a.catalog.Tool(server, name))
		}
	}
	return a.count(runtime.FlatList(loaded))
}
