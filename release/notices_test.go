package release

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestNoticesNameExactlyTheLinkedModules(t *testing.T) {
	notices, err := os.ReadFile(filepath.Join(testkit.Root(), "THIRD_PARTY_NOTICES.md"))
	expect.NoError(t, err)
	linked := map[string]bool{}
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := command(testkit.Root(), "go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}}{{end}}{{end}}", "./cmd/codemode")
		list.Env = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0")
		for module := range strings.FieldsSeq(output(t, list)) {
			linked[module] = true
		}
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\S+)` \\|").FindAllStringSubmatch(string(notices), -1) {
		if !linked[row[1]] {
			t.Errorf("THIRD_PARTY_NOTICES.md names %s, which is not linked", row[1])
		}
		delete(linked, row[1])
	}
	for module := range linked {
		t.Errorf("%s is linked; add it to THIRD_PARTY_NOTICES.md with its licence", module)
	}
}
