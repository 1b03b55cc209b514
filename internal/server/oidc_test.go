package server_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestOIDCTokens(t *testing.T) {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	stranger, _ := rsa.GenerateKey(rand.Reader, 2048)
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}}}
	issuer := httptest.NewServer(provider)
	defer issuer.Close()
	provider.SetIssuer(issuer.URL)
	f := serve(t, twoTenants+fmt.Sprintf("oidc: {issuer: %q, audience: codemode, tenantClaim: org}", issuer.URL), nil)

	holder := func(signer crypto.PrivateKey, changes object) testkit.Agent {
		claims := object{"iss": issuer.URL, "aud": "codemode", "sub": "first", "org": "acme", "exp": time.Now().Add(time.Hour).Unix()}
		maps.Copy(claims, changes)
		encoded, _ := json.Marshal(claims)
		return testkit.Agent{URL: f.local.URL, Key: oidctest.SignIDToken(signer, "k", oidc.RS256, string(encoded))}
	}
	for name, c := range map[string]struct {
		agent  testkit.Agent
		status int
	}{
		"good":           {holder(key, nil), 200},
		"api key":        {f.agent(acme), 200},
		"other signer":   {holder(stranger, nil), 401},
		"other audience": {holder(key, object{"aud": "other"}), 401},
		"other issuer":   {holder(key, object{"iss": "https://other.example"}), 401},
		"expired":        {holder(key, object{"exp": 1}), 401},
		"no subject":     {holder(key, object{"sub": ""}), 401},
		"no tenant":      {holder(key, object{"org": nil}), 403},
		"unknown tenant": {holder(key, object{"org": "default"}), 403},
	} {
		if reply := c.agent.Execute(t, "return 1"); reply.Status != c.status {
			t.Errorf("%s: %d %s", name, reply.Status, reply.Body)
		}
	}

	fetch := fmt.Sprintf("return (await codemode.result(%q)).length", holder(key, nil).Execute(t, "return mock.rows({n: 2000})").Run("id"))
	if got := holder(key, nil).Execute(t, fetch).Text(); got != "2000" {
		t.Errorf("its owner got %s", got)
	}
	if reply := holder(key, object{"sub": "second"}).Execute(t, fetch); reply.Run("status") != "failed" {
		t.Errorf("another subject got %s", reply.Text())
	}

	const path = "/.well-known/oauth-protected-resource/mcp"
	expect.Contains(t, f.local.Execute(t, "return 1").Header.Get("WWW-Authenticate"), `resource_metadata="`+f.local.URL+path+`"`)
	metadata := f.http(f.local, http.MethodGet, path, nil, nil)
	if metadata.Get("resource").Str != f.local.URL+"/mcp" || metadata.Get("authorization_servers.0").Str != issuer.URL {
		t.Errorf("got %s", metadata.Body)
	}

	issuer.Close()
	if known, unknown := holder(key, nil).Execute(t, "1").Status, holder(stranger, nil).Execute(t, "1").Status; known != 200 || unknown != 503 {
		t.Errorf("with the issuer away, a known signer got %d and another %d", known, unknown)
	}
}
