package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

var (
	fencedBlock  = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
	markdownLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
	// A command starts at "$ ", and goes on in the lines that are indented by two spaces.
	shellCommand = regexp.MustCompile(`(?m)^\$ (.*(?:\n  .*)*)`)
)

func manualPages(t *testing.T) (pages []string) {
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*.md", "deploy/*.md"} {
		found, err := filepath.Glob(filepath.Join(testkit.Root(), pattern))
		expect.NoError(t, err)
		pages = append(pages, found...)
	}
	return pages
}

func prose(t *testing.T, page string) string {
	return fencedBlock.ReplaceAllString(testkit.ReadFile(t, page), "")
}

func anchors(t *testing.T, page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	code := regexp.MustCompile("`[^`\n]*`")
	for _, page := range manualPages(t) {
		for _, link := range markdownLink.FindAllStringSubmatch(code.ReplaceAllString(prose(t, page), ""), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchors(t, target), link[2]) {
				t.Errorf("%s has a dead link %s", filepath.Base(page), link[0])
			}
		}
	}
}

// Each command on the demo's servers must print what the page shows, in which … stands for anything.
func TestTheManualsExamplesRun(t *testing.T) {
	for _, page := range manualPages(t) {
		for _, block := range fencedBlock.FindAllStringSubmatch(testkit.ReadFile(t, page), -1) {
			if block[1] != "console" || !strings.Contains(block[2], "examples/codemode.yaml") {
				continue
			}
			t.Run(filepath.Base(page), func(t *testing.T) {
				t.Parallel()
				home, outputs := t.TempDir(), shellCommand.Split(block[2], -1)[1:]
				for i, command := range shellCommand.FindAllStringSubmatch(block[2], -1) {
					printed := inShell(t, home, command[1])
					pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(outputs[i])), "…", ".*")
					if !regexp.MustCompile(`(?s)\A` + pattern + `\z`).MatchString(strings.TrimSpace(printed)) {
						t.Errorf("%s printed\n%s\nand the page shows%s", command[1], printed, outputs[i])
					}
				}
			})
		}
	}
}

func inShell(t *testing.T, home, line string) string {
	command := exec.CommandContext(t.Context(), "sh", "-c", `codemode() { "$0" "$@"; }; `+line, testkit.Binary(t))
	command.Dir = testkit.Root()
	command.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	printed, _ := command.CombinedOutput() // Some examples show a failure.
	return string(printed)
}
