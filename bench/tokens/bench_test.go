package tokens

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codemode/internal/server"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/internal/toolset"
	"codemode/proxy"
)

func tasksNamed(t *testing.T, names ...string) []Task {
	t.Helper()
	tasks, err := BuiltinTasks()
	expect.NoError(t, err)
	return slices.DeleteFunc(tasks, func(task Task) bool { return len(names) > 0 && !slices.Contains(names, task.Name) })
}

func TestBuiltInTasks(t *testing.T) {
	var shares []float64
	report, err := Run(t.Context(), Options{Sizes: []int{29, 5}, Progress: func(_ string, share float64) { shares = append(shares, share) }})
	expect.NoError(t, err)
	small, whole := report.Sizes[0], report.Sizes[1]
	if len(whole.Tasks) < 12 || len(small.Tasks) != len(whole.Tasks)-2 {
		t.Errorf("%d and %d tasks ran; only the bug fix and yesterday's job need more than 5 tools", len(small.Tasks), len(whole.Tasks))
	}
	if !slices.Contains(small.losses(CodeMode, input), "one small call") || slices.Contains(whole.losses(CodeMode, weighted), "fix a bug") {
		t.Errorf("losses are %v at 5 tools and %v at 29", small.losses(CodeMode, input), whole.losses(CodeMode, weighted))
	}
	for name, want := range map[string][4]int{
		"one small call":      {2, 3, 2, 3},
		"fan-out":             {2, 3, 3, 3},
		"poll a job":          {5, 6, 3, 3},
		"first search misses": {2, 4, 2, 2},
		"first script fails":  {2, 3, 3, 4},
	} {
		task, _ := whole.task(name)
		for i, way := range ways() {
			if got := task.Ways[way].Turns; got != want[i] {
				t.Errorf("%s takes %d turns as %s, want %d", name, got, way, want[i])
			}
		}
	}
	if !slices.IsSorted(shares) || shares[len(shares)-1] < 0.9 || shares[len(shares)-1] >= 1 {
		t.Errorf("progress went %v", shares)
	}
}

func scrape(t *testing.T, l *lab, mode, part string) (tokens int) {
	t.Helper()
	response := httptest.NewRecorder()
	server.New(l.app).Handler(server.Routes{MCP: true}).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "http://127.0.0.1/metrics", nil))
	_, rest, _ := strings.Cut(response.Body.String(), fmt.Sprintf(`codemode_tokens_total{mode=%q,part=%q,tenant="default"} `, mode, part))
	if _, err := fmt.Sscan(rest, &tokens); err != nil {
		t.Fatalf("/metrics has no %s %s: %v", mode, part, err)
	}
	return tokens
}

func TestCountsAgreeWithTheMetrics(t *testing.T) {
	err := withLab(t.Context(), func(l *lab) error {
		if err := l.serve(t.Context(), proxy.Config{Servers: slices.Concat(l.world.entries, l.saved)}); err != nil {
			return err
		}
		counted := map[[2]string]int{}
		for _, task := range tasksNamed(t) {
			flat, _, err := l.attempt(t.Context(), task, Flat)
			if err != nil {
				return err
			}
			ours, _, err := l.attempt(t.Context(), task, CodeMode)
			if err != nil {
				return err
			}
			runs := ours.parts.Definitions / l.definitions[CodeMode]
			for series, tokens := range map[[2]string]int{
				{"codemode", "definitions"}: ours.parts.Definitions, {"codemode", "search"}: ours.parts.Search,
				{"codemode", "input"}: ours.parts.Input, {"codemode", "output"}: ours.parts.Output,
				{"flat", "definitions"}: runs * l.definitions[Flat], {"flat", "input"}: flat.parts.Input, {"flat", "output"}: flat.parts.Output,
			} {
				counted[series] += tokens
			}
		}
		for series, want := range counted {
			got := scrape(t, l, series[0], series[1])
			t.Log(series, got, want)
			// The metrics count the signatures that use has added to since; the benchmark stays cold.
			if series == [2]string{"codemode", "definitions"} {
				if most := want * toolset.DefaultTokens / l.definitions[CodeMode]; got < want || got > most {
					t.Errorf("%v: /metrics has %d, which is not from %d to %d", series, got, want, most)
				}
				continue
			}
			// The flat side of the metrics comes from the scripts' calls, which differ a little from the direct ones.
			if math.Abs(float64(got-want)) > 0.01*float64(want) {
				t.Errorf("%v: /metrics has %d, the benchmark counted %d", series, got, want)
			}
		}
		return nil
	})
	expect.NoError(t, err)
}

