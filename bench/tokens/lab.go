package tokens

import (
	"context"
	"fmt"
	"os"
	"slices"

	"codemode/catalog"
	"codemode/catalog/skills"
	"codemode/examples"
	"codemode/internal/app"
	"codemode/internal/demo/agent"
	"codemode/proxy"
)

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
	saved := slices.DeleteFunc(c.Proxy.Servers, func(s proxy.Server) bool { return s.Scripts == "" })
	// The example's gate stays out, since the other ways have none. Each way reads the diff all the same.
	c.Proxy = proxy.Config{}
	l := &lab{files: &catalogFiles{}}
	l.skills, _ = skills.Load(c.SkillDirs)

	builtin, err := OpenWorld(dir)
	if err != nil {
		return err
	}
	defer builtin.Host.Close()
	a, err := app.Open(ctx, c, app.Options{Dial: l.files.dial})
	if err != nil {
		return err
	}
	defer a.Close()
	if l.rig, err = newRig(ctx, a, proxy.Caller{Tenant: proxy.DefaultTenant}); err != nil {
		return err
	}
	defer l.agent.Close()
	l.world, l.saved = builtin, saved
	return use(l)
}

func (l *lab) run(ctx context.Context, options Options) (*Report, error) {
	report := &Report{Method: method(true)}
	if err := l.serve(ctx, proxy.Config{Servers: slices.Concat(l.world.entries, l.saved), Skills: l.skills}); err != nil {
		return nil, err
	}
	if err := checkTasks(options.Tasks, l.catalog); err != nil {
		return nil, err
	}
	builtin := l.serversTools()
	var err error
	if report.Definitions, err = l.stock(ctx, options); err != nil {
		return nil, err
	}
	sizes, err := chooseSizes(options.Sizes, builtin, len(l.pool.tools))
	if err != nil {
		return nil, err
	}

	fitting := func(size int) []Task {
		return slices.DeleteFunc(slices.Clone(options.Tasks), func(t Task) bool { return len(t.Tools()) > size })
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
			policy := proxy.Config{Servers: l.pool.take(current, tasks[0].Tools()), Skills: l.skills}
			results, err := l.measure(ctx, policy, tasks, begin)
			if err == nil && l.serversTools() != current {
				err = fmt.Errorf("the catalog came to hold %d", l.serversTools())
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

// serversTools counts the catalog's tools, less the saved scripts.
func (l *lab) serversTools() int {
	count := len(l.catalog.Tools())
	for _, saved := range l.saved {
		count -= len(l.catalog.Server(saved.Name).Tools)
	}
	return count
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
