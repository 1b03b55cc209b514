package console_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
)

func TestTenantsAndKeys(t *testing.T) {
	t.Parallel()
	f := serve(t, twoTenants)
	b := f.open()
	b.visit("Tenants")
	b.see("tr | acme", "[data-tenant=small] | mock/echo")
	b.click("button | New key")
	b.see("dialog")
	b.until(`one("dialog [aria-label=Tenant]").value = "small"`)
	b.shoot("new-key")
	b.choose("Expires", "30d")
	b.fill("[name=user]", "someone")
	b.fill("[name=label]", "<b>ci</b>\r")
	key := b.text("dialog .url")
	expect.Contains(t, f.agent(key).Execute(t, "return mock.echo({n: 7})").Text(), "7")
	b.click("dialog button | Done")
	id := idOf(key)
	line := fmt.Sprintf("[data-key=%q]", id)
	b.see(line+" | <b>ci</b>", line+" | until", line+" | someone")
	b.miss("body | " + key)

	b.click(line + " button | Revoke")
	b.click("dialog button | Revoke")
	b.see(line+" | Revoked", line+":focus-within")
	if reply := f.agent(key).Execute(t, "return 1"); reply.Status != http.StatusUnauthorized {
		t.Errorf("the revoked key: %d", reply.Status)
	}
	expect.Contains(t, f.audited(), "key.create "+id, "key.revoke "+id, "console:")
}

func keyRow(key string) string { return fmt.Sprintf("[data-key=%q]", idOf(key)) }

func TestTenantsAndKeysStayCurrent(t *testing.T) {
	t.Parallel()
	f := serve(t, twoTenants)
	revoked, orphan, kept := f.agentKey("acme"), f.agentKey("small"), f.agentKey("acme")
	b := f.open()
	b.visit("Tenants")
	b.until("one(%s).focus() ?? true", keyRow(kept)+" button")
	brief := f.key(auth.NewKey{Tenant: "acme", Role: store.RoleAgent, Lifetime: time.Second})
	f.agent(kept).Execute(t, "return 1")
	f.revoke(revoked)
	f.reload(oneServer + "tenants: {acme: {tools: ['*']}, fresh: {tools: []}}")
	b.see(keyRow(revoked)+" | Revoked", keyRow(orphan)+" | No tenant", keyRow(brief)+" | Expired", "[data-tenant=fresh]", keyRow(kept)+" button:focus")
	b.until(`one("[data-tenant=acme] .figure").textContent === "1"`)
	b.shoot("tenants-all")
	b.fill("[aria-label='Find a key']", "small")
	b.miss(keyRow(kept))
}

func TestCancelDuringCreateLeavesNoKey(t *testing.T) {
	t.Parallel()
	f := serve(t, twoTenants)
	b := f.open()
	b.visit("Tenants")
	b.until(`((send) => window.fetch = async (url, options) => {
	  const response = await send(url, options);
	  if (url.startsWith("api/keys?")) await new Promise((release) => (window.release = release));
	  return response;
	})(fetch)`)
	b.click("button | New key")
	b.fill("[name=label]", "unseen\r")
	b.until("window.release")
	b.click("dialog button | Cancel")
	b.until("release() ?? true")
	b.see("#status | Nobody has seen it", "button:focus | New key")
	b.until(`one("[data-key] | unseen")?.textContent.includes("Revoked")`)
}

func TestUsersAndTheirSignIns(t *testing.T) {
	t.Parallel()
	f := serve(t, script("mcpServers: {guarded: {url: %s}}\ntenants: {acme: {tools: ['*']}, other: {tools: ['*']}}", testkit.NewOAuthMock(t).URL))
	agent := f.agent(f.key(auth.NewKey{Tenant: "acme", User: "first/user", Role: store.RoleAgent}))
	f.key(auth.NewKey{Tenant: "other", User: "second", Role: store.RoleAgent})
	b := f.open()
	b.visit("Tenants")
	const first, second = "[data-user='acme/first/user']", "[data-user='other/second']"
	b.see(first+" | 1 key", first+" | none", second)

	owner := proxy.Owner{Tenant: "acme", User: "first/user"}
	callback := testkit.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if err := f.app.Hub.FinishUserLogin(r.Context(), owner, "guarded", r.URL.Query()); err != nil {
			t.Error(err)
		}
	}))
	address, err := f.app.Hub.StartUserLogin(t.Context(), owner, "guarded", callback, "test")
	expect.NoError(t, err)
	testkit.Visit(t, address)
	expect.Equal(t, agent.Execute(t, "return guarded.echo({})").Run("status"), "done")
	b.see(first+" .sign-in | guarded", first+" | last run")
	b.shoot("users")

	b.choose("Tenant", "acme")
	b.miss(second)
	b.click(first + " button | Revoke")
	b.click("dialog button | Revoke")
	b.see(first+" | none", first+":focus-within")
	expect.Equal(t, agent.Execute(t, "return guarded.echo({})").Run("status"), "failed")
	expect.Contains(t, f.audited(), "server.logout guarded")
	b.click(first + " a")
	b.until(`all(".run-name").length === 2`)
}
