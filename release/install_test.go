package release

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"codemode/e2e/clients"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestArchive(t *testing.T) {
	u := newUser(t)
	u.run("tar", "--strip-components=1", "-xzf", built(t, "codemode_%s_"+platform+".tar.gz", version(t)))
	expect.Contains(t, testkit.ReadFile(t, u.home, "THIRD_PARTY_NOTICES.md"), "Fabrice Bellard")
	expect.Contains(t, testkit.ReadFile(t, u.home, "licenses/github.com/tetratelabs/wazero/NOTICE"), "wazero")
	expect.Contains(t, u.run("./codemode", "check", "--config", "examples/codemode.yaml"), "ticket_mcp")
	if strings.Contains(testkit.ReadFile(t, u.home, "codemode"), "text/template.(*state).evalField") {
		t.Error("something runs a template, so the linker has kept every unused method; go build -ldflags=-dumpdep shows what")
	}
	u.moveIn("./codemode")
	u.askAgent()
}

func TestNpxWorksAfterItsCacheIsCleared(t *testing.T) {
	u := newUser(t)
	u.moveIn("npx", "--yes", "file:"+launcher(t))
	expect.NoError(t, os.RemoveAll(filepath.Join(u.home, ".npm")))
	u.askAgent()
}

func TestGitURL(t *testing.T) {
	u := newUser(t)
	clone := t.TempDir()
	output(t, command(clone, "git", "clone", "-q", "file://"+testkit.Root(), "."))
	install := command(clone, "go", "install", "./cmd/codemode")
	install.Env = append(os.Environ(), "GOBIN="+u.home)
	output(t, install)
	expect.NoError(t, os.RemoveAll(clone))
	u.moveIn("./codemode")
	u.askAgent()
}

// Claude Desktop has no build for Linux, so another client starts the command that the manifest names.
func TestBundleFindsTheServersOfClaudeDesktop(t *testing.T) {
	u := newUser(t)
	desktop := fmt.Sprintf(`{"mcpServers": {"files": {"command": %q, "args": [%q]}}}`, testkit.NodeBin(t, "mcp-server-filesystem"), u.home)
	testkit.WriteFiles(t, u.home, map[string]string{
		".config/Claude/claude_desktop_config.json": desktop,
		".cursor/mcp.json":                          `{"mcpServers": {"cursors": {"command": "true"}}}`,
	})
	mcpb := filepath.Join(testkit.Root(), "release", "node_modules", ".bin", "mcpb")
	folder := filepath.Join(u.home, "Claude Extensions")
	u.run(mcpb, "unpack", built(t, "codemode_%s_"+platform+".mcpb", version(t)), folder)
	u.run(mcpb, "validate", folder)
	expect.NoError(t, os.Chmod(filepath.Join(folder, "codemode"), 0o600)) // as Claude Desktop may leave it

	var manifest struct {
		Server struct {
			Entry clients.Entry `json:"mcp_config"`
		}
	}
	expect.NoError(t, json.Unmarshal([]byte(strings.ReplaceAll(testkit.ReadFile(t, folder, "manifest.json"), "${__dirname}", folder)), &manifest))
	manifest.Server.Entry["alwaysLoad"] = true
	expect.NoError(t, clients.ClaudeCode.Configure(u.home, map[string]clients.Entry{"codemode": manifest.Server.Entry}))
	u.askAgent()
	expect.Equal(t, testkit.ReadFile(t, u.home, ".config/Claude/claude_desktop_config.json"), desktop)
	expect.Lacks(t, testkit.ReadFile(t, u.home, ".config/codemode/config.yaml"), "cursors")

	const edited = "# I want no servers.\n"
	testkit.WriteFiles(t, u.home, map[string]string{".config/codemode/config.yaml": edited})
	u.run(filepath.Join(folder, "codemode"), "serve", "--import-desktop")
	expect.Equal(t, testkit.ReadFile(t, u.home, ".config/codemode/config.yaml"), edited)
}

const platform = runtime.GOOS + "_" + runtime.GOARCH

// version is the newest one of the changelog, which every way of installing must report.
func version(t *testing.T) string {
	_, rest, _ := strings.Cut(testkit.ReadFile(t, testkit.Root(), "CHANGELOG.md"), "\n## ")
	return "v" + strings.Fields(rest)[0]
}

func launcher(t *testing.T) string { return built(t, "codemode-%s.tgz", version(t)[1:]) }

// built returns the path of a file in dist, after comparing it with its checksum.
func built(t *testing.T, format string, args ...any) string {
	dist, name := filepath.Join(testkit.Root(), "dist"), fmt.Sprintf(format, args...)
	expect.Contains(t, testkit.ReadFile(t, dist, "SHA256SUMS"), fmt.Sprintf("%x  %s", sha256.Sum256([]byte(testkit.ReadFile(t, dist, name))), name))
	return filepath.Join(dist, name)
}
