package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// team is the deployment of docs/operating.md: two replicas behind nginx, on PostgreSQL behind PgBouncer.
type team struct {
	origin   string
	provider *testkit.Provider
	tracker  *tracker
	// redirect is where people's own clients get their codes.
	redirect string
	homes    [2]*testkit.Home
	replicas [2]*testkit.Process
}

func newTeam(t *testing.T) *team {
	nginx, front := testkit.Need(t, "nginx"), testkit.FreeAddress(t)
	d := &team{origin: "http://" + front}
	d.redirect = testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.FormValue("code")) }))
	d.provider = testkit.NewProvider(t, testkit.ProviderOptions{
		Accounts: map[string]testkit.Claims{
			"ada": {"groups": []string{"staff", "eng"}, "email": "ada@example.com"},
			"bob": {"groups": []string{"eng"}, "email": "bob@example.com"},
		},
		Clients: []map[string]any{
			{"client_id": "codemode", "client_secret": "of-codemode", "redirect_uris": []string{d.origin + "/signin/callback"}},
			{"client_id": "agent", "token_endpoint_auth_method": "none", "redirect_uris": []string{d.redirect}},
		},
	})
	d.tracker = newTracker(t, d.provider.Issuer)

	command, env := testkit.StdioMock(t)
	encodedEnv, _ := json.Marshal(env)
	manual := testkit.ReadFile(t, testkit.Root(), "docs", "operating.md")
	settings := regexp.MustCompile("(?s)```yaml\n(store:.*?)```").FindStringSubmatch(manual)[1]
	settings = regexp.MustCompile(`  browser:\n(    .*\n)+`).ReplaceAllLiteralString(settings,
		fmt.Sprintf("  browser: %s\n  child: {command: %q, env: %s}\n", browserServer(t), command, encodedEnv))
	settings = strings.NewReplacer(
		"https://tools.example", d.origin, "https://login.example", d.provider.Issuer,
		"https://tracker.example/mcp", d.tracker.url+"\n    headers: {X-User: '${TENANT_USER}'}",
		"${DATABASE_URL}", testkit.PgBouncer(t, testkit.Postgres(t)),
		"${SECRET_KEY}", "only-for-this-test-0123456789", "${OIDC_CLIENT_SECRET}", "of-codemode",
	).Replace(settings) + "limits: {reply: 3m}\ngates: [{tools: [child/push], action: approve}]"
	for i := range d.homes {
		d.homes[i] = testkit.NewHome(t, settings)
	}
	d.replicas = startTogether(t, d.homes)
	startNginx(t, nginx, strings.NewReplacer("127.0.0.1:8080", front, "server 127.0.0.1:8083;", "",
		"127.0.0.1:8081", strings.TrimPrefix(d.replicas[0].URL, "http://"), "127.0.0.1:8082", strings.TrimPrefix(d.replicas[1].URL, "http://")))
	testkit.Eventually(t, "nginx answers", (&testkit.Process{URL: d.origin}).Ready)
	return d
}

func startTogether(t *testing.T, homes [2]*testkit.Home) (replicas [2]*testkit.Process) {
	var starts sync.WaitGroup
	for i, home := range homes {
		starts.Go(func() { replicas[i] = home.Listen() })
	}
	starts.Wait()
	if t.Failed() {
		t.FailNow()
	}
	return replicas
}

// person is someone whose client has signed in.
type person struct {
	testkit.Agent
	name string
}

// join signs in as an MCP client does, which knows only the address.
func (d *team) join(t *testing.T, name string) person {
	stranger := testkit.Agent{URL: d.origin}
	challenge := stranger.Execute(t, "return 1").Header.Get("WWW-Authenticate")
	address := regexp.MustCompile(`resource_metadata="([^"]+)"`).FindStringSubmatch(challenge)[1]
	metadata := gjson.Parse(testkit.Visit(t, address))
	issuer, err := oidc.NewProvider(t.Context(), metadata.Get("authorization_servers.0").Str)
	expect.NoError(t, err)
	flow := oauth2.Config{ClientID: "agent", Endpoint: issuer.Endpoint(), RedirectURL: d.redirect, Scopes: []string{metadata.Get("scopes_supported.0").Str}}
	flow.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	resource, verifier := oauth2.SetAuthURLParam("resource", metadata.Get("resource").Str), oauth2.GenerateVerifier()
	code := d.provider.SignIn(t, flow.AuthCodeURL("state", resource, oauth2.S256ChallengeOption(verifier)), name)
	token, err := flow.Exchange(t.Context(), code, resource, oauth2.VerifierOption(verifier))
	expect.NoError(t, err)
	return person{testkit.Agent{URL: d.origin, Key: token.AccessToken}, name}
}

