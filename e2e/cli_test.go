package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func mockHome(t *testing.T, more string) *testkit.Home {
	return testkit.NewHome(t, fmt.Sprintf("mcpServers: {mock: {url: %q}}\n%s", testkit.NewMock(t).URL, more))
}

// failure runs a command that must fail, and returns all that it printed.
func failure(t *testing.T, home *testkit.Home, words ...string) string {
	t.Helper()
	output, err := home.Command(words...).CombinedOutput()
	if err == nil {
		t.Errorf("%v succeeded: %s", words, output)
	}
	return string(output)
}

func TestExecAndSearchFromAShell(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	home := mockHome(t, "limits: {reply: 10ms}")
	testkit.WriteFiles(t, home.Dir, map[string]string{"utf16.js": "\xff\xfe4\x002\x00\r\x00\n\x00"})
	expect.Contains(t, home.Output("exec", filepath.Join(home.Dir, "utf16.js")), "42")
	expect.Contains(t, home.Output("exec", "-e", "return mock.sleep({ms: 200})"), `{"slept":200}`)
	expect.Contains(t, home.Output("exec", "--json", "-e", "return 1"), `"status":"done"`)
	expect.Contains(t, failure(t, home, "exec", "-e", "throw new Error('on purpose')"), "on purpose")
	expect.Contains(t, home.Output("search", "take", "a", "screenshot"), "fullPage?: boolean")

	saved := regexp.MustCompile(`saved as (.*\.png)]`).FindStringSubmatch(home.Output("exec", "-e", "return mock.take_screenshot()"))
	if image, err := os.ReadFile(saved[1]); err != nil || string(image[1:4]) != "PNG" {
		t.Errorf("got %q, %v", image, err)
	}
}

func TestCheckNamesWhatIsWrong(t *testing.T) {
	expect.Contains(t, mockHome(t, "").Output("check"), "ok    mock: 28 tools")
	broken := testkit.NewHome(t, `mcpServers: {absent: {command: no-such-program}, loud: {command: sh, args: [-c, "echo no licence\e[2J >&2; exit 3"]}}`)
	expect.Contains(t, failure(t, broken, "check"), "no-such-program", `no licence\x1b[2J`, "2 problems")
}

func TestKeysFromAShell(t *testing.T) {
	home := mockHome(t, "tenants: {acme: {tools: [mock/echo]}}")
	key := home.Output("keys", "create", "--tenant", "acme", "--expires", "90d", "--label", "ci")
	id := strings.Split(key, "_")[1]
	if listed := home.Output("keys", "list"); strings.Contains(listed, key) || !strings.Contains(listed, "active until") {
		t.Errorf("got %s", listed)
	}
	home.Output("keys", "revoke", id)
	expect.Contains(t, home.Output("keys", "list"), id, "revoked")
	expect.Contains(t, failure(t, home, "keys", "create", "--tenant", "acne"), "it has acme")
	expect.Contains(t, failure(t, home, "keys", "remove"), "unknown command")
	expect.Contains(t, home.Output("search", "--tenant", "acme", "--code", "return tools.map(t => t.name)"), `["echo"]`)
}

func TestConfigurationThatListsItselfDoesNotRecurse(t *testing.T) {
	for name, prefix := range map[string]string{"wrapper": "", "wrapper that clears the environment": "env -i"} {
		t.Run(name, func(t *testing.T) {
			home := testkit.NewHome(t, "")
			starts := filepath.Join(home.Dir, "starts")
			// A second parent means recursion, which must not fill the machine with processes.
			testkit.WriteFiles(t, home.Dir, map[string]string{"wrapper": fmt.Sprintf("echo $PPID >>%s\n[ $(sort -u %[1]s | wc -l) = 1 ] && exec %s %s\n",
				starts, prefix, strings.Join(home.Command("serve").Args, " "))})
			home.Configure(fmt.Sprintf("mcpServers: {self: {command: sh, args: [%q]}}", filepath.Join(home.Dir, "wrapper")))
			expect.Contains(t, failure(t, home, "check"), "leads back to codemode")
			if parents := slices.Compact(strings.Fields(testkit.ReadFile(t, starts))); len(parents) != 1 {
				t.Errorf("started by %v", parents)
			}
		})
	}
}

func TestAClientThatDiesDoesNotKillTheServerBySIGPIPE(t *testing.T) {
	command := testkit.NewHome(t, "{}").Command("serve")
	in, err := command.StdinPipe()
	expect.NoError(t, err)
	out, err := command.StdoutPipe()
	expect.NoError(t, err)
	expect.NoError(t, command.Start())
	expect.NoError(t, out.Close())
	_, err = fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	expect.NoError(t, err)
	expect.NoError(t, command.Wait())
}

