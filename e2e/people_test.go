package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func keyOfUser(home *testkit.Home, user string) string {
	return home.Output("keys", "create", "--tenant", "eng", "--user", user)
}

// payrollSite sets a cookie at /payroll. Each page's title has its path and the cookies that came.
func payrollSite(t *testing.T) string {
	return testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/payroll" {
			http.SetCookie(w, &http.Cookie{Name: "session", Value: "of-ada", MaxAge: 3600})
		}
		fmt.Fprintf(w, "<title>%s [%s]</title>", r.URL.Path, r.Header.Get("Cookie"))
	}))
}

// browserServer is the entry of a real browser.
func browserServer(t *testing.T) []byte {
	// Without --isolated, the browser keeps its profile under HOME.
	args := []string{"--no-usage-statistics", "--no-performance-crux", "--headless", "--executablePath", testkit.Need(t, "chromium"),
		"--chrome-arg=--disable-background-networking", "--chrome-arg=--disable-component-update"}
	if os.Getuid() == 0 {
		args = append(args, "--chrome-arg=--no-sandbox")
	}
	browser, err := json.Marshal(map[string]any{
		"command": testkit.NodeBin(t, "chrome-devtools-mcp"), "args": args,
		"env": map[string]string{"CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1", "CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY": "1"},
	})
	expect.NoError(t, err)
	return browser
}

func TestTheSecondPersonSeesNeitherThePageNorTheCookieOfTheFirst(t *testing.T) {
	site, browser := payrollSite(t), browserServer(t)
	home := testkit.NewHome(t, fmt.Sprintf(`{mcpServers: {browser: %s}, limits: {reply: 3m, wall: 3m}, tenants: {eng: {tools: ["*"]}}}`, browser))
	origin := home.Listen().URL
	ada, bob := testkit.Agent{URL: origin, Key: keyOfUser(home, "ada")}, testkit.Agent{URL: origin, Key: keyOfUser(home, "bob")}
	visit := func(who testkit.Agent, path string) string {
		return who.Execute(t, fmt.Sprintf(`await browser.list_pages(); return browser.navigate_page({pageId: 1, url: %q, timeout: 60000})`, site+path)).Text()
	}

	expect.Contains(t, visit(ada, "/payroll"), "/payroll []")
	pages := bob.Execute(t, `return browser.list_pages()`).Text()
	expect.Contains(t, pages, "about:blank")
	expect.Lacks(t, pages, "payroll")
	expect.Contains(t, visit(bob, "/home"), "/home []")

	ada.Key = keyOfUser(home, "ada")
	expect.Contains(t, ada.Execute(t, `return browser.list_pages()`).Text(), "payroll")
	expect.Contains(t, visit(ada, "/home"), "/home [session=of-ada]")
}

func TestAReplacedKeyLosesNothingAndAColleagueGetsNothing(t *testing.T) {
	home := mockHome(t, `tenants: {eng: {tools: ["*"]}}
gates: [{tools: [mock/push], action: approve}, {tools: [mock/write], after: [mock/show_diff], code: look_first}]`)
	origin := home.Listen().URL
	ada := testkit.Agent{URL: origin, Key: keyOfUser(home, "ada")}
	ada.Execute(t, `await codemode.store("draft", "of ada"); return mock.show_diff()`)
	cut := ada.Execute(t, `return mock.rows({n: 5000})`).Run("id")
	parked := ada.Execute(t, `return mock.push({branch: "main"})`).Run("id")
	home.Output("approvals", "approve", parked)
	home.Output("keys", "revoke", ada.Key)
	ada.Key = keyOfUser(home, "ada")

	tryAll := func(key string) (texts string) {
		who := testkit.Agent{URL: origin, Key: key}
		for _, code := range []string{`codemode.load("draft")`, `(await codemode.result("` + cut + `")).length + " rows"`, `mock.write({item: "x"})`} {
			texts += who.Execute(t, "return "+code).Text() + "\n"
		}
		return texts + who.Call(t, "execute", map[string]any{"resume": parked}).Text()
	}
	owned := []string{"of ada", "5000 rows", `"stored"`, `"pushed"`}
	expect.Lacks(t, tryAll(keyOfUser(home, "bob")), owned...)
	expect.Lacks(t, tryAll(home.Output("keys", "create", "--tenant", "eng")), owned...)
	expect.Contains(t, tryAll(ada.Key), owned...)
}

// sendingToken adds a header to each request, as a client's settings would.
type sendingToken string

