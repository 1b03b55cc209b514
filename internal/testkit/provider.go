package testkit

import (
	"bufio"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"codemode/internal/testkit/expect"
)

// The confidential client that every Provider knows. It may use client credentials.
const (
	ProviderClientID     = "service"
	ProviderClientSecret = "secret-of-the-service"
)

// Claims are those of a token, beside the ones that the provider sets.
type Claims = map[string]any

// ProviderOptions set up a Provider.
type ProviderOptions struct {
	// Accounts holds, by name, the claims that an account's tokens get. The name is their sub.
	// Any other name can sign in too.
	Accounts map[string]Claims `json:"accounts,omitempty"`
	// Clients are registered beforehand, in the words of RFC 7591. Others may register themselves.
	Clients []map[string]any `json:"clients,omitempty"`
}

// Provider is oidc-provider, a real authorisation server. Its access tokens are JWTs whose audience
// is the resource that was asked for, and whose scope may be "tools". It replaces a refresh token
// at each use, and ends the sign-in when one is used twice.
type Provider struct {
	Issuer string
}

// NewProvider starts a provider, which ends with the test.
func NewProvider(t testing.TB, options ProviderOptions) *Provider {
	t.Helper()
	node := Need(t, "node")
	if _, err := os.Stat(filepath.Join(Root(), "e2e", "node_modules", "oidc-provider")); err != nil {
		Missing(t, "oidc-provider, which make test installs")
	}
	options.Clients = append([]map[string]any{{
		"client_id": ProviderClientID, "client_secret": ProviderClientSecret,
		"grant_types": []string{"client_credentials"}, "response_types": []string{}, "redirect_uris": []string{},
	}}, options.Clients...)
	encoded, err := json.Marshal(options)
	expect.NoError(t, err)

	command := exec.Command(node, filepath.Join(Root(), "e2e", "provider", "provider.mjs"), string(encoded))
	var stderr strings.Builder
	command.Stderr = &stderr
	stdin, err := command.StdinPipe()
	expect.NoError(t, err)
	stdout, err := command.StdoutPipe()
	expect.NoError(t, err)
	expect.NoError(t, command.Start())
	t.Cleanup(func() {
		_ = stdin.Close() // the provider ends with its input
		_ = command.Wait()
		if t.Failed() {
			t.Logf("oidc-provider said:\n%s", &stderr)
		}
	})
	issuer, err := bufio.NewReader(stdout).ReadString('\n')
	expect.NoError(t, err)
	return &Provider{Issuer: strings.TrimSpace(issuer)}
}

// SignIn plays the browser of someone who opens a sign-in URL, signs in as account and agrees.
// It follows the redirects to their end, and returns the last page.
func (p *Provider) SignIn(t testing.TB, address, account string) string {
	t.Helper()
	jar, _ := cookiejar.New(nil)
	issuer, _ := url.Parse(p.Issuer)
	jar.SetCookies(issuer, []*http.Cookie{{Name: "account", Value: url.PathEscape(account)}})
	resp, err := (&http.Client{Jar: jar}).Get(address)
	if err != nil {
		t.Error(err)
		return ""
	}
	defer resp.Body.Close()
	page, _ := io.ReadAll(resp.Body)
	return string(page)
}

// Token returns an access token of an account for an audience, with no sign-in. It has the
// account's claims, and then the given ones.
func (p *Provider) Token(t testing.TB, account, audience string, claims Claims) string {
	t.Helper()
	all := Claims{}
	maps.Copy(all, claims)
	request, err := json.Marshal(map[string]any{"account": account, "audience": audience, "claims": all})
	expect.NoError(t, err)
	resp, err := http.Post(p.Issuer+"/test/token", "application/json", strings.NewReader(string(request)))
	expect.NoError(t, err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	expect.NoError(t, err)
	token := gjson.GetBytes(answer, "token").Str
	if token == "" {
		t.Fatalf("the provider gave no token: %s", answer)
	}
	return token
}