func TestReuseMakesNoCallTwice(t *testing.T) {
	err := withLab(t.Context(), func(l *lab) error {
		expect.NoError(t, l.serve(t.Context(), proxy.Config{Servers: slices.Concat(l.world.entries, l.saved)}))
		// The call of a saved script counts beside those that it makes.
		for name, extra := range map[string]int{"look and then continue": 0, "repair after a late failure": 0, "repeat yesterday's job": 1} {
			task := tasksNamed(t, name)[0]
			ours, _, err := l.attempt(t.Context(), task, CodeMode)
			expect.NoError(t, err)
			expect.Equal(t, ours.calls, len(slices.Concat(task.Turns...))+extra)
			if extra == 0 {
				continue
			}
			task.Reuse = nil
			typedOut, _, err := l.attempt(t.Context(), task, CodeMode)
			expect.NoError(t, err)
			t.Logf("saved: %+v; typed out: %+v", ours.talk.cost, typedOut.talk.cost)
			if 5*ours.talk.cost.Output >= typedOut.talk.cost.Output {
				t.Error("the saved script should take under a fifth of the output tokens")
			}
		}
		return nil
	})
	expect.NoError(t, err)
}

func TestAWayThatDoesLessIsCaught(t *testing.T) {
	for want, script := range map[string]string{
		"another state": `await filesystem_mcp.write_file({path: "x", content: ""}); return "Open"`,
		"never saw":     `return 1`,
		"script 1":      `throw new Error("no")`,
	} {
		tasks := tasksNamed(t, "one small call")
		tasks[0].Scripts = []string{script}
		if _, err := Run(t.Context(), Options{Tasks: tasks, Sizes: []int{29}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
	}
}

func TestSourcesFillTheCatalogWithoutCopies(t *testing.T) {
	var tools []map[string]any
	for i := range 600 {
		tools = append(tools, map[string]any{"name": fmt.Sprint("weather_", i), "description": "Forecast", "inputSchema": map[string]any{"type": "object"}})
	}
	data, _ := json.Marshal(map[string]any{"servers": []any{map[string]any{"name": "a", "tools": tools}, map[string]any{"name": "copy", "tools": tools}}})
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"catalog.json": string(data),
		"pets.yaml":    "openapi: 3.0.0\ninfo: {title: Pets, version: '1'}\npaths:\n  /pets:\n    get: {operationId: listPets, responses: {'200': {description: ok}}}\n",
		"other.json":   `{"hello": 1}`,
	})
	tasks := tasksNamed(t, "one small call")
	tasks[0].Find[0].Query, tasks[0].Find[0].Retry = "forecast", "pets"
	options := Options{Tasks: tasks, Sizes: []int{630}, Sources: []string{filepath.Join(dir, "catalog.json"), filepath.Join(dir, "pets.yaml")}}
	report, err := Run(t.Context(), options)
	expect.NoError(t, err)
	if d := report.Definitions; len(d) != 3 || d[1].Tools != 1200 || d[2].Tools != 1 {
		t.Errorf("definitions: %+v", d)
	}
	if cost := report.Sizes[0].Total[CodeMode]; cost.Misses != 3 || cost.Turns != 6 {
		t.Errorf("two misses should lead to the server's list and then the name: %+v", cost)
	}

	options.Sizes = []int{631}
	if _, err := Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), "630 distinct tools") {
		t.Errorf("a size that needs copies: %v", err)
	}
	options.Sources = []string{filepath.Join(dir, "other.json")}
	if _, err := Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), "neither a catalog") {
		t.Errorf("a file of another kind: %v", err)
	}
}
