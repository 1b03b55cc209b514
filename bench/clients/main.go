// Command clients does the token benchmark's tasks inside Claude Code and Codex, with the servers
// attached directly and through codemode, and counts what the model was sent. make bench-clients
// runs it, and docs/token-benchmarks.md has the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"codemode/bench/tokens"
	"codemode/e2e/clients"
	"codemode/examples"
	"codemode/metrics"
)

// way is how the servers reach the model.
type way struct {
	name string
	// preloaded attaches them directly, with the client's setting that turns its tool search off.
	preloaded bool
	codemode  bool
	history   bool
	// alwaysOn is codemode's setting. Zero means its default.
	alwaysOn int
}

var (
	alone     = way{name: "alone"}
	preloaded = way{name: "alone, all loaded", preloaded: true}
	cold      = way{name: "codemode, cold", codemode: true}
	warm      = way{name: "codemode, with history", codemode: true, history: true}
)

// bench is what all the conversations share.
type bench struct {
	binary, dir string
	// tasks are those of allTasks that are measured. Histories come from all.
	tasks, allTasks []tokens.Task
	ways            []way
	count           func(string) int
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	b := &bench{ways: []way{alone, preloaded, cold, warm}, count: metrics.NewTokenizer().Count}
	sizes := []int{29, 96, 508}
	flag.StringVar(&b.binary, "binary", "bin/codemode", "the codemode to measure")
	flag.Func("sizes", "numbers of tools (default 29,96,508; past 29 they need catalog files as arguments)", func(text string) (err error) {
		sizes, err = parseNumbers(text)
		return err
	})
	flag.Func("always-on", "values of alwaysOn to try as well, with history", func(text string) error {
		settings, err := parseNumbers(text)
		for _, setting := range settings {
			b.ways = append(b.ways, way{name: fmt.Sprint("with history, alwaysOn ", setting), codemode: true, history: true, alwaysOn: setting})
		}
		return err
	})
	only := regexp.MustCompile("")
	flag.TextVar(only, "tasks", only, "a regular expression that picks tasks by name")
	flag.Parse()

	padding, err := tokens.Padding(ctx, flag.Args(), sizes)
	if err != nil {
		return err
	}
	if b.allTasks, err = tokens.BuiltinTasks(); err != nil {
		return err
	}
	b.tasks = slices.DeleteFunc(slices.Clone(b.allTasks), func(task tokens.Task) bool { return !only.MatchString(task.Name) })
	if len(b.tasks) == 0 {
		return fmt.Errorf("no task's name matches %q", only)
	}
	if b.binary, err = filepath.Abs(b.binary); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "codemode-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if _, err := examples.Write(filepath.Join(b.dir, "examples")); err != nil { // for its saved scripts
		return err
	}

	var rounds []*round
	group, ctx := errgroup.WithContext(ctx)
	for _, client := range []clients.Client{clients.ClaudeCode, clients.Codex} {
		for _, size := range sizes {
			r := &round{bench: b, client: client, size: size}
			rounds = append(rounds, r)
			group.Go(func() error { return r.run(ctx, padding[size]) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Print(b.report(rounds))
	return nil
}

func parseNumbers(text string) (numbers []int, err error) {
	for word := range strings.SplitSeq(text, ",") {
		number, err := strconv.Atoi(word)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, number)
	}
	return numbers, nil
}
