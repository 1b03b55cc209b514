package tokens

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"codemode/catalog"
	"codemode/runtime"
)

// find searches until the model has the definition of every tool that the task needs. Each rung
// of the ladder is a turn, taken only for the needs that are still unmet.
func (a *attempt) find(ctx context.Context) error {
	found := map[string]bool{}
	missing := func(need Need) []string {
		return slices.DeleteFunc(slices.Clone(need.Tools), func(id string) bool { return found[id] })
	}
	if a.way == WithSkill && a.task.Skill != "" {
		if err := a.search(ctx, []search{{"skill", a.task.Skill}}, found); err != nil {
			return err
		}
	}
	ladder := []func(Need) []search{
		func(need Need) []search { return []search{{"query", need.Query}} },
		func(need Need) []search { return []search{{"query", need.Retry}} },
		func(need Need) (listings []search) {
			for _, id := range missing(need) {
				server, _, _ := strings.Cut(id, "/")
				listings = append(listings, search{"server", server})
			}
			return listings
		},
		func(need Need) []search { return []search{{"query", strings.Join(missing(need), " ")}} },
	}
	for rung, searchesFor := range ladder {
		var searches []search
		for _, need := range a.task.Find {
			for _, s := range searchesFor(need) {
				if len(missing(need)) > 0 && s.value != "" && !slices.Contains(searches, s) {
					searches = append(searches, s)
				}
			}
		}
		if rung > 0 {
			a.talk.cost.Misses += len(searches)
		}
		if err := a.search(ctx, searches, found); err != nil {
			return err
		}
	}
	if lost := missing(Need{Tools: a.task.tools()}); len(lost) > 0 {
		return fmt.Errorf("search does not find %s, even by name", strings.Join(lost, ", "))
	}
	return nil
}

// search is the one argument of a call of the search tool.
type search struct{ by, value string }

func (a *attempt) search(ctx context.Context, searches []search, found map[string]bool) error {
	if len(searches) == 0 {
		return nil
	}
	var turn exchange
	for _, s := range searches {
		answer, err := a.ask(ctx, &turn, "search", map[string]any{s.by: s.value})
		if err != nil {
			return err
		}
		if answer.Failed {
			return fmt.Errorf("search by %s %q failed: %s", s.by, s.value, answer.Text)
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
		a.parts.Search += a.count(s.value) + tokens
		turn.results += tokens
	}
	a.talk.turn(turn.written, turn.results)
	return nil
}
