package config

import (
	"path/filepath"
	"strings"
	"testing"

	"codemode/internal/testkit/expect"
	"codemode/proxy/policy"
)

func TestEachTenantGetsItsOwnVariablesAndEnvFile(t *testing.T) {
	t.Setenv("TOKEN_acme_eu", "token-of-acme")
	t.Setenv("TOKEN_a_b", "token-of-whom")
	t.Setenv("URL_acme_eu", "https://acme.test/mcp")
	t.Setenv("URL_odd", "no address")
	t.Setenv("TOKEN_odd", "token-of-odd")
	dir := t.TempDir()
	write(t, filepath.Join(dir, "acme-eu.env"), "KEY=key-of-acme\n")
	c, err := Parse([]byte(`
mcpServers:
  web: {url: "${URL_${TENANT}}", headers: {Authorization: "Bearer ${TOKEN_${TENANT}}"}}
  child: {command: x, envFile: "${TENANT}.env"}
tenants:
  acme-eu: {tools: ["*"], mcpServers: {own: {command: x, args: ["${TOKEN_${TENANT}}"]}}}
  odd: {tools: ["*"]}
  bare: {tools: ["*"]}
  a-b: {tools: ["*"]}
  a.b: {tools: ["*"]}
`), Options{Path: filepath.Join(dir, "codemode.yaml"), DataDir: dir})
	expect.NoError(t, err)
	p := policy.New(c.Proxy, strings.Clone)
	web := p.Server("acme-eu", "web")
	equal(t, []string{web.URL, web.Headers["Authorization"], web.Problem}, []string{"https://acme.test/mcp", "Bearer token-of-acme", ""})
	equal(t, web.Sharing, policy.ByTenant)
	equal(t, p.Server("acme-eu", "child").Env, map[string]string{"KEY": "key-of-acme"})
	equal(t, p.Server("acme-eu", "own").Args, []string{"token-of-acme"})
	expect.Contains(t, strings.Join(c.Proxy.Secrets, " "), "token-of-acme", "key-of-acme")
	expect.Contains(t, p.Server("bare", "web").Problem, "TOKEN_bare is not set", "URL_bare is not set")
	expect.Contains(t, p.Server("bare", "child").Problem, "bare.env")
	expect.Contains(t, p.Server("odd", "web").Problem, "url")
	expect.Contains(t, p.Server("a-b", "web").Problem, "would read the same variable")
}

func TestAVariableIsNeverSentUnexpanded(t *testing.T) {
	t.Setenv("SET", "value")
	t.Setenv("OF_default", "mine")
	header := func(text string) (value, problem string) {
		server := parse(t, "mcpServers: {a: {url: 'https://a.test', headers: {H: '"+text+"'}}}").Proxy.Servers[0]
		return server.Headers["H"], server.Problem
	}
	for text, want := range map[string]string{
		"${SET:-${UNSET}}": "value", "${UNSET:-${SET}}!": "value!", `${SET:-{"a":1}}`: "value", `${UNSET:-{"a":1}}`: `{"a":1}`,
		"${OF_${TENANT}}": "mine", "$${a.b}": "${a.b}", "${UNSET:-{}": "{",
	} {
		value, problem := header(text)
		equal(t, value+problem, want)
	}
	for _, text := range []string{"${UNSET:-${GONE}}", "${{ secrets.KEY }}", "${user_config.key}", "${my-key}", "${SET:?}", "${A_${SET}}"} {
		if _, problem := header(text); problem == "" {
			t.Errorf("%s would be sent", text)
		}
	}
}

func TestEnvFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "# keys\nA=1\nexport\tB = two\t# note\nC=\"x\ny\"\n"
	for _, end := range []string{"\n", "\r\n", "\r"} {
		equal(t, parseEnvFile(strings.ReplaceAll(clean, "\n", end)), map[string]string{"A": "1", "B": "two", "C": "x\ny"})
	}
}

func TestServersUnderAnotherClientsKeyAreNoticed(t *testing.T) {
	for text, want := range map[string]int{
		`{"context_servers": {"a": {"command": "x"}}}`:                       1,
		`{"mcp": {"a": {"type": "remote", "url": "https://a.test"}}}`:        1,
		`{"projects": {"/p": {"mcpServers": {"a": {"command": "x"}}}}}`:      1,
		`{"github": {"command": "x"}}`:                                       1,
		`{"mcp": {"servers": {"a": {"command": "x"}}}, "theme": "dark"}`:     0,
		`{"x-shared": {"command": "x"}, "hooks": {"a": [{"command": "x"}]}}`: 0,
	} {
		if got := parse(t, text).Unread; len(got) != want {
			t.Errorf("%s: %q", text, got)
		}
	}
}
