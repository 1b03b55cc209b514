// Package demo plays the fixing of a bug through a real codemode, on simulated servers.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/demo/agent"
	"codemode/internal/demo/sim"
)

//go:embed story.yaml
var storyFile string

type story struct {
	Request string
	Steps   []step
}

// step is one call of search or execute.
type step struct {
	Title, Note string
	Search      map[string]any
	Execute     string
	Expect      string
	Refused     bool
	// Lines is how much of a long answer is shown.
	Lines int
	// Differs marks the answers that are shown again for the second ending.
	Differs bool
}

type ending struct {
	scenario       sim.Scenario
	status, report string
}

// Play shows both endings, and leaves the servers as they were at the beginning.
func (s *Stage) Play(ctx context.Context, page *Page) error {
	page.title("codemode demo")
	page.note("The six MCP servers here are simulated, and the agent's steps are scripted: no model runs. " +
		"The rest is the real product, called through an MCP client.")

	number := 0
	err := s.play(ctx, ending{status: "Resolve", report: "result.fixed.md"}, page.request, func(st step, answer *agent.Answer) {
		number++
		page.step(fmt.Sprintf("%d. %s", number, st.Title), st, answer)
	})
	if err != nil {
		return err
	}
	tokens, err := s.Agent.Tokens(ctx)
	if err != nil {
		return err
	}

	page.heading("The other ending")
	page.note("The same steps on fresh servers, but now the coding agent forgets an import, and the build fails.")
	failing := ending{scenario: sim.Scenario{FlawedFix: true}, status: "In Progress", report: "result.in-progress.md"}
	err = s.play(ctx, failing, func(string) {}, func(st step, answer *agent.Answer) {
		if st.Differs {
			page.answer(st, answer)
		}
	})
	if err != nil {
		return err
	}
	page.tokens(tokens)
	return s.World.Reset(sim.Scenario{})
}

func (s *Stage) play(ctx context.Context, end ending, begin func(request string), show func(step, *agent.Answer)) error {
	var told story
	text := strings.NewReplacer("$STATUS", end.status, "$REPORT", end.report).Replace(storyFile)
	if err := yaml.Unmarshal([]byte(text), &told); err != nil {
		return err
	}
	if err := s.World.Reset(end.scenario); err != nil {
		return err
	}
	begin(told.Request)
	for _, st := range told.Steps {
		tool, args := "search", st.Search
		if st.Execute != "" {
			tool, args = "execute", map[string]any{"code": st.Execute}
		}
		answer, err := s.Agent.Call(ctx, tool, args)
		if err != nil {
			return err
		}
		if answer.Failed != st.Refused || !strings.Contains(answer.Text, st.Expect) {
			return fmt.Errorf("the demo's step %q should have answered with %q, but got:\n%s", st.Title, st.Expect, answer.Text)
		}
		show(st, answer)
		// Tokens are counted in the background. The always-on text grows with what later steps teach,
		// so a step that was counted late would cost more.
		if err := s.App.Audit.Flush(ctx); err != nil {
			return err
		}
	}
	state, err := s.World.State()
	if err != nil {
		return err
	}
	for _, fact := range []string{"ticket 731: " + end.status, "tickets/731/" + end.report, "pushed: 731: report"} {
		if !strings.Contains(state, fact) {
			return fmt.Errorf("the demo should have ended with %q, but the servers hold:\n%s", fact, state)
		}
	}
	return nil
}
