package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestALinkSignsInOnce(t *testing.T) {
	t.Parallel()
	f := serve(t, oneServer)
	link := f.link()
	expect.Lacks(t, testkit.Visit(t, link), tokenOf(link)["link"].(string)) // as a preview would

	first := newTab(t)
	first.do(chromedp.Navigate(link))
	first.see("h1 | Servers")
	expect.Lacks(t, value[string](first, "location.href"), "link=")
	if cookies := value[int](first, "cookieStore.getAll().then((all) => all.length)"); cookies != 0 {
		t.Errorf("%d cookies, which other ports would get too", cookies)
	}
	first.do(chromedp.Reload())
	first.see("h1 | Servers")

	second := newTab(t)
	second.do(chromedp.Navigate(link))
	second.see(".notice.bad | used already")
	second.click("button | Print a new link")
	second.see(".notice | in the terminal")
	second.until("location.href = %s", <-f.links)
	second.see("h1 | Servers")
	if reply := f.http("", http.MethodPost, "/api/link", nil); reply.Status != http.StatusTooManyRequests && len(f.links) == 0 {
		t.Errorf("another link at once: %d %s", reply.Status, reply.Body)
	}

	token := value[string](first, `localStorage["codemode.session"]`)
	first.click("button | Sign out")
	first.see("h1 | Sign in")
	if reply := f.http(token, http.MethodGet, "/api/servers", nil); reply.Status != http.StatusUnauthorized {
		t.Errorf("after signing out: %d", reply.Status)
	}
}

func TestAnExpiredLinkDoesNotSignIn(t *testing.T) {
	t.Parallel()
	f := serve(t, oneServer)
	token, err := f.app.Store.IssuePass(t.Context(), store.LinkPass, "", time.Now().Add(-time.Second))
	if err != nil {
		t.Fatal(err)
	}
	b := newTab(t)
	b.do(chromedp.Navigate(f.url + "/#link=" + token))
	b.see("h1 | Sign in", ".notice.bad | over ten minutes old")
}

func TestAnExpiredSessionSaysSo(t *testing.T) {
	t.Parallel()
	f := serve(t, oneServer)
	token, err := f.app.Store.IssuePass(t.Context(), store.SessionPass, "", time.Now().Add(-time.Second))
	expect.NoError(t, err)
	b := f.open()
	b.until(`localStorage["codemode.session"] = %s`, token)
	b.see("h1 | Sign in", ".notice | a session lasts 12 hours")
}

func TestAnyReplicaServesALinkAndItsSession(t *testing.T) {
	t.Parallel()
	f := serve(t, oneServer)
	token := f.replica().session(tokenOf(f.link()))
	if reply := f.http(token, http.MethodGet, "/api/servers", nil); reply.Status != http.StatusOK {
		t.Errorf("%d %s", reply.Status, reply.Body)
	}
}

func TestWithTenantsOnlyAnAdminKeySignsIn(t *testing.T) {
	t.Parallel()
	f := serve(t, twoTenants)
	expect.NoError(t, f.console.OfferLink(t.Context()))
	if reply := f.http("", http.MethodPost, "/api/link", nil); reply.Status != http.StatusForbidden || len(f.links) > 0 {
		t.Errorf("a link was offered: %d", reply.Status)
	}
	b := newTab(t)
	b.do(chromedp.Navigate(f.url))
	b.fill("input[type=password]", f.key(auth.NewKey{Tenant: "acme", Role: store.RoleAgent})+"\r")
	b.see(".notice.bad | not a valid admin key")
	admin := f.adminKey()
	b.fill("input[type=password]", admin+"\r")
	b.see("h1 | Servers")
	expect.Lacks(t, value[string](b, "JSON.stringify(localStorage)"), admin)

	f.revoke(admin)
	b.see("h1 | Sign in", ".notice | the admin key "+idOf(admin)+", with which you signed in, was revoked")
	b.shoot("signed-out")
}

func TestALinksSessionEndsWhenTenantsArrive(t *testing.T) {
	t.Parallel()
	f := serve(t, oneServer)
	b, unused := f.open(), f.link()
	f.configure(twoTenants)
	expect.NoError(t, f.app.Reload())
	b.see("label | Admin key", ".notice | the configuration now has tenants")
	if reply := f.http("", http.MethodPost, "/api/session", tokenOf(unused)); reply.Status != http.StatusUnauthorized {
		t.Errorf("an earlier link: %d", reply.Status)
	}
}

