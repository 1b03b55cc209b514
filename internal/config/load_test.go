package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"

	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

var testOptions = Options{Path: "/project/codemode.yaml", DataDir: "/data"}

func parse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse([]byte(text), testOptions)
	expect.NoError(t, err)
	return c
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	expect.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	expect.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestWholeFile(t *testing.T) {
	t.Setenv("FILES_TOKEN", "t0ken-of-files")
	c := parse(t, `
x-common: &common {disabledTools: [rm], command: other}
mcpServers:
  My.Files:
    <<: *common
    command: npx
    args: [-y, 007, 1.10, "${TENANT}"]
    env: {Api.Token: "${FILES_TOKEN}", PORT: 80, UNSET: null}
    cwd: work
    budgets: {get_log: 10_000.0, fetch: none}
  billing: {openapi: billing.yaml, baseUrl: "https://billing.example", shared: yes, idle: 2m}
skills: [./skills]
pinned: billing/getInvoice
limits: {cpu: 2s, memory: 64MiB}
retention: {history: 7d}
defaultBudgets: {"z*": 5, "a*": none}
gates:
  - {tools: ["billing/*"], when: args.n > 1, after: [billing/get], within: 5m, action: approve, approver: caller, code: big}
tenants:
  acme: {tools: ["billing/*"], limits: {output: 100}}
  idle:
`)
	equal(t, c.Proxy.Servers, []proxy.Server{{
		Spec: downstream.Spec{
			Name: "My.Files", Command: "npx", Args: []string{"-y", "007", "1.10", "${TENANT}"},
			Env: map[string]string{"Api.Token": "t0ken-of-files", "PORT": "80"}, Dir: "/project/work",
		},
		Secrets: []string{"t0ken-of-files"}, DisabledTools: []string{"rm"}, Budgets: map[string]proxy.Budget{"get_log": 10000, "fetch": proxy.NoBudget},
	}, {
		Spec:   downstream.Spec{Name: "billing", OpenAPI: "/project/billing.yaml", BaseURL: "https://billing.example"},
		Shared: true, Idle: 2 * time.Minute,
	}})
	equal(t, c.Proxy.Gates, []proxy.Gate{{
		Tools: []string{"billing/*"}, When: "args.n > 1", After: []string{"billing/get"}, Within: 5 * time.Minute,
		Action: proxy.Approve, CallerMayApprove: true, Code: "big",
	}})
	equal(t, c.Proxy.DefaultBudgets, []proxy.BudgetPattern{{Glob: "z*", Budget: 5}, {Glob: "a*", Budget: proxy.NoBudget}})
	equal(t, c.SkillDirs, []string{"/project/skills"})
	equal(t, c.Retention.History, 7*24*time.Hour)
	equal(t, c.Notes, nil)
	want := c.Limits
	equal(t, []int64{int64(want.CPU), want.Memory, int64(want.Runs)}, []int64{2e9, 64 << 20, 0})
	want.Runs = defaultTenantRuns
	equal(t, c.TenantLimits["idle"], want)
	want.Output, want.OutputCeiling = 100, 100
	equal(t, c.TenantLimits["acme"], want)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := `{"mcpServers": {"a": {"url": "https://a.example/mcp", "disabledTools": ["x"]}}}`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"BOM and CRLF": "\ufeffmcpServers:\r\n  a:\r\n    url: https://a.example/mcp\r\n    disabledTools: [x]\r\n",
		"UTF-16":       wide,
		"VS Code":      "// mine\n{\n\t\"servers\": {\"a\": {\"type\": \"http\", \"url\": \"https:\\/\\/a.example/mcp\", /* no */ \"disabledTools\": [\"x\",],},},\n\t\"inputs\": []\n} // end",
		"other case":   "MCP_SERVERS: {a: {URL: 'https://a.example/mcp', disabled-tools: x}}",
		"other words":  `{"theme": "dark", "mcpServers": {"a": {"serverUrl": "https://a.example/mcp", "excludeTools": ["x"], "autoApprove": []}}}`,
		"flow YAML":    "{mcpServers: {a: {url: 'https://a.example/mcp', disabledTools: [x]}}}",
		"markers":      "---\n" + clean + "\n---\n",
	} {
		t.Run(name, func(t *testing.T) { equal(t, parse(t, text), parse(t, clean)) })
	}
}

