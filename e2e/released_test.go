package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/tidwall/gjson"
	_ "modernc.org/sqlite"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// The stores in testdata/released were written by released builds. record_test.go says how.

// releasedAddress is fixed, because the store knows a server by a hash of its name and URL.
const releasedAddress = "127.0.0.1:28417"

const releasedConfig = `
mcpServers:
  mock: {url: "http://` + releasedAddress + `/mcp"}
  plain: {url: "http://` + releasedAddress + `/plain/mcp"}
tenants:
  acme: {tools: ["*"]}
gates:
  - {tools: [mock/push], action: approve}
  - {tools: [mock/navigate_page], after: [mock/show_diff], within: 36500d, code: diff_not_read}
retention: {history: 36500d, results: 36500d}
`

// releasedFacts is what the released build gave out while it wrote a store.
type releasedFacts struct {
	AgentKey, RevokedKey, ConsoleToken, AccessToken string
	KeptRun, LongRun, ParkedRun                     string
	// Printed holds what it printed in the end for some commands, by their words as JSON.
	Printed map[string]string
}

func TestStoresOfReleasedBuildsOpenWhole(t *testing.T) {
	folders, _ := filepath.Glob(filepath.Join("testdata", "released", "*", "*"))
	if len(folders) == 0 {
		t.Fatal("testdata/released is empty")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(filepath.Dir(folder))+"/"+filepath.Base(folder), func(t *testing.T) {
			var facts releasedFacts
			expect.NoError(t, json.Unmarshal([]byte(testkit.ReadFile(t, folder, "facts.json")), &facts))
			home := restore(t, folder)
			checkPrinted(t, home, facts)
			checkServing(t, home, facts)
		})
	}
}

// restore makes a home of a recorded store.
func restore(t *testing.T, folder string) *testkit.Home {
	home := testkit.NewHome(t, releasedConfig)
	data := filepath.Join(home.Dir, "data")
	expect.NoError(t, os.CopyFS(data, os.DirFS(folder)))
	driver, source := "sqlite", filepath.Join(data, "codemode.db")
	if filepath.Base(folder) == "postgres" {
		driver, source = "pgx", testkit.Postgres(t)
		home.Configure(releasedConfig + "store: " + source)
	}
	db, err := sql.Open(driver, source)
	expect.NoError(t, err)
	defer db.Close()
	if driver == "pgx" {
		_, err = db.Exec(testkit.ReadFile(t, folder, "dump.sql") + "RESET search_path;")
		expect.NoError(t, err)
	}
	postponeExpiry(t, db)
	return home
}

// postponeExpiry renews the approval and the console's session, whose lives no setting lengthens.
func postponeExpiry(t *testing.T, db *sql.DB) {
	const year2100 = 4102444800000
	var approval []byte
	expect.NoError(t, db.QueryRow(`SELECT approval FROM long_runs WHERE approval_until > 0`).Scan(&approval))
	approval = regexp.MustCompile(`"expires":"[^"]+"`).ReplaceAll(approval, []byte(`"expires":"2100-01-01T00:00:00Z"`))
	_, err := db.Exec(`UPDATE long_runs SET approval = $1, approval_until = $2, expires_at = $2 WHERE approval_until > 0`, approval, year2100)
	expect.NoError(t, err)
	_, err = db.Exec(`UPDATE console_passes SET expires_at = $1`, year2100)
	expect.NoError(t, err)
}

// checkPrinted compares the history, totals and admin changes with what the released build printed.
func checkPrinted(t *testing.T, home *testkit.Home, facts releasedFacts) {
	t.Setenv("TZ", "UTC")
	for command, want := range facts.Printed {
		var words []string
		expect.NoError(t, json.Unmarshal([]byte(command), &words))
		got := home.Output(words...)
		expectAllOf(t, command, gjson.Get(got, "..@this"), gjson.Get(want, "..@this"))
	}
}

