package importer

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config"
	"codemode/internal/config/document"
	"codemode/internal/importer/edit"
)

// Client is the program that a file belongs to.
type Client string

// The clients whose files are known.
const (
	ClaudeDesktop Client = "Claude Desktop"
	ClaudeCode    Client = "Claude Code"
	Codex         Client = "Codex"
	Cursor        Client = "Cursor"
	Gemini        Client = "Gemini CLI"
	OpenCode      Client = "OpenCode"
	VSCode        Client = "VS Code"
	Windsurf      Client = "Windsurf"
	Zed           Client = "Zed"
	// Other is any client that keeps its servers under mcpServers.
	Other Client = "MCP client"
)

func (c Client) slug() string { return strings.ReplaceAll(strings.ToLower(string(c)), " ", "-") }

func (c Client) open(data []byte) (edit.File, error) {
	if c == Codex {
		return edit.OpenTOML(data)
	}
	return edit.OpenJSON(data)
}

// serversKey is the key under which the client keeps its servers.
func (c Client) serversKey() string {
	keys := map[Client]string{Codex: "mcp_servers", OpenCode: "mcp", VSCode: "servers", Zed: "context_servers"}
	return cmp.Or(keys[c], "mcpServers")
}

// inHome is a path below the user's home folder, or below the folder that variable names instead.
func inHome(variable, folder string, rest ...string) string {
	home, _ := os.UserHomeDir() // With no home folder there is no such file.
	return filepath.Join(cmp.Or(os.Getenv(variable), filepath.Join(home, folder)), filepath.Join(rest...))
}

func claudeCodeFile() string          { return inHome("CLAUDE_CONFIG_DIR", "", ".claude.json") }
func codexFile() string               { return inHome("CODEX_HOME", ".codex", "config.toml") }
func geminiFile(name string) string   { return inHome("GEMINI_CLI_HOME", "", ".gemini", name) }
func cursorFile(name string) string   { return inHome("", ".cursor", name) }
func openCodeFile(name string) string { return inHome("XDG_CONFIG_HOME", ".config", "opencode", name) }

func zedFile() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(os.Getenv("APPDATA"), "Zed", "settings.json")
	}
	return inHome("XDG_CONFIG_HOME", ".config", "zed", "settings.json")
}

// systemFolder picks the folder in which an administrator keeps a client's settings. Tests replace it.
var systemFolder = func(linux, macOS, windows string) string {
	return cmp.Or(map[string]string{"darwin": macOS, "windows": windows}[runtime.GOOS], linux)
}

// filesIn lists the files of a folder that end in extension.
func filesIn(folder, extension string) (files []string) {
	entries, _ := os.ReadDir(folder) // Most of these folders do not exist.
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), extension) {
			files = append(files, filepath.Join(folder, entry.Name()))
		}
	}
	return files
}

type clientFile struct {
	client Client
	path   string
}

// userFiles are the files that hold a user's servers for every project.
func userFiles() []clientFile {
	settings, _ := os.UserConfigDir() // With no such folder there are no such files.
	files := []clientFile{{ClaudeDesktop, filepath.Join(settings, "Claude", "claude_desktop_config.json")}}
	// The Windows store gives an app a private copy of the settings folder.
	if local := os.Getenv("LOCALAPPDATA"); local != "" {
		for _, app := range filesIn(filepath.Join(local, "Packages"), "") {
			if strings.HasPrefix(filepath.Base(app), "Claude_") {
				files = append(files, clientFile{ClaudeDesktop, filepath.Join(app, "LocalCache", "Roaming", "Claude", "claude_desktop_config.json")})
			}
		}
	}
	for _, edition := range []string{"Code", "Code - Insiders"} {
		for _, name := range []string{"mcp.json", "settings.json"} {
			files = append(files, clientFile{VSCode, filepath.Join(settings, edition, "User", name)})
		}
	}
	return append(files, []clientFile{
		{ClaudeCode, claudeCodeFile()},
		{Cursor, cursorFile("mcp.json")},
		{Other, inHome("COPILOT_HOME", ".copilot", "mcp-config.json")},
		{Codex, codexFile()},
		{Gemini, geminiFile("settings.json")},
		{OpenCode, openCodeFile("opencode.json")},
		{OpenCode, openCodeFile("opencode.jsonc")},
		{Zed, zedFile()},
		{Windsurf, inHome("", ".codeium", "windsurf", "mcp_config.json")},
	}...)
}

// projectFiles hold the servers of the project in whose folder they are.
var projectFiles = []clientFile{
	{ClaudeCode, ".mcp.json"},
	{Cursor, ".cursor/mcp.json"},
	{VSCode, ".vscode/mcp.json"},
	{Codex, ".codex/config.toml"},
	{Gemini, ".gemini/settings.json"},
	{OpenCode, ".opencode/opencode.json"},
	{OpenCode, ".opencode/opencode.jsonc"},
	{OpenCode, "opencode.json"},
	{OpenCode, "opencode.jsonc"},
	{Zed, ".zed/settings.json"},
}

// discover returns the clients' files that exist: the user's, then those of the current folder.
func discover(only Client) (paths []string) {
	for _, file := range slices.Concat(userFiles(), projectFiles) {
		if only != "" && file.client != only {
			continue
		}
		if _, err := os.Stat(file.path); err == nil {
			paths = append(paths, file.path)
		}
	}
	return paths
}

// identify tells from a file's path whose it is, and which project's. A user's file has no project.
func identify(path string) (client Client, project string) {
	for _, file := range userFiles() {
		if config.SameFile(file.path, path) {
			return file.client, ""
		}
	}
	lower := strings.ToLower(filepath.ToSlash(path))
	for _, file := range projectFiles {
		if strings.HasSuffix(lower, "/"+file.path) {
			return file.client, filepath.Clean(path[:len(path)-len(file.path)])
		}
	}
	if strings.HasSuffix(lower, ".toml") {
		return Codex, ""
	}
	byName := map[string]Client{"claude_desktop_config.json": ClaudeDesktop, ".claude.json": ClaudeCode, "mcp_config.json": Windsurf}
	return cmp.Or(byName[filepath.Base(lower)], Other), ""
}

// recognize tells from a file's keys whose it is.
func recognize(root *yaml.Node) Client {
	settings := document.Get(root, "mcp")
	isOpenCodes := func(entry document.Entry) bool {
		kind := textAt(entry.Value, "type")
		return kind == "local" || kind == "remote"
	}
	switch {
	case document.Get(root, "context_servers") != nil:
		return Zed
	case document.Get(root, "servers") != nil || document.Get(settings, "servers") != nil:
		return VSCode
	case slices.ContainsFunc(document.Entries(settings), isOpenCodes):
		return OpenCode
	}
	return Other
}