func TestMistakesAreNamed(t *testing.T) {
	const server = "mcpServers:\n  a:\n    command: x\n"
	for text, want := range map[string]string{
		server + "    disabledTool: [x]":                       `line 4: mcpServers.a.disabledTool: unknown key; did you mean "disabledTools"?`,
		server + "    blockedTools: [x]":                       `"disabledTools"`,
		server + "    disable: true":                           `"disabled"`,
		server + "    gates: []":                               "does not belong",
		server + "    Command: y":                              "already set on line 3",
		server + "    url: https://a.example":                  "exactly one of",
		server + "    budgets: {rows: 0}":                      "budgets.rows",
		server + "    budgets: {rows: }":                       "budgets.rows",
		server + "    disabledTools: a, b":                     "write [a, b]",
		server + "    args: -y z":                              "must be a list",
		server + "    disabled: maybe":                         "neither true nor false",
		server + "disabledTools: [x]":                          "does not belong",
		server + "servers: {a: {command: y}}":                  "same name",
		server + "gate: []":                                    `"gates"`,
		server + "gates: [{tools: [b/x]}]":                     `"b"`,
		server + "gates: [{when: 'true'}]":                     "needs tools",
		server + "gates: [{tools: [a/x], whenn: x}]":           `"when"`,
		server + "gates:\n- tools: [a/x]\n  when: !args.ok x":  "in quotes",
		server + "gates: [{tools: [a/x], approver: caller}]":   "action: approve",
		"{\n\"mcpServers\": {},\n\"tenatns\": {}}":             `line 3: tenatns: unknown key; did you mean "tenants"?`,
		"{\n\"a\": 1\n\"b\": 2}":                               "line 3",
		"mcpServers: {a: {url: a.example}}":                    "http://",
		"limits: {cpu: soon}":                                  "limits.cpu",
		"limits: {cpu: 5}":                                     "with its unit",
		"limits: {calls: -1}":                                  "limits.calls",
		"limits: {memory: 128}":                                "128MiB",
		"limits: {colour: 1}":                                  "the keys here are calls, cpu",
		"tenants: {../x: {}}":                                  "tenant's name",
		"tenants: {a: {}, A: {}}":                              "letter case",
		"tenants: {a: {limits: {output: 0}}}":                  "tenants.a.limits.output",
		"tenants: [a]":                                         "not a list",
		"store: mysql://db":                                    "postgres://",
		"store: ${NOT_SET_ANYWHERE}":                           "NOT_SET_ANYWHERE",
		"http: {tlsCert: a.pem}":                               "go together",
		"oidc: {issuer: 'https://id.example', audience: mine}": "tenants",
		"limits:\n\tcpu: 1s":                                   "not tabs",
		"a: 1\n---\nb: 2":                                      "second YAML document",
		"```yaml\nlimits:\n```":                                "remove the ```",
		"limits:\u00a0\n  cpu: 1s":                             "no-break",
		"[1]":                                                  "must hold keys",
	} {
		if _, err := Parse([]byte(text), testOptions); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestEmptyListsAllowNothing(t *testing.T) {
	for _, text := range []string{"tenants:", "tenants: {}", `{"tenants": null}`} {
		equal(t, parse(t, text).Proxy.Tenants, map[string]proxy.Tenant{})
	}
	equal(t, parse(t, "").Proxy.Tenants, nil)
	for text, want := range map[string][]string{"": {}, "[]": {}, "null": nil} {
		equal(t, parse(t, "mcpServers:\n  a:\n    command: x\n    enabledTools: "+text).Proxy.Servers[0].EnabledTools, want)
	}
}

func TestVariables(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", "/home/me")
	t.Setenv("SET", "a: ${b}")
	t.Setenv("INPUT_API_KEY", "asked")
	write(t, filepath.Join(dir, ".env"), "# note\r\nexport A=1 # one\r\nB='p$ss # w'\nC=\"x\ny\\\"\"\nOWN=lost\n")
	c, err := Load(Options{Path: write(t, filepath.Join(dir, ".vscode", "mcp.json"), `{
		"inputs": [{"id": "region", "default": "eu"}],
		"servers": {
			"org/a": {"command": "~/bin/a", "envFile": "${workspaceFolder}/.env", "env": {"OWN": "kept"}, "args": [
				"${SET}", "${env:SET}", "${UNSET:-else}", "$${SET}", "${1}", "${OWN}", "${input:api-key}", "${input:region}", "${userHome}"]},
			"unset": {"url": "${NOT_SET_ANYWHERE}"},
			"socket": {"url": "unix:///run/a.sock"}}}`)})
	expect.NoError(t, err)
	equal(t, c.Proxy.Servers[0], proxy.Server{Spec: downstream.Spec{
		Name: "org_a", Command: "/home/me/bin/a",
		Args: []string{"a: ${b}", "a: ${b}", "else", "${SET}", "${1}", "${OWN}", "asked", "eu", "/home/me"},
		Env:  map[string]string{"A": "1", "B": "p$ss # w", "C": "x\ny\"", "OWN": "kept"},
	}})
	for i, want := range []string{"NOT_SET_ANYWHERE", "unix://"} {
		if problem := c.Proxy.Servers[i+1].Problem; !strings.Contains(problem, want) {
			t.Errorf("problem %q lacks %s", problem, want)
		}
	}
}

func TestEnvironmentWinsOverTheFile(t *testing.T) {
	t.Setenv("CODEMODE_LIMITS_CPU", "9s")
	t.Setenv("CODEMODE_LOG_LEVEL", "DEBUG")
	t.Setenv("CODEMODE_HTTP_PUBLIC_URL", "https://mcp.example/")
	c := parse(t, "limits: {cpu: 1s}\ntenants: {a: }\noidc: {issuer: 'https://id.example'}")
	equal(t, c.TenantLimits["a"].CPU, 9*time.Second)
	equal(t, c.LogLevel, slog.LevelDebug)
	equal(t, *c.OIDC, OIDC{Issuer: "https://id.example", Audience: "https://mcp.example/mcp", TenantClaim: "tenant", UserClaim: "sub", GroupsClaim: "groups"})
	t.Setenv("CODEMODE_LIMITS_CALLS", "many")
	if _, err := Parse(nil, testOptions); err == nil || !strings.Contains(err.Error(), "CODEMODE_LIMITS_CALLS") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyANamedFileMustExist(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	c, err := Load(Options{})
	if err != nil || len(c.Proxy.Servers) != 0 {
		t.Fatal(c, err)
	}
	if _, err := Load(Options{Path: c.Path}); err == nil || !strings.Contains(err.Error(), c.Path) {
		t.Errorf("got %v", err)
	}
}

func TestSkipsItself(t *testing.T) {
	c := parse(t, `mcpServers:
  direct: {command: /usr/bin/codemode, args: [serve, --config, /project/codemode.yaml]}
  wrapped: {command: env, args: [codemode, serve, --config=codemode.yaml], cwd: .}
  other: {command: codemode, args: [serve, --config, /elsewhere.yaml]}
  demo: {command: codemode, args: [demo, --config, /project/codemode.yaml]}`)
	equal(t, []string{c.Proxy.Servers[0].Name, c.Proxy.Servers[1].Name}, []string{"other", "demo"})
	equal(t, len(c.Notes), 2)
}

func TestSecrets(t *testing.T) {
	t.Setenv("DB_PASSWORD", "from-the-env")
	t.Setenv("PROJECT", "website-2")
	t.Setenv("ACME", "any-name-1")
	secrets := parse(t, `
store: postgres://app:p%40ss-word@db/codemode
mcpServers:
  a:
    command: npx
    args: [-y, "@scope/server-filesystem", --api-key, flag-value, --token=joined-value, "--dsn-for=x${DB_PASSWORD}", "${PROJECT}",
      --header, "Authorization: Bearer in-argument", "mysql://me:in-the-url@db/x", /srv/documents]
    env: {X: "${ACME}", GITHUB_TOKEN: named-value, OPAQUE: a1b2c3d4e5f6a7b8c9d0, LOG_LEVEL: verbose, KEY_FILE: /etc/key.pem, AUTH_MODE: password, MAX_TOKENS: 100000}
  b:
    url: https://b.example/mcp?api_key=in-query&region=europe-west
    headers: {Authorization: Bearer in-header, X-Custom: custom-value, Accept: application/json}`).Proxy.Secrets
	for _, want := range []string{
		"p@ss-word", "p%40ss-word", "flag-value", "joined-value", "from-the-env", "in-argument", "in-the-url",
		"named-value", "a1b2c3d4e5f6a7b8c9d0", "in-query", "in-header", "custom-value", "any-name-1", "bWU6aW4tdGhlLXVybA==",
	} {
		if !slices.Contains(secrets, want) {
			t.Errorf("%q is not among %q", want, secrets)
		}
	}
	const prose = "npx @scope/server-filesystem website-2 /srv/documents verbose /etc/key.pem password 100000 europe-west application/json b.example"
	for _, secret := range secrets {
		if strings.Contains(prose, secret) {
			t.Errorf("%q is no secret", secret)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("mcpServers:\n  a: &a {command: x, args: ['${A:-b}', 'u://a:b@c?k=1'], env: {A: b}}\n  b: {<<: *a}\ntenants: {t: {limits: {cpu: 1d}}}")
	f.Add(`{"servers": {"a": {"url": "https://u:p@h/x?key=1", "headers": {"A": "${input:a}"}, "oauth": {}}}, "inputs": [{"id": "a"}], /* c */}`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "file") {
			t.Skip("envFile would read this machine's files")
		}
		parseEnvFile(text)
		c, err := Parse([]byte(text), testOptions)
		if err == nil && (c.Limits.CPU <= 0 || c.Limits.Output <= 0 || slices.Contains(c.Proxy.Secrets, "")) {
			t.Errorf("accepted %+v", c)
		}
	})
}

func TestSettingsOfVSCode(t *testing.T) {
	c := parse(t, `{"editor.fontSize": 14, "mcp": {"inputs": [{"id": "dir", "default": "docs"}],
		"servers": {"files": {"command": "files", "args": ["${input:dir}"]}}}}`)
	equal(t, c.Proxy.Servers[0].Args, []string{"docs"})
}

func TestAFlagComesBeforeItsVariable(t *testing.T) {
	t.Setenv("CODEMODE_CONFIG", "from-variable.yaml")
	t.Setenv("CODEMODE_DATA_DIR", "from-variable")
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.String("config", "", "")
	flags.String("data-dir", "", "")
	expect.NoError(t, flags.Parse([]string{"--config", "from-flag.yaml"}))
	expect.Equal(t, OptionsFrom(flags), Options{Path: "from-flag.yaml", DataDir: "from-variable"})
}
