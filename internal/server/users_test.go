package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

var (
	firstUser  = auth.NewKey{Tenant: "acme", User: "first@example.test"}
	secondUser = auth.NewKey{Tenant: "acme", User: "second@example.test"}
)

func (f *fixture) audited(query store.AuditQuery) (entries []store.AuditEntry) {
	f.t.Helper()
	testkit.Eventually(f.t, "the audit log has an entry", func() bool {
		var err error
		entries, err = f.app.Store.AuditLog(f.t.Context(), query)
		expect.NoError(f.t, err)
		return len(entries) > 0
	})
	return entries
}

func TestAUsersNewKeyTakesOverFromTheOldOne(t *testing.T) {
	f := serve(t, twoTenants+"gates: [{tools: [mock/push], action: approve}]", nil)
	old, replacement, colleague := f.agent(firstUser), f.agent(firstUser), f.agent(secondUser)
	run := old.Execute(t, "await mock.push({branch: 'main'}); return 'pushed'").Run("id")
	_, err := f.app.Auth.Revoke(t.Context(), old.Key, "test")
	expect.NoError(t, err)

	approval, err := f.app.Runtime.Decide(t.Context(), run, true, "operator")
	expect.NoError(t, err)
	expect.Equal(t, approval.User, firstUser.User)
	expect.Contains(t, colleague.Call(t, "execute", object{"resume": run}).Text(), "There is no run")
	expect.Contains(t, replacement.Call(t, "execute", object{"resume": run}).Text(), "pushed")

	call := f.audited(store.AuditQuery{User: firstUser.User, Tool: "mock/push", Kind: store.AuditCall})[0]
	expect.Contains(t, call.Actor, "key:")
	expect.Equal(t, f.audited(store.AuditQuery{User: firstUser.User, Tool: "mock/push", Kind: store.AuditAdmin})[0].Actor, "operator")
	others, err := f.app.Store.AuditLog(t.Context(), store.AuditQuery{User: secondUser.User, Tool: "mock/push"})
	expect.NoError(t, err)
	expect.Equal(t, len(others), 0)
}

func TestAUsersNameIsPlainText(t *testing.T) {
	f := serve(t, twoTenants, nil)
	for _, name := range []string{"a\r\nb", " a", "a\u202eb", "\xff", strings.Repeat("a", 256)} {
		if _, _, err := f.app.Auth.Create(t.Context(), auth.NewKey{Tenant: "acme", Role: store.RoleAgent, User: name}, "test"); err == nil {
			t.Errorf("%q became a user", name)
		}
	}
}

// withProvider serves two tenants to the accounts of a real provider.
func withProvider(t *testing.T, oidc, settings string) (*fixture, func(account string, claims testkit.Claims) testkit.Agent) {
	provider := testkit.NewProvider(t, testkit.ProviderOptions{})
	f := serve(t, oneUser+fmt.Sprintf("tenants: {ops: {tools: ['*']}, eng: {tools: ['*']}}\noidc: {issuer: %q, audience: 'urn:codemode', %s}\n%s",
		provider.Issuer, oidc, settings), nil)
	return f, func(account string, claims testkit.Claims) testkit.Agent {
		return testkit.Agent{URL: f.local.URL, Key: provider.Token(t, account, "urn:codemode", claims)}
	}
}

func TestAListClaimSelectsTheTenantThatIsWrittenFirst(t *testing.T) {
	f, holder := withProvider(t, "tenantClaim: realm.roles", "")
	for want, roles := range map[string]any{"ops": []any{"eng", "ops"}, "eng": []any{7, "all", "/eng"}, "": []any{"all"}} {
		caller, err := f.app.Auth.Caller(t.Context(), holder("a", testkit.Claims{"realm": object{"roles": roles}}).Key)
		if caller.Tenant != want || (err == nil) != (want != "") {
			t.Errorf("%v selected %q: %v", roles, caller.Tenant, err)
		}
	}
}

func TestTheUserIsTheSubjectWhateverNameItShows(t *testing.T) {
	f, holder := withProvider(t, "scope: tools offline_access", `gates: [{tools: [mock/push], when: "user != 'boss'", code: not_yours}]`)
	const push = "return mock.push({branch: 'main'})"
	refusal := holder("intern", testkit.Claims{"tenant": "eng", "name": "boss"}).Execute(t, push).Text()
	expect.Contains(t, refusal, "not_yours")
	expect.Lacks(t, refusal, "boss")
	expect.Equal(t, holder("boss", testkit.Claims{"tenant": "eng", "email": "boss@example.test"}).Execute(t, push).Run("status"), "done")
	expect.Equal(t, f.audited(store.AuditQuery{User: "boss@example.test", Kind: store.AuditRun})[0].User, "boss")

	expect.Contains(t, f.local.Execute(t, "1").Header.Get("WWW-Authenticate"), `scope="tools offline_access"`)
	metadata := f.http(f.local, http.MethodGet, "/.well-known/oauth-protected-resource/mcp", nil, nil)
	expect.Equal(t, metadata.Get("scopes_supported").Raw, `["tools","offline_access"]`)
}

func TestAnEmailIsNoUserUntilItIsVerified(t *testing.T) {
	_, holder := withProvider(t, "userClaim: email", "")
	for verified, status := range map[any]int{true: 200, false: 403, "false": 403} {
		expect.Equal(t, holder("a", testkit.Claims{"tenant": "eng", "email": "a@example.test", "email_verified": verified}).Execute(t, "1").Status, status)
	}
	expect.Equal(t, holder("a", testkit.Claims{"tenant": "eng"}).Execute(t, "1").Status, 403)
}

func TestGatesSeeTheGroupsOfTheLatestToken(t *testing.T) {
	f, holder := withProvider(t, "", `gates: [{tools: [mock/push], when: "'leavers' in groups", code: left}, {tools: [mock/push], action: approve}]`)
	const push = "return mock.push({branch: 'main'})"
	parked := holder("a", testkit.Claims{"tenant": "eng", "groups": []string{"staff"}}).Execute(t, push)
	expect.Equal(t, parked.Run("status"), "awaiting_approval")
	_, err := f.app.Runtime.Decide(t.Context(), parked.Run("id"), true, "operator")
	expect.NoError(t, err)
	leaver := holder("a", testkit.Claims{"tenant": "eng", "groups": []string{"staff", "leavers"}})
	expect.Contains(t, leaver.Call(t, "execute", object{"resume": parked.Run("id")}).Text(), "left")

	overflowing := holder("b", testkit.Claims{
		"tenant": "eng", "_claim_names": object{"groups": "src1"}, "_claim_sources": object{"src1": object{"endpoint": "https://graph.example"}},
	})
	expect.Contains(t, overflowing.Execute(t, push).Text(), "leaves out your groups")
	expect.Equal(t, len(f.mock.Called("push")), 0)
}

func TestARunUnderWayTakesTheGroupsOfItsResume(t *testing.T) {
	f, holder := withProvider(t, "", `limits: {reply: 100ms}
gates: [{tools: [mock/echo], when: "'leavers' in groups", code: left}]`)
	run := holder("a", testkit.Claims{"tenant": "eng"}).Execute(t, "for (;;) { await mock.echo({}); await new Promise((r) => setTimeout(r, 200)) }").Run("id")
	f.awaitCall("echo")
	leaver := holder("a", testkit.Claims{"tenant": "eng", "groups": "leavers"})
	testkit.Eventually(t, "the gate stops the run", func() bool { return leaver.Call(t, "execute", object{"resume": run}).Run("error") == "left" })
}
