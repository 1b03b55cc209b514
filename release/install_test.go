package release

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

var install = flag.Bool("install", false, "install from dist/ and from a clone of HEAD, as make test-install does")

func TestArchiveWorksElsewhere(t *testing.T) {
	needInstall(t)
	dist := filepath.Join(testkit.Root(), "dist")
	archives, _ := filepath.Glob(filepath.Join(dist, fmt.Sprintf("codemode_*_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)))
	if len(archives) != 1 {
		t.Fatalf("want one archive for this platform in dist, found %v; run make dist", archives)
	}
	name := filepath.Base(archives[0])
	expect.Contains(t, testkit.ReadFile(t, dist, "SHA256SUMS"), fmt.Sprintf("%x  %s", sha256.Sum256([]byte(testkit.ReadFile(t, dist, name))), name))

	dir := t.TempDir()
	output(t, command(dir, "tar", "--strip-components=1", "-xzf", archives[0]))
	expect.Contains(t, testkit.ReadFile(t, dir, "THIRD_PARTY_NOTICES.md"), "Fabrice Bellard")
	expect.Contains(t, testkit.ReadFile(t, dir, "licenses/github.com/tetratelabs/wazero/NOTICE"), "wazero")
	binary := filepath.Join(dir, "codemode")
	expect.Contains(t, output(t, command(dir, binary, "--version")), strings.Split(name, "_")[1])
	worksAlone(t, binary)
	expect.Contains(t, output(t, command(dir, binary, "check", "--config", "examples/codemode.yaml")), "ticket_mcp")
}

func TestGoInstallWorksWithoutItsClone(t *testing.T) {
	needInstall(t)
	clone, bin := t.TempDir(), t.TempDir()
	output(t, command(clone, "git", "clone", "-q", "file://"+filepath.Clean(testkit.Root()), "."))
	t.Setenv("GOBIN", bin)
	output(t, command(clone, "go", "install", "./cmd/codemode"))
	expect.NoError(t, os.RemoveAll(clone))
	worksAlone(t, filepath.Join(bin, "codemode"))
}

// worksAlone runs the demo, and serves the reference filesystem server, for a user with an empty home.
func worksAlone(t *testing.T, binary string) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("CODEMODE_BIN", binary)
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"} {
		t.Setenv(variable, dir)
	}
	expect.Contains(t, output(t, command(dir, binary, "demo")), "diff_not_reviewed")

	testkit.WriteFiles(t, dir, map[string]string{"note.txt": "installed"})
	home := testkit.NewHome(t, fmt.Sprintf("mcpServers: {files: {command: %q, args: [%q]}}", testkit.NodeBin(t, "mcp-server-filesystem"), dir))
	agent := testkit.Agent{URL: home.Listen().URL}
	expect.Contains(t, agent.Call(t, "search", map[string]any{"query": "read a text file"}).Text(), "files.read_text_file")
	typeScript := fmt.Sprintf("const path: string = %q; return (await files.read_text_file.text({path})).toUpperCase()", filepath.Join(dir, "note.txt"))
	expect.Contains(t, agent.Execute(t, typeScript).Text(), "INSTALLED")
}

func needInstall(t *testing.T) {
	if !*install {
		t.Skip("make test-install runs this, after building the archives")
	}
}

func command(dir, program string, args ...string) *exec.Cmd {
	c := exec.Command(program, args...)
	c.Dir = dir
	return c
}

func output(t *testing.T, c *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	c.Stderr = &stderr
	stdout, err := c.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", c, err, stdout, &stderr)
	}
	return string(stdout)
}
