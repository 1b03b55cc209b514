package deploy_test

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"codemode/internal/config"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func promtool(t *testing.T, input string, words ...string) {
	t.Helper()
	command := exec.Command(testkit.Need(t, "promtool"), words...)
	command.Stdin = strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("promtool %v: %v\n%s", words, err, output)
	}
}

func TestPrometheusConfigurationAndAlerts(t *testing.T) {
	promtool(t, "", "check", "config", "prometheus/prometheus.yaml")
	promtool(t, "", "test", "rules", "prometheus/alerts_test.yaml")
}

// A replica counts the old way for 30 minutes, and is then upgraded. Each minute has one run, which costs 100 tokens.
const upgrade = `
tests:
  - interval: 1m
    input_series:
      - {series: 'codemode_tokens_total{tenant="a", mode="codemode", part="input"}', values: 0+100x29 0+100x30}
      - {series: 'codemode_tokens_total{tenant="a", mode="flat", part="output"}', values: 0+9000x29 0+9000x30}
      - {series: 'codemode_run_tokens_saved_count{tenant="a"}', values: 0+1x29 0+1x30}
      - {series: 'codemode_tokens_total{tenant="a", mode="tool_search", part="output"}', values: _x30 0+400x30}
      - {series: 'codemode_compared_tokens_total{tenant="a"}', values: _x30 0+100x30}
      - {series: 'codemode_run_tokens_saved_vs_tool_search_count{tenant="a"}', values: _x30 0+1x30}
    promql_expr_test:
`

func TestAPeriodCountedTheOldWayIsNamedAndLeftOutOfTheHeadline(t *testing.T) {
	board, tests := testkit.ReadFile(t, "grafana/dashboards/savings.json"), upgrade
	variables := strings.NewReplacer("$__rate_interval", "5m", "$__range", "61m", "$tenant", ".+")
	for _, test := range []struct{ legend, at, samples string }{
		{"Tokens saved", "60m", "[{value: 9000}]"},
		{"Share saved", "60m", "[{value: 0.75}]"},
		{"Runs counted the old way", "60m", "[{value: 29}]"},
		{"Runs counted the old way", "20m", "[{value: 20}]"},
		{"counted the old way", "20m", "[{value: 1.67}]"},
		{"counted the old way", "60m", "[]"},
	} {
		query := gjson.Get(board, fmt.Sprintf("panels.#.targets|@flatten|#(legendFormat==%q).expr", test.legend)).Str
		tests += fmt.Sprintf("      - {expr: %q, eval_time: %s, exp_samples: %s}\n", "round(100 * ("+variables.Replace(query)+")) / 100", test.at, test.samples)
	}
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"tests.yaml": tests})
	promtool(t, "", "test", "rules", filepath.Join(dir, "tests.yaml"))
}

