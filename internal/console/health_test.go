package console_test

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// mortal returns the URL of the mock behind a proxy, and the switch that makes the proxy fail.
func (f *fixture) mortal() (string, *atomic.Bool) {
	target, err := url.Parse(f.mock.URL)
	expect.NoError(f.t, err)
	forward, dead := httputil.NewSingleHostReverseProxy(target), new(atomic.Bool)
	return testkit.Serve(f.t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if dead.Load() {
			http.Error(w, "gone", http.StatusBadGateway)
			return
		}
		r.URL.Path = ""
		forward.ServeHTTP(w, r)
	})), dead
}

// fragileServer is a stdio server that starts only while the file $1 is there.
const fragileServer = `test -e "$1" || { echo "cannot find my data" >&2; exit 1; }
while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  case $line in
    *'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"f","version":"1"}}' ;;
    *'"tools/list"'*) answer='"result":{"tools":[{"name":"ping","inputSchema":{"type":"object"}}]}' ;;
    *) answer='"error":{"code":-32601,"message":"no such method"}' ;;
  esac
  test -z "$id" || echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$answer}"
done`

func TestRefreshFindsAServerThatCanNoLongerStart(t *testing.T) {
	f := prepare(t)
	testkit.WriteFiles(t, f.dir, map[string]string{"server.sh": fragileServer, "needed": ""})
	needed := filepath.Join(f.dir, "needed")
	f = f.start(script("mcpServers: {fragile: {command: %s, args: [%s, %s]}}", testkit.Need(t, "sh"), filepath.Join(f.dir, "server.sh"), needed))
	b := f.open()
	b.see(".stat | none failing", card("fragile")+" | Connected", card("fragile")+" | checked ")
	expect.NoError(t, os.Remove(needed))
	b.click("button | Refresh")
	b.see("#status .bad | Of 1 server: 1 failing", ".stat | 1 failing", ".stderr | cannot find my data", card("fragile")+" | last answered")
}

func TestRefreshFindsARevokedSignIn(t *testing.T) {
	guarded := testkit.NewOAuthMock(t)
	b := serve(t, script("mcpServers: {guarded: {url: %s}}", guarded.URL)).open()
	b.click("button | Sign in")
	testkit.Visit(t, b.text("dialog .url"))
	b.see("#status | Signed in", ".facts | signed in", ".stat | none failing")
	guarded.Revoke()
	b.click("button | Refresh")
	b.see(".state | Needs sign-in", "#status | 1 failing", "button | Sign in")
	b.miss(".facts | signed in")
}

func TestARefusedSignInEndsTheWait(t *testing.T) {
	guarded := testkit.NewOAuthMock(t)
	f := serve(t, script("mcpServers: {guarded: {url: %s}}", guarded.URL))
	other := f.replica()
	b := f.open()
	b.click("button | Sign in")
	guarded.Deny(true)

	// The browser comes back to another process.
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, b.text("dialog .url"), nil)
	expect.NoError(t, err)
	response, err := http.DefaultTransport.RoundTrip(request)
	expect.NoError(t, err)
	defer response.Body.Close()
	callback, err := response.Location()
	expect.NoError(t, err)
	expect.Contains(t, testkit.Visit(t, other.url+callback.RequestURI()), "The sign-in failed")
	b.see("dialog .notice | The sign-in failed", "dialog .notice | access_denied")
	b.miss("dialog .url", "dialog .running")

	guarded.Deny(false)
	b.click("dialog button | Start again")
	testkit.Visit(t, b.text("dialog .url"))
	b.see("#status | Signed in to guarded")
}

func TestEachUsersConnectionShows(t *testing.T) {
	f := prepare(t)
	address, dead := f.mortal()
	f = f.start(script(`mcpServers:
  each: {url: %s}
  team: {url: MOCK, shared: tenant}
  named: {url: MOCK, headers: {X-User: "${TENANT_USER}"}}
tenants: {acme: {tools: ['*']}}`, address))
	agent := f.agent(f.key(auth.NewKey{Tenant: "acme", User: "dev", Role: store.RoleAgent}))
	expect.Contains(t, agent.Execute(t, "return [await each.weather(), await team.weather(), await named.weather()]").Text(), "21")
	b := f.open()
	b.see(card("each")+" .good | Connected: dev (acme)", card("team")+" .good | Connected: acme", card("named")+" .good | Connected: dev (acme)")
	b.choose("Tenant", "acme")
	b.see(card("named")+" .state | Runs per user", card("team")+" .state | Connected", card("each")+" .good | Connected: dev", ".stat | none failing")
	b.click("button | Refresh")
	b.see("#status .good | Of 3 servers: none failing")

	dead.Store(true)
	b.choose("Tenant", "")
	b.see(".heading | top-level")
	b.click("button | Refresh")
	b.see("#status | 1 failing", card("each")+" .connections .bad | dev (acme)", card("each")+" .notice.bad | 502")
	b.miss(card("each") + " .good")
}

func TestASignInThatIsRevokedHereShowsAtOnce(t *testing.T) {
	f := serve(t, script("mcpServers: {guarded: {url: %s}}", testkit.NewOAuthMock(t).URL))
	b := f.open()
	b.click("button | Sign in")
	testkit.Visit(t, b.text("dialog .url"))
	b.see("#status | Signed in", ".facts | signed in")
	token := f.session(tokenOf(f.link()))
	id := gjson.Get(f.http(token, http.MethodGet, "/api/signins", nil).Body, "0.id").String()
	if reply := f.http(token, http.MethodDelete, "/api/signins/"+url.PathEscape(id), nil); reply.Status != http.StatusOK {
		t.Fatal(reply.Body)
	}
	b.see(".state | Needs sign-in", ".stat | 1 failing")
}

func TestASkillPassesOnlyIfItsServerAnswers(t *testing.T) {
	f := prepare(t)
	address, dead := f.mortal()
	testkit.WriteFiles(t, f.dir, map[string]string{"skills/forecast/SKILL.md": "---\nname: forecast\ndescription: Tell the weather.\n---\nCall `mock.weather`.\n"})
	f = f.start(script("mcpServers: {mock: {url: %s}}\nskills: [./skills]\n", address))
	b := f.open()
	b.visit("Skills")
	b.see(".skill .good | Lint passed")
	dead.Store(true)
	b.visit("Servers")
	b.visit("Skills")
	b.see(".skill .notice | names tools of mock, which cannot be checked", ".skill .notice | 502", ".skill .badge | mock/weather not checked")
	b.miss(".skill .good")

	// A process that has only the cached tools has checked nothing.
	f.options.TrustCache = true
	other := f.replica()
	expect.Contains(t, other.http(other.session(tokenOf(other.link())), http.MethodGet, "/api/skills", nil).Body, `"unchecked":["mock"]`)
}
