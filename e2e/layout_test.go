package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestImportsFollowTheLayout(t *testing.T) {
	mayImport := map[string][]string{
		"jsengine": {},
		"catalog":  {},
		"metrics":  {},
		"tracing":  {},
		"proxy":    {"catalog", "tracing"},
		"runtime":  {"jsengine", "catalog", "metrics", "tracing", "proxy"},
	}
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Dir = testkit.Root()
	output, err := list.Output()
	expect.NoError(t, err)
	folderOf := func(path string) string {
		if parts := strings.Split(path, "/"); parts[0] == "codemode" {
			return parts[1]
		}
		return ""
	}
	seen := map[string]bool{}
	for line := range strings.Lines(string(output)) {
		words := strings.Fields(line)
		folder := folderOf(words[0])
		allowed, restricted := mayImport[folder]
		if !restricted {
			continue
		}
		seen[folder] = true
		for _, imported := range words[1:] {
			if other := folderOf(imported); other != "" && other != folder && !slices.Contains(allowed, other) {
				t.Errorf("%s imports %s, but %s may import only %v", words[0], imported, folder, allowed)
			}
			if folder == "jsengine" && (imported == "os/exec" || imported == "net/http") {
				t.Errorf("%s imports %s, which the sandbox has no business with", words[0], imported)
			}
		}
	}
	if len(seen) != len(mayImport) {
		t.Errorf("found only %v", seen)
	}
}
