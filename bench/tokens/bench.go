// Package tokens measures what the same tasks cost a model in four ways: with a flat list of
// tools, with tool search, with Code Mode, and with Code Mode and a skill. The steps are scripted,
// and each call really runs through codemode and MCP.
package tokens

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"codemode/catalog"
	"codemode/catalog/skills"
	"codemode/examples"
	"codemode/internal/app"
	"codemode/internal/demo/agent"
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
		if options.Tasks, err = ParseTasks(builtinTasks); err != nil {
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
	policy := a.Config().Proxy
	policy.Skills = r.view.Skills()
	options.progress("listing the servers' tools", 0)
	if err := r.serve(ctx, policy); err != nil {
		return nil, err
	}
	report := &Report{Method: method(len(tasks) > 0), Definitions: []Definitions{r.describe(filepath.Base(a.Config().Path))}}
	if len(tasks) == 0 {
		return report, nil
	}
	if err := checkTasks(tasks, r.catalog); err != nil {
		return nil, err
	}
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
		for _, id := range task.tools() {
			if !slices.Contains(ids, id) {
				problems = append(problems, fmt.Errorf("task %q needs the tool %s, which no server here has (nearest: %v); --config names your own servers",
					task.Name, id, catalog.Nearest(id, ids)))
			}
		}
		if task.Skill != "" && known.Skill(task.Skill) == nil {
			problems = append(problems, fmt.Errorf("task %q names the skill %s, which is not configured; see codemode skills list", task.Name, task.Skill))
		}
	}
	return errors.Join(problems...)
}

// lab is a rig with the built-in servers and skills, and a pool of tools to fill catalogs from.
type lab struct {
	*rig
	skills []*catalog.Skill
	files  *catalogFiles
	pool   pool
}

func withLab(ctx context.Context, use func(*lab) error) error {
	dir, err := os.MkdirTemp("", "codemode-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path, err := examples.Write(dir)
	if err != nil {
		return err
	}
	c, err := agent.Isolated(path)
	if err != nil {
		return err
	}
	// The example's gate stays out, since the other ways have none. Each way reads the diff all the same.
	c.Proxy = proxy.Config{}
	l := &lab{files: &catalogFiles{}}
	l.skills, _ = skills.Load(c.SkillDirs)

	builtin, err := openWorld(dir)
	if err != nil {
		return err
	}
	defer builtin.host.Close()
	a, err := app.Open(ctx, c, app.Options{Dial: l.files.dial})
	if err != nil {
		return err
	}
	defer a.Close()
	if l.rig, err = newRig(ctx, a, proxy.Caller{Tenant: proxy.DefaultTenant}); err != nil {
		return err
	}
	defer l.agent.Close()
	l.world = builtin
	return use(l)
}

func (l *lab) run(ctx context.Context, options Options) (*Report, error) {
	report := &Report{Method: method(true)}
	if err := l.serve(ctx, proxy.Config{Servers: l.world.servers, Skills: l.skills}); err != nil {
		return nil, err
	}
	if err := checkTasks(options.Tasks, l.catalog); err != nil {
		return nil, err
	}
	builtin := len(l.catalog.Tools())
	var err error
	if report.Definitions, err = l.stock(ctx, options); err != nil {
		return nil, err
	}
	sizes, err := chooseSizes(options.Sizes, builtin, len(l.pool.tools))
	if err != nil {
		return nil, err
	}

	fitting := func(size int) []Task {
		return slices.DeleteFunc(slices.Clone(options.Tasks), func(t Task) bool { return len(t.tools()) > size })
	}
	total, current := 0, 0
	for _, size := range sizes {
		total += len(fitting(size))
	}
	begin := options.counter(total, func(Task) string { return number(current) + " tools" })
	for _, current = range sizes {
		size := Size{Tools: current}
		// Until a catalog holds every built-in tool, each task has one made around its own.
		batch := len(options.Tasks)
		if current < builtin {
			batch = 1
		}
		for tasks := range slices.Chunk(fitting(current), batch) {
			policy := proxy.Config{Servers: l.pool.take(current, tasks[0].tools()), Skills: l.skills}
			results, err := l.measure(ctx, policy, tasks, begin)
			if err == nil && len(l.catalog.Tools()) != current {
				err = fmt.Errorf("the catalog came to hold %d", len(l.catalog.Tools()))
			}
			if err != nil {
				return nil, fmt.Errorf("at %d tools: %w", current, err)
			}
			size.Tasks = append(size.Tasks, results...)
		}
		if len(size.Tasks) > 0 {
			report.Sizes = append(report.Sizes, size)
		}
	}
	report.summarise()
	return report, nil
}

func chooseSizes(asked []int, builtin, available int) ([]int, error) {
	for _, size := range asked {
		if size < 1 || size > available {
			return nil, fmt.Errorf("a catalog of %d tools cannot be made from the %d distinct tools at hand; "+
				"choose a size from 1 to %[2]d, or give more catalog files or OpenAPI documents", size, available)
		}
	}
	if len(asked) == 0 {
		asked = []int{5, 10, 20, builtin, 50, 96, 251, 508, 1000, 2000, min(5000, available)}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(asked))), func(size int) bool { return size > available }), nil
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
		"A search that misses costs another turn: other words, then the server's list, then exact names.",
		fmt.Sprintf("Cached input weighs what an earlier turn has read by %v and new input by %v, and takes the definitions as cached from the start.",
			cacheReadWeight, cacheWriteWeight),
		fmt.Sprintf("Weighted cost is cached input plus %d times the output.", outputWeight),
	}
}
