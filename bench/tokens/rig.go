package tokens

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"codemode/catalog"
	"codemode/internal/app"
	"codemode/internal/demo/agent"
	"codemode/internal/toolset"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/proxy/downstream"
	"codemode/runtime"
)

// discoveryWait leaves time for a server that is installed when it first starts.
const discoveryWait = time.Minute

// ImageMark stands for an image in the text that a task's sees is checked against.
const ImageMark = "[image]"

// toolSearchDefinition is all that the second way keeps in the context.
const toolSearchDefinition = `[{"name":"search","description":"Find tools by what they do, or by name, and load their definitions. ` +
	`With server alone, list that server's tools.","inputSchema":{"type":"object","properties":{"query":{"type":"string"},"server":{"type":"string"}}}}]`

// rig is a codemode under measurement, with the catalog that it serves at the moment.
type rig struct {
	app   *app.App
	agent *agent.Agent
	view  *proxy.View
	// world resets and describes the built-in servers. It is nil for the user's own.
	world *World
	// saved are the built-in servers of saved scripts, which only Code Mode has.
	saved []proxy.Server

	catalog *catalog.Catalog
	// descriptions are those of search and execute.
	descriptions string
	// definitions holds the tokens that each way has in its context on every turn.
	definitions map[Way]int
}

func newRig(ctx context.Context, a *app.App, caller proxy.Caller) (*rig, error) {
	// A gate that the benchmark opens must not open for the user's real agent.
	caller.ID = "bench"
	client, err := agent.Connect(ctx, a, caller)
	return &rig{app: a, agent: client, view: a.Hub.View(caller)}, err
}

func (r *rig) count(text string) int { return r.app.Tokenizer.Count(text) }

// readResult returns what a model reads of a direct call's result, and its tokens.
func (r *rig) readResult(result *downstream.Result) (text string, tokens int) {
	text = string(result.Text())
	tokens = r.count(text)
	for _, block := range result.Blocks {
		if block.Type == "image" {
			text += ImageMark
			tokens += metrics.ImageTokens(gjson.GetBytes(block.Raw, "data").Str)
		}
	}
	return text, tokens
}

// serve puts a policy in force, and counts its definitions.
func (r *rig) serve(ctx context.Context, policy proxy.Config) error {
	if err := r.app.Hub.Apply(policy); err != nil {
		return err
	}
	return r.survey(ctx)
}

// survey counts the definitions of the policy in force.
func (r *rig) survey(ctx context.Context) error {
	r.app.Hub.Discover()
	r.catalog = r.wholeCatalog(ctx)
	// What earlier tasks have taught codemode must not help the same tasks at the next size.
	cold := toolset.NewConversation(toolset.Options{Tokens: r.app.Config().AlwaysOn, Count: r.count})
	listing := cold.Own(r.catalog.WithObserved(nil), nil)
	r.descriptions = listing.Tools[0].Description + "\n" + listing.Tools[1].Description
	alwaysOn := r.count(listing.Text())
	r.definitions = map[Way]int{
		Flat: r.count(runtime.FlatList(r.catalog.Tools())), ToolSearch: r.count(toolSearchDefinition), CodeMode: alwaysOn, WithSkill: alwaysOn,
	}
	return ctx.Err()
}

// wholeCatalog waits for each server to be listed or to fail. A search waits only once in a process.
func (r *rig) wholeCatalog(ctx context.Context) *catalog.Catalog {
	ctx, cancel := context.WithTimeout(ctx, discoveryWait)
	defer cancel()
	for _, server := range r.view.Catalog(ctx, proxy.DiscoveryWait).Servers() {
		if server.Unavailable != "" {
			_, _ = r.view.Tools(ctx, server.Name) // a failure shows in the catalog
		}
	}
	return r.view.Catalog(ctx, 0)
}

func (r *rig) describe(name string) Definitions {
	d := Definitions{Name: name, Tools: len(r.catalog.Tools()), Flat: r.definitions[Flat], AlwaysOn: r.definitions[CodeMode]}
	for _, server := range r.catalog.Servers() {
		if server.Unavailable != "" {
			d.Unavailable = append(d.Unavailable, server.Name+": "+server.Unavailable)
		} else {
			d.Servers++
		}
	}
	return d
}

// measure does the tasks in each way on one policy, and holds each way to the flat list's end state.
func (r *rig) measure(ctx context.Context, policy proxy.Config, tasks []Task, begin func(Task)) ([]TaskResult, error) {
	results, states := make([]TaskResult, len(tasks)), make([]string, len(tasks))
	do := func(skills []*catalog.Skill, ways ...Way) error {
		policy.Skills = skills
		if err := r.serve(ctx, policy); err != nil {
			return err
		}
		for i, task := range tasks {
			for _, way := range ways {
				begin(task)
				done, state, err := r.attempt(ctx, task, way)
				if way == Flat {
					results[i], states[i] = TaskResult{Name: task.Name, Ways: map[Way]Cost{}}, state
				}
				if err == nil && state != states[i] {
					err = fmt.Errorf("it ended in another state than the flat list:\n%s\nagainst\n%s", state, states[i])
				}
				if err != nil {
					return fmt.Errorf("task %q, as %s: %w", task.Name, way, err)
				}
				results[i].Ways[way] = done.talk.cost
			}
		}
		return nil
	}
	skills := policy.Skills
	if err := do(nil, Flat, ToolSearch); err != nil {
		return nil, err
	}
	policy.Servers = slices.Concat(policy.Servers, r.saved)
	if err := do(nil, CodeMode); err != nil {
		return nil, err
	}
	return results, do(skills, WithSkill)
}

// attempt does a task from its starting state, and returns the state in which it ended.
func (r *rig) attempt(ctx context.Context, task Task, way Way) (*attempt, string, error) {
	if err := r.world.Reset(); err != nil {
		return nil, "", err
	}
	if _, err := r.uncounted(ctx, "setup", task.Setup); err != nil {
		return nil, "", err
	}
	if way == CodeMode || way == WithSkill {
		task = task.ForCodemode()
	}
	a := &attempt{rig: r, task: task, way: way, talk: newConversation(r.definitions[way], r.count(task.Prompt))}
	if err := a.run(ctx); err != nil {
		return nil, "", err
	}
	verified, err := r.uncounted(ctx, "verify", task.Verify)
	if err != nil {
		return nil, "", err
	}
	state, err := r.world.State()
	state += verified
	for _, text := range task.State {
		if err == nil && !strings.Contains(state, text) {
			err = fmt.Errorf("its end state lacks %q:\n%s", text, state)
		}
	}
	return a, state, err
}

func (r *rig) uncounted(ctx context.Context, name, script string) (string, error) {
	if script == "" {
		return "", nil
	}
	answer, err := (&attempt{rig: r, talk: &conversation{}}).execute(ctx, script)
	if err != nil {
		return "", err
	}
	if answer.Failed {
		return "", fmt.Errorf("its %s script failed: %s", name, answer.Text)
	}
	return answer.Value, nil
}
