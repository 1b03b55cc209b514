package release

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"codemode/e2e/clients"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

var install = flag.Bool("install", false, "install from dist/ and from a clone of HEAD, as make test-install does")

// user is someone with an empty home, away from the checkout.
type user struct {
	t    *testing.T
	home string
	env  []string
}

func newUser(t *testing.T) *user {
	if !*install {
		t.Skip("make test-install runs this, after building the packages")
	}
	t.Parallel()
	registry := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "codemode") {
			t.Errorf("npm asked the registry for %s, which anyone could have put there", r.URL)
		}
		http.NotFound(w, r)
	}))
	home := t.TempDir()
	testkit.WriteFiles(t, home, map[string]string{"note.txt": "installed"})
	return &user{t, home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "npm_config_registry=" + registry, "CODEMODE_SEARCH_MODEL=off"}}
}

func (u *user) command(words ...string) *exec.Cmd {
	c := command(u.home, words[0], words[1:]...)
	c.Env = u.env
	return c
}

func (u *user) run(words ...string) string {
	u.t.Helper()
	return output(u.t, u.command(words...))
}

// moveIn runs the demo, and puts codemode in the place of a real server in Claude Code.
func (u *user) moveIn(codemode ...string) {
	expect.Contains(u.t, u.run(append(codemode, "version")...), "codemode "+version(u.t)+" (")
	expect.Contains(u.t, u.run(append(codemode, "demo")...), "diff_not_reviewed")
	files := clients.Entry{"command": testkit.NodeBin(u.t, "mcp-server-filesystem"), "args": []string{u.home}}
	expect.NoError(u.t, clients.ClaudeCode.Configure(u.home, map[string]clients.Entry{"files": files}))
	expect.Contains(u.t, u.run(append(codemode, "import", "--replace")...), "took the place of files")
}

// askAgent has Claude Code read a file through codemode. The script is TypeScript, for which the binary starts itself.
func (u *user) askAgent() {
	setup := clients.Setup{Home: u.home, Prompt: "Go.", Servers: []string{"codemode"}, Env: []string{"MCP_TIMEOUT=240000"}}
	talk, err := clients.ClaudeCode.Start(u.t.Context(), setup)
	expect.NoError(u.t, err)
	defer talk.Close()
	execute, err := talk.Last().Tool("codemode_execute")
	expect.NoError(u.t, err)
	code := fmt.Sprintf("const path: string = %q; return (await files.read_text_file.text({path})).toUpperCase()", filepath.Join(u.home, "note.txt"))
	input, err := json.Marshal(map[string]string{"code": code})
	expect.NoError(u.t, err)
	results, err := talk.Call(clients.Call{Tool: execute, Input: string(input)})
	expect.NoError(u.t, err)
	expect.Contains(u.t, results[0], "INSTALLED")
	expect.NoError(u.t, talk.Finish("Done."))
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
