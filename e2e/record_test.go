//go:build record

package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// TestRecordRelease has a released binary fill every table of each kind of store, and keeps the
// stores in testdata/released. Run it once for each release, and never again for the same one:
//
//	CODEMODE_BIN=/path/to/codemode RELEASE=0.1.0 go test -tags record -run TestRecordRelease ./e2e
//
// The keys and tokens in what it writes open nothing but these stores.
func TestRecordRelease(t *testing.T) {
	if os.Getenv("CODEMODE_BIN") == "" || os.Getenv("RELEASE") == "" {
		t.Fatal("set CODEMODE_BIN and RELEASE")
	}
	t.Setenv("TZ", "UTC")
	folder := filepath.Join("testdata", "released", os.Getenv("RELEASE"))
	t.Run("sqlite", func(t *testing.T) {
		home := testkit.NewHome(t, releasedConfig)
		files := fillStore(t, home)
		files["codemode.db"] = testkit.ReadFile(t, home.Dir, "data", "codemode.db")
		testkit.WriteFiles(t, filepath.Join(folder, "sqlite"), files)
	})
	t.Run("postgres", func(t *testing.T) {
		database := testkit.Postgres(t)
		files := fillStore(t, testkit.NewHome(t, releasedConfig+"store: "+database))
		dump, err := exec.Command(testkit.Need(t, "pg_dump"), "--inserts", "--no-owner", database).Output()
		expect.NoError(t, err)
		commentsAndPsqlCommands := regexp.MustCompile(`(?m)^(--.*|\\.*|)\n`)
		files["dump.sql"] = commentsAndPsqlCommands.ReplaceAllString(string(dump), "")
		testkit.WriteFiles(t, filepath.Join(folder, "postgres"), files)
	})
}

// fillStore returns the files that go with the store.
func fillStore(t *testing.T, home *testkit.Home) map[string]string {
	mock := testkit.NewOAuthMock(t)
	serveAtReleasedAddress(t, mock.URL, testkit.NewMock(t).URL)
	mock.URL = "http://" + releasedAddress + "/mcp"
	mock.SetLifetime(2_000_000_000)
	signIn(t, home, "mock", "--tenant", "acme")

	facts := releasedFacts{Printed: map[string]string{}}
	facts.RevokedKey = home.Output("keys", "create", "--tenant", "acme")
	home.Output("keys", "revoke", gjson.Get(home.Output("audit", "--json", "--limit", "1"), "subject").Str)
	facts.AgentKey = home.Output("keys", "create", "--tenant", "acme")
	server := home.Listen()

	console := testkit.Agent{URL: server.URL}
	session := askConsole(t, console, http.MethodPost, "session", map[string]string{"key": home.Output("keys", "create", "--admin")})
	facts.ConsoleToken = gjson.Get(session, "token").Str
	console.Key = facts.ConsoleToken
	serverKey := gjson.Get(askConsole(t, console, http.MethodGet, "servers?tenant=acme", nil), "servers.0.key").Str
	askConsole(t, console, http.MethodPost, "switches?tenant=acme", []map[string]any{
		{"server": serverKey, "kind": "tool", "tool": "weather"},
		{"server": serverKey, "kind": "budget", "tool": "echo", "budget": 500},
	})

	agent := testkit.Agent{URL: server.URL, Key: facts.AgentKey}
	runs := makeRuns(t, home, agent, &facts)
	facts.AccessToken = strings.TrimPrefix(mock.Calls()[0].Header.Get("Authorization"), "Bearer ")
	server.Stop()

	commands := [][]string{{"stats", "--json"}}
	for _, kind := range []string{"run", "call", "refusal", "admin"} {
		commands = append(commands, []string{"audit", "--json", "--kind", kind})
	}
	for _, run := range runs {
		commands = append(commands, []string{"audit", "--json", run})
	}
	for _, words := range commands {
		command, _ := json.Marshal(words)
		facts.Printed[string(command)] = home.Output(words...)
	}
	encoded, err := json.MarshalIndent(facts, "", "  ")
	expect.NoError(t, err)
	return map[string]string{"facts.json": string(encoded) + "\n", "secret.key": testkit.ReadFile(t, home.Dir, "data", "secret.key")}
}

// makeRuns returns the ids of the runs that have ended.
func makeRuns(t *testing.T, home *testkit.Home, agent testkit.Agent, facts *releasedFacts) (ended []string) {
	execute := func(code, status string) string {
		reply := agent.Execute(t, code)
		expect.Equal(t, reply.Run("status"), status)
		return reply.Run("id")
	}
	agent.Call(t, "search", map[string]any{"query": "list records"})
	facts.KeptRun = execute(`return Array.from({length: 6000}, (_, i) => i)`, "done")
	facts.LongRun = execute(`return mock.sleep({ms: 3000})`, "done")
	denied := execute(`return mock.push({branch: "denied"})`, "awaiting_approval")
	home.Output("approvals", "deny", denied)
	agent.Call(t, "execute", map[string]any{"resume": denied})
	ended = []string{facts.KeptRun, facts.LongRun, denied,
		execute(`await mock.write({item: "Zoë <1>"}); return (await mock.rows({n: 3})).length`, "done"),
		execute(`await mock.fail({message: "no room"}).catch(() => {}); await codemode.call("mock/absent")`, "failed"),
		execute(`return mock.navigate_page({url: "home"})`, "failed"),
		execute(`return (await plain.rows({n: 3})).length`, "done"),
		execute(`return mock.show_diff({})`, "done"),
	}
	facts.ParkedRun = execute(`await mock.write({item: "before-parking"}); return mock.push({branch: "still-waiting"})`, "awaiting_approval")
	return ended
}
