package tokens

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"codemode/catalog"
	"codemode/runtime"
)

// Search is the one argument of a call of the search tool.
type Search struct{ By, Value string }

// Callable returns those of the task's tools that its scripts can call with no search, given the
// description of our tools.
func (t Task) Callable(description string) map[string]bool {
	callable := map[string]bool{}
	for _, id := range t.Tools() {
		_, rest, shown := strings.Cut(description, "\n"+Spelling(id)+"(")
		line, _, _ := strings.Cut(rest, "\n")
		call, _, _ := strings.Cut(line, " // ")
		callable[id] = shown && (!slices.Contains(t.Reads, id) || strings.Contains(call, "): "))
	}
	return callable
}

// Spelling is how a script names the tool with this id.
func Spelling(id string) string {
	server, tool, _ := strings.Cut(id, "/")
	return catalog.Identifier(server) + "." + catalog.Identifier(tool)
}

// FindTools searches until every tool that the task needs is in found, which turn adds to. Each rung
// of the ladder is a turn, taken only for the needs that are still unmet.
func (t Task) FindTools(found map[string]bool, turn func(searches []Search, afterMiss bool) error) error {
	missing := func(need Need) []string {
		return slices.DeleteFunc(slices.Clone(need.Tools), func(id string) bool { return found[id] })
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
		func(need Need) []Search { return []Search{{"query", strings.Join(missing(need), " ")}} },
	}
	for rung, searchesFor := range ladder {
		var searches []Search
		for _, need := range t.Find {
			for _, s := range searchesFor(need) {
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
	found := map[string]bool{}
	if a.way != ToolSearch {
		found = a.task.Callable(a.descriptions)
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

func (a *attempt) search(ctx context.Context, searches []Search, found map[string]bool) error {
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
		var loaded []*catalog.Tool
		for _, id := range answer.Hits {
			if server, name, _ := strings.Cut(id, "/"); !found[id] {
				found[id], loaded = true, append(loaded, a.catalog.Tool(server, name))
			}
		}
		// Tool search has the same ranking, and loads each new hit's JSON definition.
		if a.way == ToolSearch && len(answer.Hits) > 0 {
			tokens = a.count(runtime.FlatList(loaded))
		}
		a.talk.cost.Searches++
		a.parts.Search += a.count(s.Value) + tokens
		turn.results += tokens
	}
	a.talk.turn(turn.written, turn.results)
	return nil
}
