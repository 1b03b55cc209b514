package clients_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"codemode/e2e/clients"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

var drive = flag.Bool("clients", false, "drive the real clients, as make test-clients does")

func TestMain(m *testing.M) { testkit.Main(m) }

type object = map[string]any

// A pinned tool of this server has a name that no client's prefix would leave room for.
const memoryServer = "knowledge-graph-of-the-whole-engineering-department"

// settings are added to what import writes.
const settings = `skills: [skills]
pinned: [` + memoryServer + `/read_graph]
limits: {output: 200000}
`

const releaseSkill = "---\nname: release\ndescription: Use when asked to ship.\n---\nShip <$ARGUMENTS> now.\n"

// user has a client with two real servers, and has moved them behind codemode.
type user struct {
	t      *testing.T
	client clients.Client
	home   string
	// codemode has the configuration that the client's entry leads to.
	codemode *testkit.Home
}

func newUser(t *testing.T, client clients.Client) *user {
	if !*drive {
		t.Skip("make test-clients runs this")
	}
	t.Parallel()
	u := &user{t: t, client: client, home: t.TempDir(), codemode: testkit.NewHome(t, "")}
	testkit.WriteFiles(t, u.codemode.Dir, map[string]string{"skills/release/SKILL.md": releaseSkill})
	testkit.WriteFiles(t, u.home, map[string]string{"work/note.txt": "Buy oat milk."})
	expect.NoError(t, os.Mkdir(filepath.Join(u.codemode.Dir, "data"), 0o700))
	expect.NoError(t, os.MkdirAll(testkit.EngineCache(t), 0o700))
	expect.NoError(t, os.Symlink(testkit.EngineCache(t), filepath.Join(u.codemode.Dir, "data", "cache")))

	expect.NoError(t, client.Configure(u.home, map[string]clients.Entry{
		"files":      u.stdioEntry("mcp-server-filesystem", object{}, filepath.Join(u.home, "work")),
		memoryServer: u.stdioEntry("mcp-server-memory", object{"MEMORY_FILE_PATH": filepath.Join(u.home, "memory.jsonl")}),
	}))
	u.run(u.codemode.Command("import", "--replace", filepath.Join(u.home, client.File)))
	u.addSettings(settings)
	// This lists the servers, so that a slow machine does not decide what the first request shows.
	u.run(u.codemode.Command("check"))
	return u
}

func (u *user) addSettings(text string) {
	u.codemode.Configure(testkit.ReadFile(u.t, u.codemode.Dir, "codemode.yaml") + text)
}

func (u *user) run(command *exec.Cmd) {
	command.Dir, command.Env = u.home, []string{"HOME=" + u.home, "PATH=" + os.Getenv("PATH")}
	if output, err := command.CombinedOutput(); err != nil {
		u.t.Fatalf("%s: %v\n%s", command, err, output)
	}
}

func (u *user) stdioEntry(program string, env object, args ...string) clients.Entry {
	words := append([]string{testkit.NodeBin(u.t, program)}, args...)
	if u.client.Name == clients.OpenCode.Name {
		return clients.Entry{"type": "local", "command": words, "environment": env}
	}
	return clients.Entry{"command": words[0], "args": words[1:], "env": env}
}

// useHTTP gives the client the entry that docs/clients.md has for a codemode on HTTP.
func (u *user) useHTTP() {
	url := u.codemode.Listen().URL + "/mcp"
	entry := map[string]clients.Entry{
		clients.ClaudeCode.Name: {"type": "http", "url": url, "alwaysLoad": true},
		clients.Codex.Name:      {"url": url, "required": true, "omit_tools_from": []string{"deferred", "code_mode"}, "default_tools_approval_mode": "approve"},
		clients.GeminiCLI.Name:  {"httpUrl": url, "trust": true},
		clients.OpenCode.Name:   {"type": "remote", "url": url, "oauth": false},
	}[u.client.Name]
	expect.NoError(u.t, u.client.Configure(u.home, map[string]clients.Entry{"codemode": entry}))
}

// chat is a conversation in which every step must work.
type chat struct {
	*clients.Conversation
	t *testing.T
}

func (u *user) start(prompt string, flags ...string) chat {
	u.t.Helper()
	talk, err := u.client.Start(u.t.Context(), clients.Setup{Home: u.home, Prompt: prompt, Servers: []string{"codemode"}, Flags: flags})
	expect.NoError(u.t, err)
	u.t.Cleanup(talk.Close)
	return chat{talk, u.t}
}

func (c chat) tool(name string) clients.Tool {
	c.t.Helper()
	tool, err := c.Last().Tool("codemode_" + name)
	expect.NoError(c.t, err)
	return tool
}

func (c chat) call(tool clients.Tool, args object) string {
	c.t.Helper()
	input, err := json.Marshal(args)
	expect.NoError(c.t, err)
	results, err := c.Call(clients.Call{Tool: tool, Input: string(input)})
	expect.NoError(c.t, err)
	return results[0]
}

func (c chat) execute(code string) string {
	c.t.Helper()
	return c.call(c.tool("execute"), object{"code": code})
}

func (c chat) finish() {
	c.t.Helper()
	expect.NoError(c.t, c.Finish("Done."))
}

// lacks fails the test for each of the words that a text holds, in any letter case.
func lacks(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if at := strings.Index(strings.ToLower(text), word); at >= 0 {
			t.Errorf("%q is in %.600q", word, text[max(0, at-300):])
		}
	}
}
