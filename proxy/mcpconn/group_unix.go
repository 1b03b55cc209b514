//go:build unix

package mcpconn

import (
	"os/exec"
	"syscall"
)

// guardScript waits for the end of its input, which comes however we die, and then ends its group.
const guardScript = `trap '' TERM HUP INT; read -r line; kill -s TERM 0; sleep 1; kill -s KILL 0`

// group is a child with all that it starts.
type group struct {
	id int
	// guard is a shell inside the group. The kernel's parent-death signal would not do: it exists
	// on Linux only, and reaches a wrapper such as npx but not the server behind it. The guard
	// also keeps the group's id from being reused before we have signalled it.
	guard *exec.Cmd
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &group{id: cmd.Process.Pid}
	guard := exec.Command("/bin/sh", "-c", guardScript)
	guard.Env, guard.Dir = []string{"PATH=/usr/bin:/bin"}, "/"
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	// On a system with no shell, the child still sees the end of its own input.
	if _, err := guard.StdinPipe(); err == nil && guard.Start() == nil {
		g.guard = guard
	}
	return g, nil
}

// terminate asks the group to end.
func (g *group) terminate() { _ = syscall.Kill(-g.id, syscall.SIGTERM) }

// kill ends the group.
func (g *group) kill() {
	_ = syscall.Kill(-g.id, syscall.SIGKILL)
	if g.guard != nil {
		_ = g.guard.Wait()
	}
}