// at goes past nginx, to one replica.
func (p person) at(replica *testkit.Process) person {
	p.URL = replica.URL
	return p
}

// signInLink is the one that a call to the tracker must give.
func (p person) signInLink(t *testing.T) string {
	t.Helper()
	return linkIn(t, p.Execute(t, "return tracker.whoami()").Text())
}

// tracker is an MCP server that takes the provider's tokens, and fails the test if a token comes for another person.
type tracker struct {
	url string
	// tokens holds each token so far, and whether it is still good.
	tokens sync.Map
}

func newTracker(t *testing.T, issuer string) *tracker {
	provider, err := oidc.NewProvider(t.Context(), issuer)
	expect.NoError(t, err)
	tools := mcpserver.NewMCPServer("tracker", "1")
	tools.AddTool(mcp.NewTool("whoami", mcp.WithReadOnlyHintAnnotation(true)), func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText("account of " + call.Header.Get("Subject")), nil
	})
	mux, transport := http.NewServeMux(), mcpserver.NewStreamableHTTPServer(tools)
	origin := testkit.Serve(t, mux)
	s := &tracker{url: origin + "/mcp"}
	verifier := provider.Verifier(&oidc.Config{ClientID: s.url})
	mux.HandleFunc("/metadata", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"resource": %q, "authorization_servers": [%q], "scopes_supported": ["tools"]}`, s.url, issuer)
	})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if good, _ := s.tokens.LoadOrStore(token, true); token == "" || good == false {
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+origin+`/metadata"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		verified, err := verifier.Verify(context.WithoutCancel(r.Context()), token)
		if err != nil || verified.Subject != r.Header.Get("X-User") {
			t.Errorf("for %q, the tracker got the token %+v: %v", r.Header.Get("X-User"), verified, err)
			return
		}
		r.Header.Set("Subject", verified.Subject)
		transport.ServeHTTP(w, r)
	})
	return s
}

func (s *tracker) expireTokens() {
	for token := range s.tokens.Range {
		s.tokens.Store(token, false)
	}
}

func TestTwoPeopleShareNothingAcrossReplicas(t *testing.T) {
	t.Parallel()
	d := newTeam(t)
	ada, bob := d.join(t, "ada"), d.join(t, "bob")
	expect.Equal(t, d.join(t, "outsider").Execute(t, "return 1").Status, http.StatusForbidden)
	d.signInToTheTracker(t, ada, bob)
	d.useAndRenewTokens(t, ada, bob)
	d.startProcesses(t, ada, bob)
	d.keepValues(t, ada, bob)
	d.openPages(t, ada, bob)
	d.restartAndRevoke(t, ada, bob)
}

func (d *team) signInToTheTracker(t *testing.T, ada, bob person) {
	link := ada.signInLink(t)
	expect.Contains(t, d.provider.SignIn(t, link, "bob"), "another user")
	ada.signInLink(t)
	expect.Contains(t, d.provider.SignIn(t, link, "ada"), "Signed in")
	for _, replica := range d.replicas {
		expect.Contains(t, ada.at(replica).Execute(t, "return tracker.whoami()").Text(), "account of ada")
		link = bob.at(replica).signInLink(t)
	}
	expect.Contains(t, d.provider.SignIn(t, link, "bob"), "Signed in")
}

