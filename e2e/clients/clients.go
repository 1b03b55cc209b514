// Package clients drives real agent clients, installed from npm, against a scripted model. Each
// gets an empty environment and a scratch home, and runs only under isolate.sh.
package clients

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Entry is a server's entry in a client's configuration.
type Entry = map[string]any

type object = map[string]any

// Client is one agent program.
type Client struct {
	Name string
	// File holds its servers, inside its home.
	File    string
	program string
	format  format
	// settings returns the content of File.
	settings func(servers map[string]Entry) string
	// launch returns the environment and the arguments for a prompt, with the model at a URL.
	launch func(model, prompt string, servers []string) (env, args []string)
}

// The clients. They send nothing but the model's requests, and use every tool without asking.
var (
	ClaudeCode = Client{
		Name: "Claude Code", File: ".claude.json", program: "claude", format: messagesFormat{},
		settings: func(servers map[string]Entry) string { return encode(object{"mcpServers": servers}) },
		launch: func(model, prompt string, servers []string) (env, args []string) {
			args = []string{"--print", prompt}
			for _, name := range servers {
				args = append(args, "--allowedTools", "mcp__"+name)
			}
			return []string{"ANTHROPIC_BASE_URL=" + model, "ANTHROPIC_API_KEY=scripted", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}, args
		},
	}
	Codex = Client{
		Name: "Codex", File: ".codex/config.toml", program: "codex", format: responsesFormat{},
		settings: codexSettings,
		launch: func(model, prompt string, _ []string) (env, args []string) {
			return nil, []string{"exec", "--skip-git-repo-check", "-c", fmt.Sprintf(`model_providers.scripted={name="scripted",base_url="%s/v1"}`, model),
				"-c", "model_provider=scripted", "-c", "analytics.enabled=false", "-c", "features.plugins=false", prompt}
		},
	}
	GeminiCLI = Client{
		Name: "Gemini CLI", File: ".gemini/settings.json", program: "gemini", format: geminiFormat{},
		settings: func(servers map[string]Entry) string {
			return encode(object{
				"mcpServers": servers,
				"security":   object{"auth": object{"selectedType": "gemini-api-key"}, "folderTrust": object{"enabled": false}},
				"privacy":    object{"usageStatisticsEnabled": false},
			})
		},
		launch: func(model, prompt string, _ []string) (env, args []string) {
			return []string{"GOOGLE_GEMINI_BASE_URL=" + model, "GEMINI_API_KEY=scripted", "GEMINI_CLI_NO_RELAUNCH=true"},
				[]string{"--model", "gemini-2.5-pro", "--prompt", prompt}
		},
	}
	OpenCode = Client{
		Name: "OpenCode", File: ".config/opencode/opencode.json", program: "opencode", format: messagesFormat{},
		settings: func(servers map[string]Entry) string { return encode(object{"mcp": servers}) },
		launch: func(model, prompt string, _ []string) (env, args []string) {
			provider := object{"anthropic": object{"options": object{"baseURL": model + "/v1", "apiKey": "scripted"}}}
			env = []string{"OPENCODE_CONFIG_CONTENT=" + encode(object{"model": "anthropic/claude-sonnet-4-5", "provider": provider}),
				"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1"}
			return env, append([]string{"run", "--pure", "--title", "Test"}, strings.Fields(prompt)...)
		},
	}
)

// Configure writes the client's file in a home.
func (c Client) Configure(home string, servers map[string]Entry) error {
	path := filepath.Join(home, c.File)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(c.settings(servers)), 0o600)
}

func codexSettings(servers map[string]Entry) string {
	text, _ := toml.Marshal(object{"mcp_servers": servers}) // as for encode
	return string(text)
}

// encode is for values that are built here, which cannot fail.
func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