func (token sendingToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("X-Wiki-Token", string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestAResumedRunForwardsTheHeadersOfItsNewRequest(t *testing.T) {
	mock := testkit.NewMock(t)
	home := testkit.NewHome(t, fmt.Sprintf(`{mcpServers: {wiki: {url: %q, forwardHeaders: [X-Wiki-Token]}}, logLevel: debug,
		gates: [{tools: [wiki/push], action: approve}], tenants: {eng: {tools: ["*"]}}}`, mock.URL))
	mock.MCP.AddTool(mcp.NewTool("whoami"), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText("you are " + r.Header.Get("X-Wiki-Token")), nil
	})
	key, first, second := keyOfUser(home, "ada"), home.Listen(), home.Listen()
	sending := func(at *testkit.Process, token string) testkit.Agent {
		return testkit.Agent{URL: at.URL, Key: key, Client: &http.Client{Transport: sendingToken(token)}}
	}
	run := sending(first, "early-wiki-secret").Execute(t, `const me = await wiki.whoami(); await codemode.store("me", me); console.log(me)
		await wiki.push({branch: me}); return [me, await wiki.whoami()]`).Run("id")
	home.Output("approvals", "approve", run)
	resume := map[string]any{"resume": run}

	expect.Contains(t, testkit.Agent{URL: second.URL, Key: key}.Call(t, "execute", resume).Text(), "X-Wiki-Token", "still parked")
	expect.Equal(t, len(mock.Called("push")), 0)
	expect.Contains(t, sending(second, "later-wiki-secret").Call(t, "execute", resume).Text(), `["you are [redacted]","you are [redacted]"]`)
	var sent []string
	for _, call := range mock.Calls() {
		sent = append(sent, call.Header.Get("X-Wiki-Token")+call.Header.Get("Authorization"))
	}
	expect.Equal(t, fmt.Sprint(sent), "[early-wiki-secret later-wiki-secret later-wiki-secret]")

	first.Stop()
	second.Stop()
	expect.Lacks(t, first.Log()+second.Log()+home.Output("audit", "--json"), "wiki-secret")
	expect.NoError(t, filepath.WalkDir(home.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(testkit.ReadFile(t, path), "wiki-secret") {
			t.Errorf("%s holds a forwarded value", path)
		}
		return err
	}))
}

// onPostgres gives the lines of a configuration for a shared store.
func onPostgres(database string) string {
	return "store: " + database + "\nsecretKey: only-for-this-test-0123456789"
}

func TestAUsersOwnEnvFileAndTheirRemoval(t *testing.T) {
	command, env := testkit.StdioMock(t)
	entry, err := json.Marshal(object{"command": command, "env": env, "envFile": "secrets/${TENANT}/${TENANT_USER}.env"})
	expect.NoError(t, err)
	home := testkit.NewHome(t, fmt.Sprintf("mcpServers: {mock: %s}\ntenants: {eng: {tools: ['*']}}\n%s", entry, onPostgres(testkit.Postgres(t))))
	giveFile := func(user string) {
		testkit.WriteFiles(t, home.Dir, map[string]string{"secrets/eng/" + user + ".env": "WHO=is " + user + "\r\nAPI_TOKEN=s3cret-of-" + user})
	}
	giveFile("ada")
	origin := home.Listen().URL
	ada, bob := testkit.Agent{URL: origin, Key: keyOfUser(home, "ada")}, testkit.Agent{URL: origin, Key: keyOfUser(home, "bob")}
	const whoAmI = `return (await mock.process()).env.WHO`
	expect.Contains(t, ada.Execute(t, whoAmI).Text(), "is ada")
	expect.Contains(t, bob.Execute(t, whoAmI).Text(), "env file of their own", "bob.env")
	expect.Contains(t, testkit.Agent{URL: origin, Key: keyOfUser(home, "../eng/ada")}.Execute(t, whoAmI).Text(), "env file of their own")
	giveFile("bob")
	expect.Contains(t, bob.Execute(t, whoAmI).Text(), "is bob")
	ada.Execute(t, `return mock.write({item: (await mock.process()).env.API_TOKEN})`)
	expect.Lacks(t, home.Output("audit", "--json"), "s3cret-of-ada")

	folders := func() string {
		found, _ := filepath.Glob(filepath.Join(home.Dir, "data", "tenants", "*", "users", "*"))
		return strings.Join(found, " ")
	}
	expect.Contains(t, folders(), "users/ada-", "users/bob-")
	expect.Contains(t, failure(t, home, "users", "remove", "ada"), "--tenant")
	expect.Contains(t, failure(t, home, "users", "remove", "Ada", "--tenant", "eng"), "nothing is kept")
	home.Output("users", "remove", "ada", "--tenant", "eng")
	expect.Lacks(t, folders(), "users/ada-")
	expect.Contains(t, folders(), "users/bob-")
	expect.Contains(t, home.Output("audit", "--user", "ada", "--kind", "admin"), "key.revoke", "user.remove")
	expect.Contains(t, failure(t, home, "users", "remove", "ada", "--tenant", "eng"), "nothing is kept")
	expect.Contains(t, bob.Execute(t, whoAmI).Text(), "is bob")
}
