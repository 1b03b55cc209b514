package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// doors send scripts to a codemode of their own, one after the other, and end it.
var doors = map[string]func(t *testing.T, home *testkit.Home, scripts ...string){
	"exec": func(_ *testing.T, home *testkit.Home, scripts ...string) {
		for _, code := range scripts {
			_ = home.Command("exec", "-e", code).Run() // A run may fail.
		}
	},
	"stdio": func(t *testing.T, home *testkit.Home, scripts ...string) {
		words := home.Command("serve").Args
		agent, err := client.NewStdioMCPClient(words[0], nil, words[1:]...)
		expect.NoError(t, err)
		defer agent.Close()
		_, err = agent.Initialize(t.Context(), mcp.InitializeRequest{})
		expect.NoError(t, err)
		before := runsIn(home)
		for i, code := range scripts {
			_, err = agent.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "execute", Arguments: map[string]any{"code": code}}})
			expect.NoError(t, err)
			testkit.Eventually(t, "the run is counted", func() bool { return runsIn(home) > before+int64(i) })
		}
	},
	"http": func(t *testing.T, home *testkit.Home, scripts ...string) {
		server := home.Listen()
		defer server.Stop()
		agent := testkit.Agent{URL: server.URL}
		for _, code := range scripts {
			agent.Execute(t, code)
			_, err := agent.HTTP(t.Context(), http.MethodGet, "/metrics", nil, nil) // A scrape has the run counted.
			expect.NoError(t, err)
		}
	},
}

func runsIn(home *testkit.Home) int64 { return gjson.Get(home.Output("stats", "--json"), "runs").Int() }

func eachStore(t *testing.T, test func(t *testing.T, setting func() string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, func() string { return "" }) })
	t.Run("postgres", func(t *testing.T) { test(t, func() string { return "store: " + testkit.Postgres(t) }) })
}

func TestAScriptHasOneFigureThroughEveryDoor(t *testing.T) {
	// The first script calls no server, and none calls the second.
	scripts := []string{"return 1", "(await mock.rows({n: 300})).length", "mock.say({text: 'hi'})"}
	servers := fmt.Sprintf("mcpServers: {mock: {url: %q}, idle: {url: %q}}\n", testkit.NewMock(t).URL, testkit.NewMock(t).URL)
	// With the small budget, the signatures that are shown depend on the caller's history.
	eachStore(t, func(t *testing.T, store func() string) {
		for _, budget := range []string{"alwaysOn: 1500\n", "alwaysOn: 700\n"} {
			// Counting waits only so long for servers and the store, so a starved machine gets more tries.
			for try := 1; ; try++ {
				doorsOf := map[string][]string{}
				for door, send := range doors {
					home := testkit.NewHome(t, servers+budget+store())
					send(t, home, scripts...)
					stats := gjson.Parse(home.Output("stats", "--json"))
					expect.Equal(t, stats.Get("runs").Int(), int64(len(scripts)))
					figure := stats.Get("{savedVsToolSearch,saved,tokens}").Raw
					doorsOf[figure] = append(doorsOf[figure], door)
				}
				if len(doorsOf) == 1 {
					break
				}
				if try == 3 {
					t.Fatalf("with %s%v", budget, doorsOf)
				}
			}
		}
	})
}

func TestRowsTotalsAndStatsAgree(t *testing.T) {
	eachStore(t, func(t *testing.T, store func() string) {
		home := mockHome(t, store())
		for _, send := range doors {
			send(t, home, "(await mock.rows({n: 9000})).length", "await mock.rows({n: 9000}); throw new Error('no')")
		}
		home.Output("search", "list records") // No run follows this one.
		before := gjson.Get(home.Output("stats", "--json"), "tokens.search").Int()
		home.Configure(testkit.ReadFile(t, filepath.Join(home.Dir, "codemode.yaml")) + "\ntenants: {acme: {tools: ['*']}}")
		console := testkit.Agent{URL: home.Listen().URL}
		agent := testkit.Agent{URL: console.URL, Key: home.Output("keys", "create", "--tenant", "acme")}
		agent.Call(t, "search", map[string]any{"query": "say a text"})
		agent.Execute(t, "mock.say({text: 'hi'})")
		console.Key = gjson.Get(askConsole(t, console, http.MethodPost, "session", map[string]string{"key": home.Output("keys", "create", "--admin")}), "token").Str

		for _, since := range []string{"24h", "7d", "30d"} {
			total := gjson.Get(askConsole(t, console, http.MethodGet, "savings?since="+since, nil), "total")
			stats := gjson.Parse(home.Output("stats", "--json", "--since", since))
			expectAllOf(t, since, stats, total)
			var inRows int64
			rows := gjson.Get(askConsole(t, console, http.MethodGet, "runs?since="+since, nil), "runs").Array()
			for _, row := range rows {
				saved := savedBy(row.Get("tokens"))
				if saved > 25_000 || row.Get("status").Str == "failed" && saved > 0 {
					t.Errorf("too good to be true: %s", row)
				}
				inRows += saved
			}
			expect.Equal(t, len(rows), 7)
			expect.Equal(t, inRows, total.Get("savedInRuns").Int())
			expect.Equal(t, inRows-before, stats.Get("savedVsToolSearch").Int())
		}
		expect.Contains(t, home.Output("stats"), "against a client with tool search", fmt.Sprint("That counts ", before, " tokens of searches"), "a flat list")
	})
}

func savedBy(tokens gjson.Result) (saved int64) {
	for _, part := range []string{"toolSearchNames", "toolSearchLoads", "toolSearchInput", "toolSearchOutput"} {
		saved += tokens.Get(part).Int()
	}
	for _, part := range []string{"definitions", "search", "input", "output"} {
		saved -= tokens.Get(part).Int()
	}
	return saved
}

func TestWhatTheFirstReleaseCountedIsSetApart(t *testing.T) {
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			home := restore(t, filepath.Join("testdata", "released", "0.1.0", database))
			old := gjson.Parse(home.Output("stats", "--json"))
			expect.Equal(t, old.Get("savedVsToolSearch").Int(), 0)
			expect.Equal(t, old.Get("flatOnlyRuns").Int(), old.Get("runs").Int())
			expect.Contains(t, home.Output("stats"), "Counted the old way, against a flat list alone: "+old.Get("runs").Raw+" runs from 20")

			run := gjson.Get(home.Output("exec", "--tenant", "acme", "--json", "-e", "return 1"), "_meta.codemode/run.id").Str
			both := gjson.Parse(home.Output("stats", "--json"))
			expect.Equal(t, both.Get("savedVsToolSearch").Int(), savedBy(gjson.Get(home.Output("audit", "--json", run), "tokens")))
			expect.Equal(t, both.Get("flatOnlyPeriod").Raw, old.Get("flatOnlyPeriod").Raw)
		})
	}
}
