package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// signInRig is two replicas on PostgreSQL that take turns, and a FastMCP server that knows its users by the
// provider that codemode does.
type signInRig struct {
	t        *testing.T
	home     *testkit.Home
	provider *testkit.Provider
	origin   string
	// route, if set, chooses the replica for a request.
	route atomic.Pointer[func(*http.Request) int]
}

// newSignInRig adds oidc to the settings of that name. The provider knows the client "by-hand".
func newSignInRig(t *testing.T, oidc string) *signInRig {
	var replicas [2]*url.URL
	var turn atomic.Uint32
	r := &signInRig{t: t}
	r.origin = testkit.Serve(t, &httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) {
		next := int(turn.Add(1) % 2)
		if route := r.route.Load(); route != nil {
			next = (*route)(request.Out)
		}
		request.SetURL(replicas[next])
	}})
	r.origin = strings.Replace(r.origin, "127.0.0.1", "localhost", 1) // to a browser, the provider is then another site
	staff := testkit.Claims{"tenant": "eng"}
	r.provider = testkit.NewProvider(t, testkit.ProviderOptions{
		Accounts: map[string]testkit.Claims{"first": staff, "second": staff},
		Clients:  []map[string]any{{"client_id": "by-hand", "client_secret": "secret-by-hand", "redirect_uris": []string{r.origin + "/signin/callback"}}},
	})
	notes := testkit.FreeAddress(t)
	serveNotes(t, "http", notes, r.provider.Issuer)
	r.home = testkit.NewHome(t, fmt.Sprintf(`
mcpServers:
  notes: {url: "http://%[1]s/mcp"}
  common: {url: "http://%[1]s/mcp", shared: tenant}
tenants: {eng: {tools: ["*"]}}
%[5]s
http: {publicUrl: %[2]q}
oidc: {issuer: %[3]q, %[4]s}`, notes, r.origin, r.provider.Issuer, oidc, onPostgres(testkit.PgBouncer(t, testkit.Postgres(t)))))
	for i := range replicas {
		replicas[i], _ = url.Parse(r.home.Listen().URL)
	}
	return r
}

func (r *signInRig) tokenHolder(account string) testkit.Agent {
	return testkit.Agent{URL: r.origin, Key: r.provider.Token(r.t, account, r.origin+"/mcp", nil)}
}

func (r *signInRig) keyHolder(user string) testkit.Agent {
	return testkit.Agent{URL: r.origin, Key: strings.TrimSpace(r.home.Output("keys", "create", "--tenant", "eng", "--user", user))}
}

const askWhoIAm = "return notes.whoami()"

func linkIn(t *testing.T, text string) string {
	t.Helper()
	link := regexp.MustCompile(`http://\S+/signin/\w+`).FindString(text)
	if link == "" {
		t.Fatalf("no link in: %s", text)
	}
	return link
}

// browser has its own cookies, and is signed in at the provider as account.
func (r *signInRig) browser(account string) *http.Client {
	jar, _ := cookiejar.New(nil)
	issuer, _ := url.Parse(r.provider.Issuer)
	jar.SetCookies(issuer, []*http.Cookie{{Name: "account", Value: account}})
	return &http.Client{Jar: jar}
}

