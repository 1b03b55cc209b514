package catalog_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codemode/catalog"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func withSkills(skills ...*catalog.Skill) *catalog.Catalog {
	return catalog.New(catalog.Source{Skills: skills, Servers: []*catalog.Server{
		server("git-mcp", "push: Push a branch.", "show_diff", "log", "issues/create"), server("tickets", "get_ticket", "close"),
	}})
}

func TestToolsThatASkillNames(t *testing.T) {
	for body, want := range map[string][]string{
		"First tickets.get_ticket, then `git_mcp.push({})`.":                             {"tickets/get_ticket", "git-mcp/push"},
		"```js\nawait git_mcp[\"issues/create\"](); codemode.call('tickets/close')\n```": {"git-mcp/issues/create", "tickets/close"},
		"(await git-mcp.log.text()).trim()":                                              {"git-mcp/log"},
		"### `git-mcp` - code\n- `push` - send\n1. **`log(n)`**: see\n- see `show_diff`": {"git-mcp/push", "git-mcp/log"},
		"## Tickets\n### Reading\n* `get_ticket`\n## Other\n- `close`":                   {"tickets/get_ticket"},
		"##\u00a0tickets\n-\u00a0`close`":                                                {"tickets/close"},
		"## git_mcp and tickets\n- `close`\n- `push`":                                    {"tickets/close", "git-mcp/push"},
		"```\n# tickets\n- `close`\n```\nhttps://tickets.close/x my.tickets.close":       nil,
	} {
		equal(t, withSkills(&catalog.Skill{Name: "s", Body: body}).Search(catalog.Query{Skill: "s"}).Hits, want...)
	}
}

func TestSkillAnswer(t *testing.T) {
	release := &catalog.Skill{
		Name: "release", Requires: []string{"review", "hidden"},
		Body: "Ship $ARGUMENTS with git_mcp.push and git_mcp.tag. Then [announce](../announce/SKILL.md), or [not](../secret/SKILL.md).",
	}
	c := withSkills(release, &catalog.Skill{Name: "review", Requires: []string{"basics", "release"}}, &catalog.Skill{Name: "basics"}, &catalog.Skill{Name: "announce"})
	answer := c.Search(catalog.Query{Skill: "release"})
	equal(t, answer.Skills, "release")
	expect.Contains(t, answer.Text, `search({skill: "basics"}), search({skill: "review"})`+"\n", "NAME}): announce\n", "not available now: git_mcp.tag", "git_mcp.push(): Promise")
	expect.Lacks(t, answer.Text, "hidden", "Used in skills")

	expect.Contains(t, c.Prompt(release, "v2"), "Ship v2 with", "git_mcp.push(): Promise")
	expect.Contains(t, c.Prompt(c.Skill("basics"), "v2"), "ARGUMENTS: v2")
	if answer = c.Search(catalog.Query{Skill: "relaese"}); !answer.Failed || !strings.Contains(answer.Text, "Nearest: release") {
		t.Errorf("an unknown skill: %+v", answer)
	}
}

func TestALesserHitNamesItsSkillsInASentenceOfTheirOwn(t *testing.T) {
	c := withSkills(&catalog.Skill{Name: "release", Body: "git_mcp.push"})
	expect.Contains(t, c.Search(catalog.Query{Text: "show diff branch"}).Text, "git_mcp.push() // Push a branch. Used in skills: release.")
}

func TestLongSkillIsPaged(t *testing.T) {
	body := strings.Repeat("Шаг за шагом, step by step.\n", 300) + strings.Repeat("无", 3000) + " git_mcp.push"
	c := withSkills(&catalog.Skill{Name: "long", Body: body})
	expect.Contains(t, readPages(t, c, 1000, func(page string) catalog.Query { return catalog.Query{Skill: "long" + page} }), body, "git_mcp.push(): Promise")
}

func TestSkillsAreFoundByDescription(t *testing.T) {
	c := withSkills(
		&catalog.Skill{Name: "release", Description: "Выпуск версии: выкатить релиз. Use to ship a release, or on change_not_approved, E4012 or QuotaExceededError."},
		&catalog.Skill{Name: "triage", Description: "Sort incoming bugs with get_ticket. A well-known routine for GitHub."},
	)
	for query, want := range map[string]string{"выкати релизы": "release", "shipping": "release", "change_not_approved": "release", "sort the bugs": "triage"} {
		equal(t, c.Search(catalog.Query{Text: query}).Skills, want)
	}
	equal(t, c.Search(catalog.Query{Text: "push a branch"}).Skills)
	for text, want := range map[string]string{
		`409 {"code":"CHANGE_NOT_APPROVED"}`: "release", "failed (E4012).": "release", "QuotaExceededError: later": "release",
		"change_not_approved_yet": "", "get_ticket failed": "", "a well-known release on GitHub": "",
	} {
		if got := c.SkillFor(text); got != want {
			t.Errorf("SkillFor(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestFilesStayInTheFolder(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"secret": "SECRET", "s/SKILL.md": "", "s/.env": "SECRET", "s/.git/config": "SECRET", "s/ref/a b.md": "\ufeffTag it.", "s/logo.png": "\x89PNG",
		"s/big.txt": strings.Repeat("x", catalog.MaxSkillFileBytes+1),
	})
	for name, target := range map[string]string{"out": "../secret", "up": "..", "absolute": filepath.Join(dir, "secret")} {
		if err := os.Symlink(target, filepath.Join(dir, "s", name)); err != nil {
			t.Log("no symbolic links here:", err)
		}
	}
	skill := &catalog.Skill{Name: "s", Dir: filepath.Join(dir, "s")}
	equal(t, skill.Files(), "SKILL.md", "big.txt", "logo.png", "ref/a b.md")
	c := withSkills(skill)
	for _, name := range []string{"../secret", "ref/../../secret", `..\secret`, filepath.Join(dir, "secret"), "out", "up/secret", "absolute", ".env", ".git/config", "ref"} {
		if _, err := skill.ReadFile(name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
		expect.Lacks(t, c.Search(catalog.Query{Skill: "s/" + name}).Text, "SECRET", skill.Dir+"/")
	}
	if got := c.Search(catalog.Query{Skill: "s/ref/a b.md"}).Text; got != "Tag it." {
		t.Errorf("got %q", got)
	}
	expect.Contains(t, c.Search(catalog.Query{Skill: "s"}).Text, "ref/a b.md")
	expect.Contains(t, c.Search(catalog.Query{Skill: "s/logo.png"}).Text, "skill://s/logo.png")
	expect.Contains(t, c.Search(catalog.Query{Skill: "s/big.txt"}).Text, "the limit is")
}
