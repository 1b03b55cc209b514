package clients_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codemode/e2e/clients"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/internal/toolset"
)

// One conversation takes all the checks, since starting a client is what takes the time.
func TestAgentWorksThroughCodemode(t *testing.T) {
	for _, client := range []clients.Client{clients.GeminiCLI, clients.OpenCode, clients.ClaudeCode, clients.Codex} {
		for _, transport := range []string{"stdio", "HTTP"} {
			t.Run(client.Name+" on "+transport, func(t *testing.T) {
				u := newUser(t, client)
				if transport == "HTTP" {
					u.useHTTP()
				}
				c := u.start("Go.")
				first := c.tool("execute").Description
				checkFirstRequest(c)
				checkRealWork(u, c)
				checkValues(c)
				checkLongAnswers(c)
				checkImages(c)
				checkNobodyApproves(u, c)
				if last := c.tool("execute").Description; last != first {
					t.Errorf("execute's description went from %s to %s", first, last)
				}
				c.finish()
			})
		}
	}
}

func checkFirstRequest(c chat) {
	expect.Contains(c.t, c.tool("search").Description, "files (", "knowledge_graph_of", "release: Use when asked to ship")
	expect.Contains(c.t, c.tool("execute").Description, "files.read_text_file({path")
	expect.Contains(c.t, c.Last().Content().Text, "through search and execute")
	lacks(c.t, c.tool("search").Description+c.tool("execute").Description, "truncated")
}

func checkRealWork(u *user, c chat) {
	expect.Contains(c.t, c.call(c.tool("search"), object{"query": "read a text file"}), "files.read_text_file(")
	expect.Contains(c.t, c.call(c.tool("search"), object{"skill": "release"}), "Ship <")
	c.execute(fmt.Sprintf(`const note = await files.read_text_file.text({path: %q});
		await codemode.call("%s/create_entities", {entities: [{name: "list", entityType: "note", observations: [note]}]})`,
		filepath.Join(u.home, "work", "note.txt"), memoryServer))
	expect.Contains(c.t, testkit.ReadFile(c.t, u.home, "memory.jsonl"), "Buy oat milk.")

	id := memoryServer + "/read_graph"
	pinned := c.tool(toolset.PinnedName(id, []string{id}))
	if len(pinned.Name) > 64 {
		c.t.Errorf("%s is longer than model APIs allow", pinned.Name)
	}
	expect.Contains(c.t, c.call(pinned, object{}), "Buy oat milk.")
}

func checkValues(c chat) {
	for _, value := range []string{"[42001]", "42002", "true", "null", `{"a":1}`} {
		result := c.execute("return " + value)
		expect.Contains(c.t, result, value)
		lacks(c.t, result, "error")
	}
}

// checkLongAnswers wants every cut to be ours, with the way to the rest, and never the client's.
func checkLongAnswers(c chat) {
	for _, value := range []string{
		`Array.from({length: 9000}, (_, id) => ({id, title: "The quick brown fox"}))`,
		`"查询".repeat(50000)`,
		`Array.from({length: 60000}, (_, i) => i).join("\n")`,
	} {
		result := c.execute("return " + value)
		expect.Contains(c.t, result, "codemode.result")
		lacks(c.t, result, "truncated", "saved to")
	}
}

func checkImages(c chat) {
	const dot = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
	c.execute(`return [{type: "image", mimeType: "image/png", data: "` + dot + `"}, {type: "image", mimeType: "image/svg+xml", data: btoa("<svg/>")}]`)
	if images := c.Last().Content().Images; len(images) != 1 || !strings.HasPrefix(images[0], "iVBOR") {
		c.t.Errorf("the model got the images %q", images)
	}
}

// checkNobodyApproves meets the gate that import wrote, in a client that has no person to ask.
func checkNobodyApproves(u *user, c chat) {
	path := filepath.Join(u.home, "work", "note.txt")
	result := c.execute(fmt.Sprintf(`return files.write_file({path: %q, content: "overwritten"})`, path))
	if content, _ := os.ReadFile(path); string(content) != "Buy oat milk." {
		c.t.Errorf("the gated call ran: %s", result)
	}
	expect.Contains(c.t, result, "codemode", "approve")
	lacks(c.t, result, "user declined", "user denied", "denied by")
}

func TestCodexWithFullAccessCannotApprove(t *testing.T) {
	u := newUser(t, clients.Codex)
	c := u.start("Go.", "--dangerously-bypass-approvals-and-sandbox")
	checkNobodyApproves(u, c)
	c.finish()
}

func TestCodexWithAnUnknownModelCutsNothing(t *testing.T) {
	c := newUser(t, clients.Codex).start("Go.", "--model", "scripted")
	checkLongAnswers(c)
	lacks(t, c.call(c.tool("search"), object{"code": "return [...tools, ...tools]"}), "tokens truncated")
	c.finish()
}

func TestCodexWithABareEntryLearnsTheNames(t *testing.T) {
	u := newUser(t, clients.Codex)
	command := u.codemode.Command("serve")
	// Without required, Codex waits for a server only about a second, which a busy machine may pass.
	bare := clients.Entry{"command": command.Path, "args": command.Args[1:], "required": true}
	expect.NoError(t, clients.Codex.Configure(u.home, map[string]clients.Entry{"codemode": bare}))
	c := u.start("Go.")
	expect.Contains(t, c.Last().Content().Text, "files, knowledge_graph_of_the_whole_engineering_department", "Skills: release")
	c.finish()
}

func TestUsedToolsAreReadyInTheNextConversation(t *testing.T) {
	u := newUser(t, clients.ClaudeCode)
	u.addSettings("alwaysOn: 700\n")
	const call = "files.list_allowed_directories("
	c := u.start("Go.")
	lacks(t, c.tool("execute").Description, call)
	c.execute("return " + call + ")")
	c.finish()
	c = u.start("Go.")
	expect.Contains(t, c.tool("execute").Description, call)
	c.finish()
}

func TestSlashCommandGetsAllItsWords(t *testing.T) {
	const words = "version 2.4 to all the customers"
	for _, slash := range []struct {
		client clients.Client
		prompt string
		flags  []string
	}{
		{clients.ClaudeCode, "/mcp__codemode__release " + words, nil},
		{clients.GeminiCLI, "/release " + words, nil},
		{clients.OpenCode, words, []string{"--command", "codemode:release"}},
	} {
		t.Run(slash.client.Name, func(t *testing.T) {
			c := newUser(t, slash.client).start(slash.prompt, slash.flags...)
			expect.Contains(t, c.Last().Content().Text, "Ship <"+words+"> now.")
			c.finish()
		})
	}
}
