package testkit

import (
	"net/http"
	"testing"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"codemode/internal/testkit/expect"
)

func TestTheProvidersTokensHaveTheChosenClaims(t *testing.T) {
	const audience = "https://gateway.example/mcp"
	redirect := Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write([]byte(r.FormValue("code"))) }))
	provider := NewProvider(t, ProviderOptions{
		Accounts: map[string]Claims{"first user": {"tenant": "acme"}},
		Clients:  []map[string]any{{"client_id": "app", "client_secret": "hush", "redirect_uris": []string{redirect}}},
	})
	discovered, err := oidc.NewProvider(t.Context(), provider.Issuer)
	expect.NoError(t, err)
	describe := func(token string) string {
		verified, err := discovered.Verifier(&oidc.Config{ClientID: audience}).Verify(t.Context(), token)
		expect.NoError(t, err)
		var claims struct{ Tenant string }
		expect.NoError(t, verified.Claims(&claims))
		return verified.Subject + " of " + claims.Tenant
	}
	expect.Equal(t, describe(provider.Token(t, "first user", audience, nil)), "first user of acme")
	expect.Equal(t, describe(provider.Token(t, "other", audience, Claims{"tenant": "beta"})), "other of beta")

	flow := oauth2.Config{ClientID: "app", ClientSecret: "hush", Endpoint: discovered.Endpoint(), RedirectURL: redirect, Scopes: []string{"tools"}}
	resource := oauth2.SetAuthURLParam("resource", audience)
	token, err := flow.Exchange(t.Context(), provider.SignIn(t, flow.AuthCodeURL("state", resource), "first user"), resource)
	expect.NoError(t, err)
	expect.Equal(t, describe(token.AccessToken), "first user of acme")
}
