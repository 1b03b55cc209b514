package main

import (
	"fmt"
	"strings"

	"codemode/bench/tokens"
	"codemode/e2e/clients"
	"codemode/runtime"
)

// model takes a task's scripted steps. It calls only tools that its last request offers.
type model struct {
	*clients.Conversation
	task tokens.Task
	// size is the number of tools that the client must have.
	size int
	// seen is all the text that reached it from calls and scripts.
	seen strings.Builder
}

func (m *model) work(client clients.Client, way way) (err error) {
	switch {
	case way.codemode:
		err = m.useCodemode()
	case client.Name == clients.Codex.Name:
		err = m.useCodexAlone(way.preloaded)
	default:
		err = m.useClaudeAlone(way.preloaded)
	}
	for _, text := range m.task.Sees {
		if err == nil && !strings.Contains(m.seen.String(), text) {
			err = fmt.Errorf("the model never saw %q in:\n%.2000s", text, m.seen.String())
		}
	}
	return err
}

// call spends a turn on one call. input is the arguments, or a string for a tool that takes text.
func (m *model) call(tool string, input any) (string, error) {
	offered, err := m.Last().Tool(tool)
	if err != nil {
		return "", err
	}
	text, isText := input.(string)
	if !isText {
		if text, err = runtime.CompactJSON(input); err != nil {
			return "", err
		}
	}
	results, err := m.Call(clients.Call{Tool: offered, Input: text})
	if err != nil {
		return "", err
	}
	return results[0], nil
}

// runScripts sends the task's scripts, one a turn, after the mistake if it has one.
func (m *model) runScripts(send func(script string) (string, error)) (err error) {
	var failure string
	if m.task.Mistake != "" {
		if failure, err = send(m.task.Mistake); err != nil {
			return err
		}
	}
	for _, script := range m.task.Scripts {
		result, err := send(tokens.AfterMistake(script, failure))
		if err != nil {
			return err
		}
		m.seen.WriteString(result + "\n")
	}
	return nil
}

func (m *model) useCodemode() error {
	m.task = m.task.ForCodemode()
	found := tokens.Knowledge{}
	m.task.Learn(found, m.Last().Content().Text)
	err := m.task.FindTools(found, func(searches []tokens.Search, _ bool) error { return m.search(searches, found) })
	if err != nil {
		return err
	}
	return m.runScripts(func(script string) (string, error) {
		return m.call("codemode_execute", map[string]string{"code": script})
	})
}

// search puts all the queries into one call, since Codex's model may make only one call a turn.
func (m *model) search(searches []tokens.Search, found tokens.Knowledge) error {
	if searches[0].By == "query" {
		var queries []string
		for _, s := range searches {
			queries = append(queries, s.Value)
		}
		searches = []tokens.Search{{By: "query", Value: strings.Join(queries, "; ")}}
	}
	for _, s := range searches {
		answer, err := m.call("codemode_search", map[string]string{s.By: s.Value})
		if err != nil {
			return err
		}
		m.task.Learn(found, answer)
	}
	return nil
}