// useAndRenewTokens has both replicas renew both tokens at once. The provider ends a sign-in whose refresh token is used twice.
func (d *team) useAndRenewTokens(t *testing.T, people ...person) {
	for range 3 {
		var agents sync.WaitGroup
		for i := range 16 {
			who := people[i%2].at(d.replicas[i/2%2])
			agents.Go(func() {
				reply := who.Execute(t, "return [...new Set(await Promise.all([1, 2, 3].map(() => tracker.whoami())))]")
				expect.Contains(t, reply.Text(), `["account of `+who.name+`"]`)
			})
		}
		agents.Wait()
		d.tracker.expireTokens()
	}
}

func (d *team) startProcesses(t *testing.T, people ...person) {
	owners := map[string]string{}
	for i := range 8 {
		who := people[i%2].at(d.replicas[i/2%2])
		process := who.Execute(t, "const p = await child.process(); return [p.pid, p.env.HOME]").Text()
		for _, mark := range gjson.Parse(process).Array() {
			if owner, seen := owners[mark.String()]; seen && owner != who.name {
				t.Errorf("%s got %s, which is %s's", who.name, mark, owner)
			}
			owners[mark.String()] = who.name
		}
	}
	expect.Equal(t, len(owners), 8) // a process and a folder for each person, on each replica
}

func (d *team) keepValues(t *testing.T, ada, bob person) {
	first := ada.at(d.replicas[0])
	first.Execute(t, `await codemode.store("draft", "draft of ada")`)
	cut := first.Execute(t, "return child.rows({n: 5000})").Run("id")
	parked := first.Execute(t, `return child.push({branch: "branch of ada"})`).Run("id")
	expect.Contains(t, d.homes[1].Output("approvals", "list"), "ada@example.com")
	d.homes[1].Output("approvals", "approve", parked)
	fetchAll := func(who person) string {
		return who.Execute(t, `return codemode.load("draft")`).Text() +
			who.Execute(t, `return (await codemode.result("`+cut+`")).length + " rows"`).Text() +
			who.Call(t, "execute", object{"resume": parked}).Text()
	}
	owned := []string{"draft of ada", "5000 rows", "branch of ada"}
	for _, replica := range d.replicas {
		expect.Lacks(t, fetchAll(bob.at(replica))+bob.at(replica).Call(t, "execute", object{"cancel": parked}).Text(), owned...)
	}
	expect.Contains(t, fetchAll(ada.at(d.replicas[1])), owned...)
	expect.Lacks(t, fetchAll(bob.at(d.replicas[1])), owned...)
}

func (d *team) openPages(t *testing.T, ada, bob person) {
	site := payrollSite(t)
	visit := func(who person, path string) string {
		return who.at(d.replicas[0]).Execute(t, fmt.Sprintf(
			`return [await browser.list_pages(), await browser.navigate_page({pageId: 1, url: %q, timeout: 60000})]`, site+path)).Text()
	}
	expect.Contains(t, visit(ada, "/payroll"), "/payroll []")
	seen := visit(bob, "/home")
	expect.Contains(t, seen, "/home []")
	expect.Lacks(t, seen, "payroll")
	expect.Contains(t, visit(ada, "/home"), "payroll", "/home [session=of-ada]")
}

func (d *team) restartAndRevoke(t *testing.T, ada, bob person) {
	written := ""
	for _, replica := range d.replicas {
		replica.Stop()
		written += replica.Log()
	}
	d.replicas = startTogether(t, d.homes)
	d.useAndRenewTokens(t, ada, bob)

	// The tokens have just expired, so each replica sees this at its next call.
	d.homes[0].Output("signins", "revoke", "--user", "ada")
	for _, replica := range d.replicas {
		ada.at(replica).signInLink(t)
		expect.Contains(t, bob.at(replica).Execute(t, "return tracker.whoami()").Text(), "account of bob")
	}
	trail := d.homes[1].Output("audit", "--user", "bob@example.com", "--tool", "tracker/whoami")
	expect.Contains(t, trail, "bob@example.com")
	expect.Lacks(t, trail, "ada@example.com")

	written += d.homes[0].Output("audit", "--json")
	expect.Lacks(t, written, ada.Key, bob.Key, `"level":"ERROR"`)
	for token := range d.tracker.tokens.Range {
		if token != "" {
			expect.Lacks(t, written, token.(string))
		}
	}
}