func TestTheAPINeedsASession(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{oneServer, twoTenants} {
		f := serve(t, settings)
		tokens := []string{"", "nonsense"}
		if settings == twoTenants {
			tokens = append(tokens, f.key(auth.NewKey{Tenant: "acme", Role: store.RoleAgent}))
		} else {
			tokens = append(tokens, tokenOf(f.link())["link"].(string))
		}
		routes := map[string]string{
			http.MethodGet:    "servers tokens tool users context model scripts args/x decisions/x runs runs/x savings skills approvals tenants",
			http.MethodPost:   "refresh connect switches login try search execute approvals/x keys",
			http.MethodDelete: "session keys/x",
		}
		for _, token := range tokens {
			for method, paths := range routes {
				for path := range strings.FieldsSeq(paths) {
					if reply := f.http(token, method, "/api/"+path, nil); reply.Status != http.StatusUnauthorized {
						t.Errorf("%s %s with %q: %d", method, path, token, reply.Status)
					}
				}
			}
			expect.Lacks(t, f.http(token, http.MethodGet, "/api/session", nil).Body, "acme", "1.2.3")
		}
	}
}

func TestOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	f := serve(t, oneServer)
	token := f.session(tokenOf(f.link()))
	for name, header := range map[string]string{"Origin": "http://elsewhere.example", "Sec-Fetch-Site": "same-site"} {
		reply, err := f.agent(token).HTTP(t.Context(), http.MethodPost, "/api/refresh", nil, map[string]string{name: header})
		if err != nil || reply.Status != http.StatusForbidden {
			t.Errorf("%s: %d, %v", name, reply.Status, err)
		}
	}
	policy := f.http("", http.MethodGet, "/", nil).Header.Get("Content-Security-Policy")
	expect.Contains(t, policy, "default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'")
	expect.Lacks(t, policy, "unsafe", "http")

	// A page on another port of this host can neither use the session nor burn a link.
	link := f.link()
	b := f.open()
	b.do(chromedp.Navigate(testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>another program") }))))
	b.until("localStorage.length === 0")
	value[bool](b, `fetch(%s, {method: "POST", mode: "no-cors", body: JSON.stringify(%s)}).then(() => true, () => true)`, f.url+"/api/session", tokenOf(link))
	f.session(tokenOf(link))
}

func TestBadRequestsAreExplained(t *testing.T) {
	t.Parallel()
	f := serve(t, oneServer)
	token := f.session(tokenOf(f.link()))
	key := f.app.Hub.Inspect("")[0].Name
	for _, c := range []struct {
		path string
		body any
		want string
	}{
		{"switches", []object{{"server": key, "kind": "tool", "tool": "echo"}, {"server": key, "kind": "budget", "tool": "echo", "budget": 0}}, "0 is not a budget"},
		{"switches", []object{{"server": key, "kind": "colour"}}, "no kind of setting"},
		{"switches", []object{{"server": key, "kind": "tool"}}, "names the tool"},
		{"switches", []object{{"server": "gone", "kind": "server"}}, "left the configuration"},
		{"switches", "text", "cannot be read"},
		{"switches?tenant=nobody", nil, "there is no tenant"},
		{"try?server=mock&tool=echo", object{"args": "[1]"}, "one JSON object"},
		{"try?server=mock&tool=ech", object{"args": "{}"}, "there is no tool"},
		{"approvals/run_1", object{}, "true or false"},
		{"keys", object{"role": "admin"}, "add tenants"},
		{"session", object{"link": strings.Repeat("x", 5000)}, "limit of 4 KiB"},
	} {
		reply := f.http(token, http.MethodPost, "/api/"+c.path, c.body)
		if reply.Status/100 != 4 || !strings.Contains(reply.Body, c.want) {
			t.Errorf("%s: %d %s; want %q", c.path, reply.Status, reply.Body, c.want)
		}
	}
	if saved, _ := f.app.Store.Switches(t.Context()); len(saved) > 0 {
		t.Errorf("a refused request saved %v", saved)
	}
}
