package server_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/mcp"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestSkillsExtensionGivesWhatAClientVerifies(t *testing.T) {
	files := maps.Clone(releaseSkill)
	files["skills/release/SKILL.md"] = "\ufeff---\r\nname: release\r\ndescription: Ship.\r\nmetadata: {since: 2026-01-02, level: 3}\r\n---\r\nGo.\r\n"
	files["skills/Odd_Name/SKILL.md"] = "---\nname: Odd_Name\ndescription: Breaks the format.\n---\n"
	f := serve(t, twoTenants+"skills: [skills]", files)
	agent := f.agent(acme)
	expect.Contains(t, agent.Request(t, "server/discover", nil).Body, mcp.ExtensionSkills)

	listed := agent.Request(t, "skills/list", nil)
	expect.Contains(t, listed.Body, `"metadata":{"level":3,"since":"2026-01-02"}`, `"cacheScope":"private"`, `"resultType":"complete"`)
	manifest := listed.Get("result.skills.0.resources").Array()
	if listed.Status != 200 || listed.Get("result.skills.#").Int() != 1 || len(manifest) != 3 {
		t.Fatalf("got %d %s", listed.Status, listed.Body)
	}
	for _, file := range manifest {
		read := agent.Request(t, "resources/read", object{"uri": file.Get("uri").Str}).Get("result.contents.0")
		content, _ := base64.StdEncoding.DecodeString(read.Get("blob").Str)
		content = append(content, read.Get("text").Str...)
		if file.Get("digest").Str != fmt.Sprintf("sha256:%x", sha256.Sum256(content)) || file.Get("size").Int() != int64(len(content)) {
			t.Errorf("%s does not describe %q", file.Raw, content)
		}
	}

	release := object{"uri": "skill://release/SKILL.md"}
	if got := agent.Request(t, "skills/get", release); got.Get("result.skill").Raw != listed.Get("result.skills.0").Raw {
		t.Errorf("got %s", got.Body)
	}
	expect.Contains(t, agent.Request(t, "skills/get", object{"uri": "skill://Odd_Name/SKILL.md"}).Body, "-32602", "lowercase")
	expect.Contains(t, f.agent(small).Request(t, "skills/get", release).Body, "-32602", "there is no skill")
	expect.Contains(t, f.agent(small).Request(t, "skills/list", nil).Body, `"skills":[]`)
	stranger := map[string]string{"Mcp-Session-Id": "unknown"}
	if got := f.http(agent, "POST", "/mcp", object{"jsonrpc": "2.0", "id": 1, "method": "skills/list"}, stranger); got.Status == 200 {
		t.Errorf("a foreign session got %s", got.Body)
	}
}

func TestSkillsExtensionPagesOnStdio(t *testing.T) {
	home := testkit.NewHome(t, "skills: [skills]")
	for i := range 120 {
		testkit.WriteFiles(t, home.Dir, map[string]string{fmt.Sprintf("skills/job-%d/SKILL.md", i): fmt.Sprintf("---\nname: job-%d\ndescription: A job.\n---\n", i)})
	}
	command := home.Command("serve")
	agent, err := client.NewStdioMCPClient(command.Path, nil, command.Args[1:]...)
	expect.NoError(t, err)
	defer agent.Close()
	_, err = agent.Initialize(t.Context(), mcp.InitializeRequest{})
	expect.NoError(t, err)
	listed, err := agent.ListSkills(t.Context(), mcp.ListSkillsRequest{})
	expect.NoError(t, err)
	if len(listed.Skills) != 120 {
		t.Errorf("got %d skills", len(listed.Skills))
	}
}