// expectAllOf lets an object gain fields, and nothing else change.
func expectAllOf(t *testing.T, path string, got, want gjson.Result) {
	switch {
	case want.IsObject():
		for key, field := range want.Map() {
			expectAllOf(t, path+"."+key, got.Map()[key], field)
		}
	case want.IsArray() && len(got.Array()) == len(want.Array()):
		for i, item := range want.Array() {
			expectAllOf(t, fmt.Sprint(path, ".", i), got.Array()[i], item)
		}
	case got.String() != want.String():
		t.Errorf("%s is %s, and was %s", path, got.Raw, want.Raw)
	}
}

func checkServing(t *testing.T, home *testkit.Home, facts releasedFacts) {
	server := home.Listen()
	agent := testkit.Agent{URL: server.URL, Key: facts.AgentKey}

	// The server is down, so its tools and the shape of their results come from the store.
	expect.Contains(t, agent.Call(t, "search", map[string]any{"query": "list n records", "server": "plain"}).Text(), "rows", "login")

	mock := testkit.NewMock(t)
	serveAtReleasedAddress(t, mock.URL, mock.URL)
	testkit.Eventually(t, "the server is called", func() bool { return agent.Execute(t, `return mock.say({text: "hello"})`).Text() == "hello" })
	expect.Equal(t, mock.Calls()[0].Header.Get("Authorization"), "Bearer "+facts.AccessToken)

	expect.Equal(t, agent.Execute(t, `return mock.weather({})`).Run("status"), "failed") // switched off
	const gated = `return mock.navigate_page({url: "home"})`
	expect.Equal(t, agent.Execute(t, gated).Run("status"), "done") // uses up the opening
	expect.Equal(t, agent.Execute(t, gated).Run("error"), "diff_not_read")
	expect.Equal(t, agent.Execute(t, fmt.Sprintf(`return (await codemode.result(%q)).length`, facts.KeptRun)).Text(), "6000")
	expect.Contains(t, agent.Call(t, "execute", map[string]any{"resume": facts.LongRun}).Text(), "slept")

	revoked := testkit.Agent{URL: server.URL, Key: facts.RevokedKey}
	expect.Equal(t, revoked.Execute(t, "return 1").Status, http.StatusUnauthorized)
	console := testkit.Agent{URL: server.URL, Key: facts.ConsoleToken}
	expect.Contains(t, askConsole(t, console, http.MethodGet, "approvals", nil), facts.ParkedRun, "still-waiting")

	// A later engine may not take up the parked run. Its script and calls stay either way.
	home.Output("approvals", "approve", facts.ParkedRun)
	resumed := agent.Call(t, "execute", map[string]any{"resume": facts.ParkedRun})
	if resumed.Run("status") == "done" {
		expect.Equal(t, len(mock.Called("push")), 1)
	} else {
		expect.Equal(t, resumed.Run("error"), "interrupted")
		expect.Contains(t, resumed.Text(), "before-parking")
	}
	expect.Equal(t, len(mock.Called("write")), 0)
}

// serveAtReleasedAddress passes requests on to the two servers until the test ends.
func serveAtReleasedAddress(t *testing.T, mockURL, plainURL string) {
	proxyTo := func(address string) http.Handler {
		target, err := url.Parse(address)
		expect.NoError(t, err)
		target.Path = ""
		return httputil.NewSingleHostReverseProxy(target)
	}
	mux := http.NewServeMux()
	mux.Handle("/", proxyTo(mockURL))
	mux.Handle("/plain/", http.StripPrefix("/plain", proxyTo(plainURL)))
	var listener net.Listener
	var err error
	testkit.Eventually(t, releasedAddress+" is free", func() bool {
		listener, err = net.Listen("tcp", releasedAddress)
		return err == nil
	})
	server := &http.Server{Handler: mux}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
}

func askConsole(t *testing.T, console testkit.Agent, method, path string, message any) string {
	t.Helper()
	reply, err := console.HTTP(t.Context(), method, "/api/"+path, message, nil)
	expect.NoError(t, err)
	if reply.Status != http.StatusOK {
		t.Fatalf("%s %s: %d %s", method, path, reply.Status, reply.Body)
	}
	return reply.Body
}
