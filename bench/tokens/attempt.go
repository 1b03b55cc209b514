package tokens

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"codemode/internal/demo/agent"
	"codemode/proxy"
	"codemode/runtime"
)

// MostPolls ends a call whose Until never comes.
const MostPolls = 200

// attempt is one task, done in one way.
type attempt struct {
	*rig
	task Task
	way  Way
	talk *conversation
	// seen is all the text that reached the model from tools and scripts.
	seen strings.Builder
	// parts holds the tokens as the metrics divide them, to be checked against those.
	parts agent.Parts
	// calls counts those that scripts made.
	calls int
}

// exchange collects the calls of one turn, and their results.
type exchange struct{ written, results int }

func (a *attempt) write(turn *exchange, tool, args string) {
	turn.written += a.count(tool) + a.count(args)
}

func (a *attempt) run(ctx context.Context) error {
	steps := map[Way][]func(context.Context) error{
		Flat:       {a.callDirectly},
		ToolSearch: {a.find, a.callDirectly},
		CodeMode:   {a.find, a.runScripts},
		WithSkill:  {a.find, a.runScripts},
	}
	for _, step := range steps[a.way] {
		if err := step(ctx); err != nil {
			return err
		}
	}
	a.talk.turn(a.count(a.task.Answer), 0)
	for _, text := range a.task.Sees {
		if !strings.Contains(a.seen.String(), text) {
			return fmt.Errorf("the model never saw %q", text)
		}
	}
	return nil
}

// callDirectly makes the task's calls one by one, as a model with the tools in its list would.
func (a *attempt) callDirectly(ctx context.Context) error {
	results := map[string]string{}
	for _, calls := range a.task.Turns {
		for polls := 0; len(calls) > 0; polls++ {
			if polls == MostPolls {
				return fmt.Errorf("%s did not answer with %q in %d calls", calls[0].Call, calls[0].Until, MostPolls)
			}
			if polls > 0 {
				select {
				case <-time.After(calls[0].Pause):
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			var err error
			if calls, err = a.directTurn(ctx, calls, results); err != nil {
				return err
			}
		}
	}
	return nil
}

// directTurn returns the calls that must be repeated.
func (a *attempt) directTurn(ctx context.Context, calls []Call, results map[string]string) (again []Call, err error) {
	var turn exchange
	var succeeded []string
	run := rand.Text() // each turn is a run of its own to a gate
	for _, call := range calls {
		args, err := FillArguments(call.Args, results)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", call.Call, err)
		}
		server, tool, _ := strings.Cut(call.Call, "/")
		reply, err := a.view.Call(ctx, proxy.Call{Run: run, Server: server, Tool: tool, Args: json.RawMessage(args)})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", call.Call, err)
		}
		text, tokens := a.readResult(reply.Result)
		if reply.Result.IsError {
			return nil, fmt.Errorf("%s failed: %s", call.Call, text)
		}
		a.write(&turn, tool, args)
		turn.results += tokens
		a.parts.Input += a.count(args)
		a.parts.Output += tokens
		a.seen.WriteString(text + "\n")
		results[call.As] = text
		succeeded = append(succeeded, call.Call)
		if !strings.Contains(text, call.Until) {
			again = append(again, call)
		}
	}
	a.talk.turn(turn.written, turn.results)
	return again, a.view.Finished(ctx, run, succeeded)
}

func (a *attempt) runScripts(ctx context.Context) error {
	var failure string
	if a.task.Mistake != "" {
		answer, err := a.execute(ctx, a.task.Mistake)
		if err != nil {
			return err
		}
		if !answer.Failed {
			return fmt.Errorf("its mistake should fail, but returned %s", answer.Text)
		}
		failure = answer.Text
	}
	for i, script := range a.task.Scripts {
		answer, err := a.execute(ctx, AfterMistake(script, failure))
		if err != nil {
			return err
		}
		if answer.Failed {
			return fmt.Errorf("script %d failed: %s", i+1, answer.Text)
		}
		a.seen.WriteString(answer.Text + "\n" + strings.Repeat(ImageMark, answer.Images))
	}
	return nil
}

// execute runs a script to its end. Each resume of a long one costs a turn.
func (a *attempt) execute(ctx context.Context, script string) (*agent.Answer, error) {
	a.parts.Input += a.count(script)
	a.parts.Definitions += a.definitions[a.way]
	for args := map[string]any{"code": script}; ; {
		var turn exchange
		answer, err := a.ask(ctx, &turn, "execute", args)
		if err != nil {
			return nil, err
		}
		a.parts.Output += answer.Tokens
		a.talk.turn(turn.written, answer.Tokens)
		switch answer.Status {
		case "awaiting_approval":
			return nil, fmt.Errorf("run %s waits for an approval, so its task cannot be measured", answer.Run)
		case "running":
			args = map[string]any{"resume": answer.Run}
		default:
			a.calls += answer.Calls
			return answer, nil
		}
	}
}

func (a *attempt) ask(ctx context.Context, turn *exchange, tool string, args map[string]any) (*agent.Answer, error) {
	text, err := runtime.CompactJSON(args)
	if err != nil {
		return nil, err
	}
	a.write(turn, tool, text)
	return a.agent.Call(ctx, tool, args)
}
