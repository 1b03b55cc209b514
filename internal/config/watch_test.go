//go:build unix

package config

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"codemode/internal/testkit/expect"
)

func TestWatch(t *testing.T) {
	dir := t.TempDir()
	file, skills := write(t, filepath.Join(dir, "config.yaml"), "first"), filepath.Join(dir, "skills")
	skill := filepath.Join(skills, "a", "deep", "SKILL.md")
	seen := make(chan string, 100)
	Watch(t.Context(), []string{file, skills}, func() {
		a, _ := os.ReadFile(file)
		b, _ := os.ReadFile(skill)
		seen <- string(a) + string(b)
	})
	await := func(err error, want string) {
		t.Helper()
		expect.NoError(t, err)
		for timeout := time.After(20 * time.Second); ; {
			select {
			case got := <-seen:
				if got == want {
					return
				}
			case <-timeout:
				t.Fatalf("never told of %q", want)
			}
		}
	}
	link := func(version string) error {
		if err := os.Symlink(write(t, filepath.Join(dir, version, "config.yaml"), version), file+".new"); err != nil {
			return err
		}
		return os.Rename(file+".new", file)
	}
	await(os.WriteFile(file, []byte("edited"), 0o600), "edited")
	await(os.Rename(write(t, file+"~", "renamed"), file), "renamed")
	await(os.Remove(file), "")
	await(link("v1"), "v1")
	await(link("v2"), "v2")
	await(os.WriteFile(filepath.Join(dir, "v2", "config.yaml"), []byte("behind"), 0o600), "behind")
	write(t, skill, " skill")
	await(nil, "behind skill")

	write(t, filepath.Join(dir, "unrelated"), "x")
	select {
	case <-seen:
		t.Error("told of a file that is not watched")
	case <-time.After(4 * settle):
	}
	await(syscall.Kill(os.Getpid(), syscall.SIGHUP), "behind skill")
}
