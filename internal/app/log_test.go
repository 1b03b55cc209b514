package app

import (
	"bufio"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"codemode/internal/config"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// openLogged returns an App whose log is not read until the test scans it, and the way to edit its file.
func openLogged(t *testing.T, settings string) (a *App, log *bufio.Scanner, configure func(string)) {
	dir := t.TempDir()
	configure = func(settings string) { testkit.WriteFiles(t, dir, map[string]string{"codemode.yaml": settings}) }
	configure(settings)
	c, err := config.Load(config.Options{Path: filepath.Join(dir, "codemode.yaml"), DataDir: dir})
	expect.NoError(t, err)
	read, written := io.Pipe()
	a, err = Open(t.Context(), c, Options{Log: written, CacheDir: testkit.EngineCache(t)})
	expect.NoError(t, err)
	t.Cleanup(func() { _, _ = read.Close(), a.Close() })
	return a, bufio.NewScanner(read), configure
}

func TestAnUnreadLogBlocksNobodyAndSaysWhatItDropped(t *testing.T) {
	a, log, _ := openLogged(t, "{}")
	for range 3 * maxUnwrittenLog / 1000 {
		a.Logger.Info(strings.Repeat("x", 1000))
	}
	for log.Scan() && strings.Contains(log.Text(), "xxx") {
		continue
	}
	expect.Contains(t, log.Text(), "lines of this log were dropped")
}

func TestAReloadChangesTheLogLevelAndSecretsStayOut(t *testing.T) {
	a, log, configure := openLogged(t, "logLevel: error")
	a.Logger.Info("hidden")
	configure("logLevel: info\nmcpServers: {a: {url: 'http://127.0.0.1:1/mcp', disabled: true, headers: {X-Key: s3cret-value}}}")
	expect.NoError(t, a.Reload())
	a.Logger.Info("shown", "key", "s3cret-value")
	log.Scan()
	expect.Contains(t, log.Text(), "msg=shown key=[redacted]")
}