func TestAnEditThatListsCodemodeItselfDoesNotRecurse(t *testing.T) {
	home := testkit.NewHome(t, "{}")
	agent := testkit.Agent{URL: home.Listen().URL}
	testkit.WriteFiles(t, home.Dir, map[string]string{"wrapper": "exec env -i " + strings.Join(home.Command("serve").Args, " ")})
	home.Configure(fmt.Sprintf("mcpServers: {self: {command: sh, args: [%q]}}", filepath.Join(home.Dir, "wrapper")))
	testkit.Eventually(t, "the entry is refused", func() bool {
		return strings.Contains(agent.Execute(t, "return self.search({})").Text(), "leads back to codemode")
	})
}

func TestCheckIsNeverContentWithNothing(t *testing.T) {
	empty := testkit.NewHome(t, "mcpServers: {api: {openapi: api.json, baseUrl: 'http://127.0.0.1:1'}}")
	testkit.WriteFiles(t, empty.Dir, map[string]string{"api.json": `{"openapi": "3.0.3", "info": {}, "paths": {}}`})
	expect.Contains(t, failure(t, empty, "check"), "FAIL  api")
	const elsewhere = "context_servers: {git: {command: git-mcp}}"
	expect.Contains(t, failure(t, testkit.NewHome(t, elsewhere), "check"), "context_servers (line 1)")
	expect.Contains(t, mockHome(t, elsewhere).Output("check"), "context_servers (line 2)", "No errors, but 1 warning")
	expect.Lacks(t, testkit.NewHome(t, "{}").Output("check"), "All is well")
}

func TestCheckOfflineNeedsNoSecrets(t *testing.T) {
	const file = `store: "${DATABASE}"
http: {publicUrl: "${PUBLIC}"}
oidc: {issuer: "https://login.test"}
tenants: {acme: {tools: ["*"]}}
mcpServers:
  web: {url: "${WEB}", headers: {Authorization: "${TOKEN_${TENANT}}"}}
  child: {command: no-such-program, envFile: absent.env}
`
	expect.Contains(t, testkit.NewHome(t, file).Output("check", "--offline"), "no mistakes")
	for more, want := range map[string]string{
		"gates: [{tools: [wbe/push]}]":                           "did you mean web",
		"gates: [{tools: [web/push], when: 'args.(('}]":          "not valid CEL",
		"  odd: {url: 'https://a.test', type: grpc}":             "grpc",
		"  odd: {url: 'htp://a.test', headers: {Key: '${KEY}'}}": "mcpServers.odd: url",
		"  api: {openapi: absent.yaml}":                          "absent.yaml",
	} {
		expect.Contains(t, failure(t, testkit.NewHome(t, file+more), "check", "--offline"), want)
	}
}

func TestCheckOfflineReadsTheFilesThatAreThere(t *testing.T) {
	const file = `store: postgres://nobody@127.0.0.1:1/none
skills: [/srv/absent/skills]
mcpServers:
  web: {url: "${WEB}"}
  far: {openapi: /srv/absent/api.yaml}
  api: {openapi: api.yaml, baseUrl: "${API}", tlsCa: /srv/absent/ca.pem}
  team: {scripts: scripts}
`
	check := func(settings, script string) (string, error) {
		home := testkit.NewHome(t, file+settings)
		testkit.WriteFiles(t, home.Dir, map[string]string{
			"api.yaml":       "{openapi: 3.0.0, info: {title: A, version: '1'}, paths: {/a: {get: {operationId: list}}}}",
			"scripts/one.js": "/** Does one thing. */\nexport default async function () { " + script + " }",
		})
		command := home.Command("check", "--offline")
		command.Env = []string{}
		output, err := command.CombinedOutput()
		if _, err := os.Stat(filepath.Join(home.Dir, "data")); err == nil {
			t.Error("the data folder was created")
		}
		return string(output), err
	}
	output, err := check("gates: [{tools: [api/list, web/any]}]", "return web.any(await api.list())")
	expect.Contains(t, output, "no mistakes", "skip  web", "ok    api: 1 tool", "/srv/absent/skills is not on this machine")
	expect.NoError(t, err)
	for _, slip := range [][3]string{
		{"", "return (((", "team/one"},
		{"gates: [{tools: [api/lsit]}]", "return 1", "did you mean api/list"},
		{"http: {tlsCert: '${CERT}'}", "return 1", "http.tlsCert and http.tlsKey go together"},
	} {
		if output, err := check(slip[0], slip[1]); err == nil || !strings.Contains(output, slip[2]) {
			t.Errorf("no failure with %q in:\n%s", slip[2], output)
		}
	}
}