func TestComposeFilesFitTogether(t *testing.T) {
	var compose struct {
		Services map[string]struct {
			Volumes, Ports []string
			Grace          time.Duration `yaml:"stop_grace_period"`
		}
	}
	expect.NoError(t, yaml.Unmarshal([]byte(testkit.ReadFile(t, "compose.yaml")), &compose))
	if grace := compose.Services["codemode"].Grace; grace <= 25*time.Second {
		t.Errorf("Compose kills codemode after %s, before it has drained", grace)
	}
	for name, service := range compose.Services {
		for _, volume := range service.Volumes {
			if source, _, _ := strings.Cut(volume, ":"); strings.HasPrefix(source, ".") {
				if _, err := os.Stat(source); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		}
		if slices.ContainsFunc(service.Ports, func(port string) bool { return !strings.HasPrefix(port, "127.0.0.1:") }) {
			t.Errorf("%s is published beyond loopback: %v", name, service.Ports)
		}
	}
	c, err := config.Load(config.Options{Path: "codemode.yaml", DataDir: t.TempDir()})
	expect.NoError(t, err)
	if !c.HasTenants() || !strings.Contains(testkit.ReadFile(t, "prometheus/prometheus.yaml"), `"codemode`+c.HTTP.Metrics+`"`) {
		t.Errorf("codemode has no tenants, or Prometheus does not scrape %s", c.HTTP.Metrics)
	}
}

// startPrometheus runs Prometheus on the committed configuration, but scraping a local target often.
func startPrometheus(t *testing.T, target string) testkit.Agent {
	dir, address := t.TempDir(), testkit.FreeAddress(t)
	testkit.WriteFiles(t, dir, map[string]string{
		"prometheus.yaml": strings.NewReplacer("codemode:9464", target, "15s", "1s").Replace(testkit.ReadFile(t, "prometheus/prometheus.yaml")),
		"alerts.yaml":     testkit.ReadFile(t, "prometheus/alerts.yaml"),
	})
	command := exec.CommandContext(t.Context(), testkit.Need(t, "prometheus"), "--web.listen-address", address,
		"--config.file", filepath.Join(dir, "prometheus.yaml"), "--storage.tsdb.path", filepath.Join(dir, "data"))
	expect.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	return testkit.Agent{URL: "http://" + address}
}

// hasData reports whether a query gives a number.
func hasData(t *testing.T, prometheus testkit.Agent, query string) bool {
	reply, err := prometheus.HTTP(t.Context(), http.MethodGet, "/api/v1/query?query="+url.QueryEscape(query), nil, nil)
	if reply.Status == http.StatusBadRequest || reply.Status == http.StatusUnprocessableEntity {
		t.Fatalf("%s: %s", query, reply.Body)
	}
	return err == nil && slices.ContainsFunc(reply.Get("data.result.#.value.1").Array(), func(value gjson.Result) bool {
		number, err := strconv.ParseFloat(value.Str, 64)
		return err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
	})
}

func mixedLoad(t *testing.T, agent testkit.Agent) {
	agent.Call(t, "search", map[string]any{"query": "list records"})
	agent.Call(t, "search", map[string]any{"query": "zzzqqq"})
	for _, code := range []string{
		"(await mock.rows({n: 500})).length",
		"mock.rows({n: 1000})",
		"mock.take_screenshot()",
		"mock.fail({message: 'no'})",
		"mock.push({branch: 'main'})",
		"for (;;);",
		"const broken = ;",
	} {
		agent.Execute(t, code)
	}
	long := agent.Execute(t, "await new Promise(done => setTimeout(done, 60000))")
	agent.Call(t, "execute", map[string]any{"cancel": long.Run("id")})
}

func TestEveryPanelHasDataUnderMixedLoad(t *testing.T) {
	metricsAddress := testkit.FreeAddress(t)
	prometheus := startPrometheus(t, metricsAddress)
	home := testkit.NewHome(t, fmt.Sprintf(`
mcpServers: {mock: {url: %q}}
limits: {cpu: 100ms, reply: 300ms}
gates: [{tools: [mock/push], action: deny, code: no_push}]
tenants: {acme: {tools: ["*"]}, globex: {tools: [mock/rows]}}
http: {metrics: %q}`, testkit.NewMock(t).URL, metricsAddress))
	keys := []string{home.Output("keys", "create", "--tenant", "acme"), home.Output("keys", "create", "--tenant", "globex")}
	server := home.Listen()

	variables := strings.NewReplacer("$__rate_interval", "1m", "$__range", "5m", `=~"$tenant"`, `=~".+"`, "$tenant", "acme")
	var waiting []string
	for _, name := range []string{"savings", "operations", "tenant"} {
		expressions := gjson.Get(testkit.ReadFile(t, "grafana/dashboards/"+name+".json"), `panels.#.targets.#(legendFormat!="counted the old way")#.expr|@flatten`).Array()
		if len(expressions) < 10 {
			t.Fatalf("%s has only %d queries", name, len(expressions))
		}
		for _, expression := range expressions {
			waiting = append(waiting, variables.Replace(expression.Str))
		}
	}
	defer func() {
		if len(waiting) > 0 {
			t.Errorf("no data for:\n%s", strings.Join(waiting, "\n"))
		}
	}()
	testkit.Eventually(t, "every query has data", func() bool {
		for _, key := range keys {
			mixedLoad(t, testkit.Agent{URL: server.URL, Key: key})
		}
		waiting = slices.DeleteFunc(waiting, func(query string) bool { return hasData(t, prometheus, query) })
		return len(waiting) == 0
	})

	page, err := testkit.Agent{URL: "http://" + metricsAddress}.HTTP(t.Context(), http.MethodGet, "/metrics", nil, nil)
	expect.NoError(t, err)
	promtool(t, page.Body, "check", "metrics")
	for _, word := range strings.FieldsFunc(testkit.ReadFile(t, "prometheus/alerts.yaml"), func(r rune) bool { return strings.ContainsRune(" \n({[)", r) }) {
		if strings.HasPrefix(word, "codemode_") && !strings.Contains(page.Body, "# TYPE "+word+" ") {
			t.Errorf("an alert reads %s, which is not exported", word)
		}
	}
}
