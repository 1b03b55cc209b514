package server_test

import (
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestArgumentsAsModelsSendThem(t *testing.T) {
	f := serve(t, oneUser, nil)
	for _, c := range []struct {
		tool string
		args object
		says string
	}{
		{"execute", object{"code": "return 7", "resume": "", "cancel": nil}, "7"},
		{"execute", object{}, "exactly one of"},
		{"execute", object{"code": "return 1", "resume": "x"}, "exactly one of"},
		{"execute", object{"script": "return 1"}, "it takes code"},
		{"execute", object{"code": 5}, "must be a string"},
		{"search", object{"query": "screenshot", "limit": "1", "code": ""}, "take_screenshot"},
		{"search", object{"query": "screenshot", "limit": "many"}, "give a number"},
	} {
		expect.Contains(t, f.local.Call(t, c.tool, c.args).Text(), c.says)
	}
}

func TestPinnedToolIsOnlyThereForThoseWhoMayUseIt(t *testing.T) {
	f := serve(t, twoTenants+"pinned: [mock/write, mock/echo]", nil)
	big, other := f.agent(acme), f.agent(small)
	expect.Contains(t, big.Request(t, "tools/list", nil).Body, "mock_write", `"item"`)
	expect.Contains(t, big.Call(t, "mock_echo", object{"id": int64(9007199254740993)}).Text(), "9007199254740993")
	if listed := other.Request(t, "tools/list", nil).Body; strings.Contains(listed, "mock_write") {
		t.Errorf("got %s", listed)
	}
	hidden, absent := other.Call(t, "mock_write", object{"item": "x"}), other.Call(t, "mock_absent", nil)
	if hidden.Body != strings.ReplaceAll(absent.Body, "absent", "write") || len(f.mock.Called("write")) > 0 {
		t.Errorf("a hidden tool gave %s, an absent one %s", hidden.Body, absent.Body)
	}
}

func TestApprovalByRoundTripWorksOnce(t *testing.T) {
	f := serve(t, twoTenants+"gates: [{tools: [mock/push], action: approve, approver: caller, code: ask_first}]", nil)
	agent := f.agent(acme)
	call := object{"name": "execute", "arguments": object{"code": "await mock.write({item: 'a'}); return mock.push({branch: 'main'})"}}
	agent.Capabilities = object{"elicitation": object{}}
	asked := agent.Request(t, "tools/call", call)
	expect.Contains(t, asked.Get("result.inputRequests.question.params.message").Str, "push", "main")

	yes := object{}
	for field := range asked.Get("result.inputRequests.question.params.requestedSchema.properties").Map() {
		yes[field] = true
	}
	call["requestState"] = asked.Get("result.requestState").Str
	call["inputResponses"] = object{"question": object{"action": "accept", "content": yes}}
	if stolen := f.agent(acme).Request(t, "tools/call", call); !stolen.Get("result.isError").Bool() {
		t.Errorf("another caller got %s", stolen.Body)
	}
	expect.Contains(t, agent.Request(t, "tools/call", call).Text(), `{"pushed":"main"}`)
	agent.Request(t, "tools/call", call)
	if calls := f.mock.Calls(); len(calls) != 2 {
		t.Errorf("the mock got %+v", calls)
	}
}

var releaseSkill = map[string]string{
	"skills/release/SKILL.md":          "---\nname: release\ndescription: Ship a release.\n---\nCall `mock.push` for $ARGUMENTS.\n",
	"skills/release/notes/чек лист.md": "Tag it first.",
	"skills/release/logo.png":          "\x89PNG\xff",
}

func TestSkillsAsPromptsAndResources(t *testing.T) {
	f := serve(t, twoTenants+"skills: [skills]", releaseSkill)
	agent := f.agent(acme)
	expect.Contains(t, agent.Request(t, "prompts/get", object{"name": "release", "arguments": object{"arguments": "v2"}}).Body, "for v2", "branch: string")
	var contents string
	for _, uri := range agent.Request(t, "resources/list", nil).Get("result.resources.#.uri").Array() {
		contents += agent.Request(t, "resources/read", object{"uri": uri.Str}).Body
	}
	expect.Contains(t, contents, "Ship a release.", "Tag it first.", `"blob":"iVBOR/8="`)
	if reply := agent.Request(t, "resources/read", object{"uri": "skill://release/%2e%2e/%2e%2e/codemode.yaml"}); !reply.Get("error").Exists() {
		t.Errorf("got %s", reply.Body)
	}

	other := f.agent(small)
	seen := other.Request(t, "prompts/list", nil).Body + other.Request(t, "resources/list", nil).Body + other.Request(t, "tools/list", nil).Body +
		other.Request(t, "prompts/get", object{"name": "release"}).Body + other.Request(t, "resources/read", object{"uri": "skill://release/SKILL.md"}).Body
	if strings.Contains(seen, "Ship") || strings.Contains(seen, "logo") {
		t.Errorf("a tenant without the skill saw %s", seen)
	}
}

func TestEditsTakeEffectWithoutARestart(t *testing.T) {
	f := serve(t, oneUser+"skills: [skills]", releaseSkill)
	f.app.Follow()
	running := later(t, f.local, "return mock.sleep({ms: 1500})")
	f.awaitCall("sleep")
	f.configure("mcpServers: {mock: {url: MOCK}, second: {url: MOCK}}\nskills: [skills]")
	testkit.WriteFiles(t, f.dir, map[string]string{"skills/triage/SKILL.md": "---\nname: triage\ndescription: Sort bugs.\n---\nRead them.\n"})
	testkit.Eventually(t, "the new server and skill are there", func() bool {
		return f.local.Execute(t, "return second.echo()").Text() == "{}" && strings.Contains(f.local.Request(t, "prompts/list", nil).Body, "triage")
	})
	if reply := <-running; reply.Run("status") != "done" {
		t.Errorf("got %s", reply.Body)
	}
}