// browse returns the last page under three lines: its status, where it leads, and its address.
func (r *signInRig) browse(browser *http.Client, method, address string, form url.Values) string {
	r.t.Helper()
	request, err := http.NewRequest(method, address, strings.NewReader(form.Encode()))
	expect.NoError(r.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := browser.Do(request)
	expect.NoError(r.t, err)
	defer resp.Body.Close()
	page, _ := io.ReadAll(resp.Body)
	return fmt.Sprintf("%s\n%s\n%s\n%s", resp.Status, resp.Header.Get("Location"), resp.Request.URL, page)
}

func (r *signInRig) enterKey(browser *http.Client, link, key string) string {
	return r.browse(browser, http.MethodPost, link, url.Values{"key": {key}})
}

func (r *signInRig) visit(browser *http.Client, address string) string {
	return r.browse(browser, http.MethodGet, address, nil)
}

func TestOIDCUsersSignInThroughTheirOwnLinks(t *testing.T) {
	t.Parallel()
	for name, oidc := range map[string]string{"registering": "", "registered": "clientId: by-hand, clientSecret: secret-by-hand, scope: tools"} {
		t.Run(name, func(t *testing.T) {
			r := newSignInRig(t, oidc)
			first, second := r.tokenHolder("first"), r.tokenHolder("second")
			link := linkIn(t, first.Execute(t, askWhoIAm).Text())
			expect.Lacks(t, link, "first")
			expect.Contains(t, r.provider.SignIn(t, link, "second"), "made for another user")
			expect.Equal(t, linkIn(t, first.Execute(t, "try { await notes.whoami() } catch {}").Text()), link)

			expect.Contains(t, r.provider.SignIn(t, link, "first"), "Signed in to notes")
			expect.Contains(t, r.provider.SignIn(t, link, "first"), "already used")
			link = linkIn(t, second.Call(t, "search", map[string]any{"server": "notes"}).Text())
			expect.Equal(t, linkIn(t, second.Call(t, "search", map[string]any{"query": "my Notes of Monday"}).Text()), link)
			expect.Contains(t, r.provider.SignIn(t, link, "second"), "Signed in to notes")
			for range 2 { // once on each replica
				expect.Contains(t, second.Call(t, "search", map[string]any{"server": "notes"}).Text(), "whoami")
			}
			for range 2 {
				expect.Contains(t, first.Execute(t, askWhoIAm).Text(), "first")
			}
			for range 2 {
				expect.Contains(t, second.Execute(t, askWhoIAm).Text(), "second")
			}

			shared := first.Execute(t, "return common.whoami()").Text()
			expect.Contains(t, shared, "codemode login common --tenant eng")
			expect.Lacks(t, shared, "/signin/")
		})
	}
}

func TestAKeyHolderSignsInAndIsSignedOut(t *testing.T) {
	t.Parallel()
	r := newSignInRig(t, "")
	mine, colleagues := r.keyHolder("me"), r.keyHolder("colleague")
	link := linkIn(t, mine.Execute(t, askWhoIAm).Text())
	expect.Contains(t, r.visit(r.browser("second"), link), "Your codemode key")
	expect.Contains(t, r.enterKey(r.browser("second"), link, colleagues.Key), "403", "made for another user")
	expect.Contains(t, r.enterKey(r.browser("second"), link, "cm_wrong"), "403", "Your codemode key")

	// The address of the provider is of no use to a colleague either, and their visit spends it.
	stopping := r.browser("first")
	stopping.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	atProvider := strings.Split(r.enterKey(stopping, link, mine.Key), "\n")[1]
	refused := r.visit(r.browser("second"), atProvider)
	expect.Contains(t, refused, "403 Forbidden", "another browser")
	expect.Contains(t, r.visit(stopping, strings.Split(refused, "\n")[2]), "400 Bad Request", "already used")
	expect.Lacks(t, r.home.Output("signins", "list"), "notes")

	expect.Contains(t, r.enterKey(r.browser("first"), link, mine.Key), "Signed in to notes")
	replacement := r.keyHolder("me")
	for range 2 {
		expect.Contains(t, replacement.Execute(t, askWhoIAm).Text(), "first")
	}
	expect.Contains(t, r.enterKey(r.browser("second"), linkIn(t, colleagues.Execute(t, askWhoIAm).Text()), colleagues.Key), "Signed in")
	expect.Contains(t, r.home.Output("signins", "list", "--user", "me"), "eng", "notes", r.provider.Issuer, "tools")

	expect.Lacks(t, r.home.Output("signins", "revoke", "--user", "me"), "colleague")
	testkit.Eventually(t, "both replicas ask for a sign-in again", func() bool {
		return strings.Count(mine.Execute(t, askWhoIAm).Text()+mine.Execute(t, askWhoIAm).Text(), "/signin/") == 2
	})
	expect.Contains(t, colleagues.Execute(t, askWhoIAm).Text(), "second")
	expect.Contains(t, r.home.Output("audit", "--user", "me", "--kind", "admin"), "server.login", "server.logout")
}

func TestAScriptGoesOnAfterASignInByElicitation(t *testing.T) {
	t.Parallel()
	r := newSignInRig(t, "")
	agent := r.tokenHolder("first")
	ask := func() (call map[string]any, link string) {
		call = map[string]any{"name": "execute", "arguments": map[string]any{"code": `return Promise.all([notes.whoami(), notes.greet({name: "you"})])`}}
		asked := agent.Request(t, "tools/call", call)
		expect.Equal(t, asked.Get("result.inputRequests.question.params.mode").Str, "url")
		call["requestState"] = asked.Get("result.requestState").Str
		return call, asked.Get("result.inputRequests.question.params.url").Str
	}
	reply := func(call map[string]any, action string) string {
		call["inputResponses"] = map[string]any{"question": map[string]any{"action": action}}
		return agent.Request(t, "tools/call", call).Text()
	}

	agent.Capabilities = map[string]any{"elicitation": map[string]any{"form": map[string]any{}}}
	linkIn(t, agent.Execute(t, askWhoIAm).Text())

	agent.Capabilities = map[string]any{"elicitation": map[string]any{"url": map[string]any{}}}
	call, link := ask()
	expect.Equal(t, linkIn(t, reply(call, "decline")), link)

	call, link = ask()
	answered := make(chan string, 1)
	go func() {
		defer close(answered)
		answered <- reply(call, "accept")
	}()
	expect.Contains(t, r.provider.SignIn(t, link, "first"), "Signed in")
	expect.Contains(t, <-answered, "first", "Hello, you.")
}

func TestASessionsClientSignsInWhereverItsReplyGoes(t *testing.T) {
	t.Parallel()
	r := newSignInRig(t, "")
	for replica, account := range []string{"first", "second"} {
		// The reply to the question goes to this replica, and all else to the first.
		r.route.Store(new(func(request *http.Request) int {
			if request.Body == nil {
				return 0
			}
			body, _ := io.ReadAll(request.Body)
			request.Body = io.NopCloser(bytes.NewReader(body))
			return replica * bytes.Count(body, []byte(`"accept"`))
		}))
		client := exec.Command(testkit.Need(t, "node"), filepath.Join(testkit.Root(), "e2e", "sdk", "signin.mjs"),
			r.origin+"/mcp", r.tokenHolder(account).Key, askWhoIAm)
		client.Stderr = t.Output()
		stdout, _ := client.StdoutPipe()
		expect.NoError(t, client.Start())
		printed := bufio.NewReader(stdout)
		link, _ := printed.ReadString('\n')
		expect.Contains(t, r.provider.SignIn(t, linkIn(t, link), account), "Signed in")
		rest, _ := io.ReadAll(printed)
		expect.Contains(t, string(rest), account)
		expect.NoError(t, client.Wait())
	}
}
