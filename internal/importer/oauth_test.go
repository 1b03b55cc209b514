package importer

import (
	"reflect"
	"testing"

	"codemode/proxy/downstream"
)

func TestOAuthSettingsCarryOver(t *testing.T) {
	home(t, map[string]string{
		".claude.json": `{"mcpServers": {"claude": {"type": "http", "url": "https://a.example", "oauth": {"clientId": "id", "callbackPort": 3118}}}}`,
		".gemini/settings.json": `{"mcpServers": {"gemini": {"httpUrl": "https://b.example",
			"oauth": {"enabled": true, "redirectUri": "http://localhost:7777/oauth/callback", "audiences": ["api"]}}}}`,
		".config/opencode/opencode.json": `{"mcp": {"opencode": {"type": "remote", "url": "https://c.example", "oauth": {"callbackPort": 9}}}}`,
		".codex/config.toml": `[mcp_servers.codex]
			url = "https://d.example"
			oauth_resource = "api://app"
			oauth = {client_id = "id", callback_port = 8}`,
	})
	_, servers := imported(t, Options{})
	for name, want := range map[string]downstream.OAuth{
		"claude":   {ClientID: "id", RedirectURL: "http://localhost:3118/callback"},
		"gemini":   {RedirectURL: "http://localhost:7777/oauth/callback", Parameters: map[string]string{"audience": "api"}},
		"opencode": {RedirectURL: "http://127.0.0.1:9/mcp/oauth/callback"},
		"codex":    {ClientID: "id", Resource: "api://app", RedirectURL: "http://127.0.0.1:8/callback"},
	} {
		if got := servers[name].OAuth; !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\ngot  %+v\nwant %+v", name, got, want)
		}
	}
}
