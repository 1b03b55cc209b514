package importer

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Client is the program that a file belongs to.
type Client string

// The clients whose files are known.
const (
	ClaudeDesktop Client = "Claude Desktop"
	ClaudeCode    Client = "Claude Code"
	Cursor        Client = "Cursor"
	VSCode        Client = "VS Code"
	Codex         Client = "Codex"
	// Other is any client that keeps its servers under mcpServers.
	Other Client = "MCP client"
)

func (c Client) slug() string { return strings.ReplaceAll(strings.ToLower(string(c)), " ", "-") }

// userFiles are the files that hold a user's servers for every project.
func userFiles() []string {
	var files []string
	if dir, err := os.UserConfigDir(); err == nil {
		files = append(files, filepath.Join(dir, "Claude", "claude_desktop_config.json"))
		for _, edition := range []string{"Code", "Code - Insiders"} {
			files = append(files, filepath.Join(dir, edition, "User", "mcp.json"), filepath.Join(dir, edition, "User", "settings.json"))
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		files = append(files,
			claudeCodeFile(),
			filepath.Join(home, ".cursor", "mcp.json"),
			filepath.Join(cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(home, ".copilot")), "mcp-config.json"),
			filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml"))
	}
	return files
}

func claudeCodeFile() string {
	home, _ := os.UserHomeDir() // With no home folder there is no such file.
	return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json")
}

// discover returns the clients' files that exist: the user's, then those of the current folder.
func discover() []string {
	files := userFiles()
	for _, name := range []string{".mcp.json", ".cursor/mcp.json", ".vscode/mcp.json", ".codex/config.toml"} {
		if file, err := filepath.Abs(filepath.FromSlash(name)); err == nil && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return slices.DeleteFunc(files, func(file string) bool {
		_, err := os.Stat(file)
		return err != nil
	})
}

// clientOf tells a client by its file's name.
func clientOf(path string) Client {
	switch name := strings.ToLower(filepath.Base(path)); {
	case strings.HasSuffix(name, ".toml"):
		return Codex
	case name == "claude_desktop_config.json":
		return ClaudeDesktop
	case name == ".claude.json" || name == ".mcp.json":
		return ClaudeCode
	case filepath.Base(filepath.Dir(path)) == ".cursor":
		return Cursor
	}
	return Other
}
