package importer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestWhichProgramsAreInACache(t *testing.T) {
	for program, want := range map[string]bool{
		"/home/a/.npm/_npx/5e1f/node_modules/@s/codemode-linux-x64/codemode":        true,
		"/home/a/.cache/pnpm/dlx/k/1/node_modules/.pnpm/p/node_modules/p/codemode":  true,
		"/tmp/bunx-1000-codemode@latest/node_modules/p/codemode":                    true,
		"/tmp/go-build123/b001/exe/codemode":                                        true,
		"/cache/of/go/3f/" + strings.Repeat("3f", 32) + "-d/codemode":               true,
		"/usr/lib/node_modules/@s/codemode/node_modules/@s/codemode-linux/codemode": false,
		"/home/dlx/go/bin/codemode":                                                 false,
	} {
		if inCache(program) != want {
			t.Errorf("%s: want %v", program, want)
		}
	}
}

func TestClientsStartACopyOfACachedProgram(t *testing.T) {
	const cached = ".npm/_npx/1/node_modules/p/codemode"
	dir := home(t, map[string]string{cached: "first", ".cursor/mcp.json": `{"mcpServers": {"git": {"command": "git-mcp"}}}`})
	options := Options{Program: filepath.Join(dir, cached), Replace: true, DryRun: true}
	report, err := Run(options)
	expect.NoError(t, err)
	if _, err := os.Stat(report.Copy); err == nil {
		t.Error("a dry run made the copy")
	}

	options.DryRun = false
	for _, version := range []string{"first", "second"} {
		testkit.WriteFiles(t, dir, map[string]string{cached: version})
		report, err = Run(options)
		expect.NoError(t, err)
		expect.Equal(t, testkit.ReadFile(t, report.Copy), version)
		expect.Contains(t, testkit.ReadFile(t, dir, ".cursor/mcp.json"), report.Copy)
	}
}
