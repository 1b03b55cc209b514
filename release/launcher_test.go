package release

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// standIn takes the binary's place, and shows what reaches it.
const standIn = `#!/bin/sh
trap 'exit 11' HUP; trap 'exit 12' INT; trap 'exit 13' TERM
read -r line
echo "$line" >&2
echo "$line|$1|$2|$#"
case $line in
  exit) exit 42;;
  die) kill -KILL $$;;
esac
while sleep 0.1; do :; done
`

func TestGlobalInstall(t *testing.T) {
	u := newUser(t)
	said, err := u.command("npm", "install", "--global", "--prefix", u.home, launcher(t)).CombinedOutput()
	expect.Lacks(t, string(said), "npm warn", "npm error")
	expect.NoError(t, err)
	expect.Contains(t, u.run("bin/codemode", "version"), version(t))
	binaries, _ := filepath.Glob(filepath.Join(u.home, "lib/node_modules/*/codemode/node_modules/*/*/codemode"))
	expect.Equal(t, len(binaries), 1)

	expect.NoError(t, os.WriteFile(binaries[0], []byte(standIn), 0o700))
	testkit.WriteFiles(t, u.home, map[string]string{"old-node.cjs": "delete process.execve"})
	for _, node := range [][]string{{"node"}, {"node", "--require", "./old-node.cjs"}} {
		u.checkLauncher(node, "exit", nil, "exit status 42")
		u.checkLauncher(node, "die", nil, "signal: killed")
		u.checkLauncher(node, "wait", syscall.SIGHUP, "exit status 11")
		u.checkLauncher(node, "wait", syscall.SIGINT, "exit status 12")
		u.checkLauncher(node, "wait", syscall.SIGTERM, "exit status 13")
	}

	expect.NoError(t, os.Remove(binaries[0]))
	said, _ = u.command("bin/codemode").CombinedOutput()
	expect.Contains(t, string(said), "is not installed", "beside "+filepath.Base(launcher(t)))
}

func (u *user) checkLauncher(node []string, line string, signal os.Signal, wantEnd string) {
	c := u.command(append(node, "bin/codemode", "two words", "")...)
	var stderr strings.Builder
	c.Stderr = &stderr
	stdin, err := c.StdinPipe()
	expect.NoError(u.t, err)
	stdout, err := c.StdoutPipe()
	expect.NoError(u.t, err)
	expect.NoError(u.t, c.Start())
	_, err = io.WriteString(stdin, line+"\n")
	expect.NoError(u.t, err)
	answer, _ := bufio.NewReader(stdout).ReadString('\n')
	expect.Equal(u.t, answer, line+"|two words||2\n")
	if signal != nil {
		expect.NoError(u.t, c.Process.Signal(signal))
	}
	_ = c.Wait() // The state says how it ended.
	expect.Equal(u.t, c.ProcessState.String(), wantEnd)
	expect.Equal(u.t, stderr.String(), line+"\n")
}
