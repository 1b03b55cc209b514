package mcpconn

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"codemode/proxy/downstream"
)

// inherited reports whether a child gets this variable of ours. The list holds what programs
// need to run at all, and nothing that usually carries a secret, as a proxy's URL may.
func inherited(name string) bool {
	if runtime.GOOS == "windows" {
		name = strings.ToUpper(name)
	}
	switch name {
	case "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE",
		"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "DISPLAY", "WAYLAND_DISPLAY",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS":
		return true
	case "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS", "DOCKER_TLS_VERIFY",
		"DOCKER_API_VERSION", "DOCKER_DEFAULT_PLATFORM", "CONTAINER_HOST", "CONTAINER_CONNECTION":
		return true // without them, docker and podman would reach another daemon than the user's
	case "APPDATA", "LOCALAPPDATA", "USERPROFILE", "USERNAME", "HOMEDRIVE", "HOMEPATH", "TEMP", "TMP", "PATHEXT", "COMSPEC",
		"SYSTEMDRIVE", "SYSTEMROOT", "WINDIR", "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROCESSOR_ARCHITECTURE":
		return runtime.GOOS == "windows"
	}
	return false
}

// command prepares the child's process.
func command(spec downstream.Spec) (*exec.Cmd, error) {
	if spec.Dir != "" {
		if info, err := os.Stat(spec.Dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("its cwd, %s, is not a folder", spec.Dir)
		}
	}
	cmd := exec.Command(findProgram(spec), spec.Args...)
	cmd.Dir = spec.Dir
	cmd.Env = []string{} // nil would mean all of ours
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); inherited(name) {
			cmd.Env = append(cmd.Env, entry)
		}
	}
	for name, value := range spec.Env {
		cmd.Env = append(cmd.Env, name+"="+value) // the later of two entries counts
	}
	return cmd, nil
}

// findProgram looks on the child's own PATH first, as MCP clients do.
func findProgram(spec downstream.Spec) string {
	if filepath.Base(spec.Command) == spec.Command {
		for _, dir := range filepath.SplitList(spec.Env["PATH"]) {
			if path, err := exec.LookPath(filepath.Join(dir, spec.Command)); err == nil && filepath.IsAbs(path) {
				return path
			}
		}
	}
	return spec.Command
}

func startError(spec downstream.Spec, err error) error {
	switch missing := errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist); {
	case missing && len(spec.Args) == 0 && strings.Contains(spec.Command, " "):
		err = errors.New("no such program; put the program alone in command, and its arguments in args")
	case errors.Is(err, exec.ErrNotFound):
		err = errors.New("it is not on the PATH; install it, or give its full path as the command")
	}
	return mark(fmt.Errorf("cannot start %q: %w", spec.Command, err), errUnreachable)
}
