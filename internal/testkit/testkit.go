// Package testkit starts the real parts that tests run against: the binary, PostgreSQL, npm
// servers and a mock MCP server. Everything listens on loopback and ends with the test.
package testkit

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"codemode/internal/testkit/expect"
)

// Patience bounds each wait in a test. It is long, because only a fault should reach it.
const Patience = 60 * time.Second

// atExit holds the clean-ups of what the tests of one package share.
var atExit struct {
	sync.Mutex
	steps []func()
}

// Main runs a package's tests, then removes what they shared. Call it from TestMain in a package
// that uses Binary, Postgres or StdioMock.
func Main(m *testing.M) {
	if os.Getenv(stdioMockVariable) != "" {
		serveStdioMock()
		return
	}
	// No test downloads the search model, or ranks by the one that a developer happens to have.
	_ = os.Setenv("CODEMODE_SEARCH_MODEL", "off") // It fails only for a malformed name.
	m.Run()
	for _, step := range slices.Backward(atExit.steps) {
		step()
	}
}

func onExit(step func()) {
	atExit.Lock()
	defer atExit.Unlock()
	atExit.steps = append(atExit.steps, step)
}

// Missing skips the test, or fails it when CI is set.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}

// Need returns the path of a system program, or calls Missing.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program+" on PATH")
	}
	return path
}

// Root is the folder that holds go.mod.
func Root() string { return root }

// root is found before any test can change the working folder.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// NodeBin returns the path of a program from e2e/package.json, such as mcp-server-memory or tsc.
func NodeBin(t testing.TB, name string) string {
	t.Helper()
	Need(t, "node")
	path := filepath.Join(Root(), "e2e", "node_modules", ".bin", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, name+", which make test installs")
	}
	return path
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Eventually waits until a condition holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("not within %s: %s", Patience, what)
		}
	}
}

// WriteFiles writes files, with their folders, under dir.
func WriteFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		expect.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		expect.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
}

// ReadFile returns the text of the file at the joined path.
func ReadFile(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	expect.NoError(t, err)
	return string(content)
}

// EngineCache is a folder for the compiled engine that all tests share, since compiling is slow.
func EngineCache(t testing.TB) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		return t.TempDir()
	}
	return filepath.Join(cache, "codemode-tests")
}

// SearchModel returns the folder of the real search model, or skips the test. `make test-model` fetches it.
func SearchModel(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("CODEMODE_TEST_MODEL")
	if dir == "" {
		t.Skip("this test needs the search model: run make test-model")
	}
	return dir
}
