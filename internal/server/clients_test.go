package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// as returns the parameters with which a client of this name introduces itself.
func as(name string) object {
	return object{"_meta": object{mcp.MetaKeyProtocolVersion: mcp.ProtocolVersion20260728, mcp.MetaKeyClientCapabilities: object{},
		mcp.MetaKeyClientInfo: object{"name": name, "version": "1"}}}
}

func (f *fixture) executeAs(client, code string) testkit.Reply {
	call := as(client)
	call["name"], call["arguments"] = "execute", object{"code": code}
	return f.local.Request(f.t, "tools/call", call)
}

func TestOnlyGeminiGetsStructuredContent(t *testing.T) {
	f := serve(t, oneUser, nil)
	expect.Contains(t, f.executeAs("gemini-cli-mcp-client", "return [1]").Body, `"structuredContent":{}`, `"text":"[1]"`)
	if other := f.executeAs("claude-code", "return [1]"); other.Get("result.structuredContent").Exists() {
		t.Errorf("got %s", other.Body)
	}
}

func TestAnswerStaysUnderWhatTheClientPassesOn(t *testing.T) {
	f := serve(t, oneUser, nil)
	if reply := f.executeAs("codex-mcp-client", "return 'sentence '.repeat(2000)"); len(reply.Text()) > 12_000 || reply.Run("truncated") != "true" {
		t.Errorf("Codex got %d bytes", len(reply.Text()))
	}
	reply := f.executeAs("opencode", `return 'a\n'.repeat(2500)`)
	expect.Contains(t, reply.Get("result.content.0.text").Str, "codemode.result")
	if lines := strings.Count(reply.Text(), "\n"); lines >= 2000 {
		t.Errorf("OpenCode got %d lines", lines)
	}
}

func TestSlashCommandKeepsItsWords(t *testing.T) {
	f := serve(t, oneUser+"skills: [skills]", releaseSkill)
	words := object{}
	for i, name := range f.local.Request(t, "prompts/list", as("claude-code")).Get("result.prompts.0.arguments.#.name").Array() {
		words[name.Str] = fmt.Sprint("w", i)
	}
	expect.Contains(t, f.local.Request(t, "prompts/get", object{"name": "release", "arguments": words}).Body, "for w0 w1 w2 ", " w10 w11 ", "w49 [any further")
	expect.Contains(t, f.local.Request(t, "prompts/list", as("gemini-cli-mcp-client")).Body, `"required":true`)
	if other := f.local.Request(t, "prompts/list", as("other")); strings.Contains(other.Body, "required") || other.Get("result.prompts.0.arguments.#").Int() != 1 {
		t.Errorf("got %s", other.Body)
	}
}
