// Package tokens measures what the same tasks cost a model in four ways: with a flat list of
// tools, with tool search, with Code Mode, and with Code Mode and a skill. The steps are scripted,
// and each call really runs through codemode and MCP.
package tokens

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/internal/app"
	"codemode/proxy"
)

// Options say what to measure. The zero value runs the built-in tasks on the built-in servers.
type Options struct {
	// Sources are catalog files and OpenAPI documents. Their definitions are counted, and their
	// tools fill the larger catalogs, but are never called.
	Sources []string
	// Sizes are the numbers of tools to try. Empty means a range from 5 to 5,000, as far as there are tools.
	Sizes []int
	// Tasks replace the built-in ones.
	Tasks []Task
	// Progress is told what is about to be done, and how much of the whole is done.
	Progress func(doing string, share float64)
}

func (o Options) progress(doing string, share float64) {
	if o.Progress != nil {
		o.Progress(doing, share)
	}
}

// Run measures tasks on the built-in servers, in a temporary codemode of its own.
func Run(ctx context.Context, options Options) (report *Report, err error) {
	if options.Tasks == nil {
		if options.Tasks, err = BuiltinTasks(); err != nil {
			return nil, err
		}
	}
	err = withLab(ctx, func(l *lab) error {
		report, err = l.run(ctx, options)
		return err
	})
	return report, err
}

// RunOn measures the definitions of a user's own servers, and the tasks, if any are given.
func RunOn(ctx context.Context, a *app.App, caller proxy.Caller, tasks []Task, progress func(string, float64)) (*Report, error) {
	r, err := newRig(ctx, a, caller)
	if err != nil {
		return nil, err
	}
	defer r.agent.Close()
	options := Options{Progress: progress}
	options.progress("listing the servers' tools", 0)
	if err := r.survey(ctx); err != nil {
		return nil, err
	}
	report := &Report{Method: method(len(tasks) > 0), Definitions: []Definitions{r.describe(filepath.Base(a.Config().Path))}}
	if len(tasks) == 0 {
		return report, nil
	}
	if err := checkTasks(tasks, r.catalog); err != nil {
		return nil, err
	}
	policy := a.Policy()
	policy.Skills = r.view.Skills()
	size := Size{Tools: len(r.catalog.Tools())}
	size.Tasks, err = r.measure(ctx, policy, tasks, options.counter(len(tasks), func(t Task) string { return t.Name }))
	report.Sizes = []Size{size}
	report.summarise()
	return report, err
}

// counter reports the start of each way of so many tasks.
func (o Options) counter(tasks int, label func(Task) string) func(Task) {
	done := 0
	return func(task Task) {
		o.progress(label(task), float64(done)/float64(tasks*len(ways())))
		done++
	}
}

// checkTasks finds a wrong name before any task has had an effect.
func checkTasks(tasks []Task, known *catalog.Catalog) error {
	ids := make([]string, len(known.Tools()))
	for i, tool := range known.Tools() {
		ids[i] = tool.ID()
	}
	var problems []error
	for _, task := range tasks {
		task.Find = slices.Concat(task.Find, task.ForCodemode().Find)
		for _, id := range task.Tools() {
			if !slices.Contains(ids, id) {
				problems = append(problems, fmt.Errorf("task %q needs the tool %s, which no server here has (nearest: %v); --config names your own servers",
					task.Name, id, texts.Nearest(id, ids)))
			}
		}
		if task.Skill != "" && known.Skill(task.Skill) == nil {
			problems = append(problems, fmt.Errorf("task %q names the skill %s, which is not configured; see codemode skills list", task.Name, task.Skill))
		}
	}
	return errors.Join(problems...)
}

func method(withTasks bool) []string {
	const tokenizer = "Tokens are counted with o200k_base, which only approximates other model families."
	const definitions = "A flat list is each tool's name, description and input schema, in compact JSON."
	if !withTasks {
		return []string{"Only definitions were counted: no tool was called, and no model ran. --tasks FILE measures tasks too.", tokenizer, definitions}
	}
	return []string{
		"The steps are scripted, and no model ran. Every call really ran through MCP, and all four ways reached the same checked end state.",
		tokenizer, definitions,
		"Each turn reads the whole conversation so far. Independent calls and searches share a turn, in every way.",
		"Tool search uses codemode's ranking, loads each hit's JSON definition, and calls tools directly.",
		"Code Mode starts with no history, and skips the search for a tool whose signature it is shown, with the result's type if the script reads the result.",
		"Code Mode also has any saved scripts. With the built-in servers, the other ways do not, and a catalog's size leaves them out.",
		"A search that misses costs another turn: other words, then the server's list, then exact names. Code Mode asks by name for tools whose names it has seen.",
		fmt.Sprintf("Cached input weighs what an earlier turn has read by %v and new input by %v, and takes the definitions as cached from the start.",
			cacheReadWeight, cacheWriteWeight),
		fmt.Sprintf("Weighted cost is cached input plus %d times the output.", outputWeight),
	}
}
