package skills_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codemode/catalog"
	"codemode/catalog/skills"
	"codemode/internal/testkit"
)

func file(name, more, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: About %[1]s.\n%s---\n%s", name, more, body)
}

func load(t *testing.T, files map[string]string) ([]*catalog.Skill, []skills.Problem) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, files)
	return skills.Load([]string{dir})
}

// expect checks that there is one problem for each text, and no other.
func expect(t *testing.T, problems []skills.Problem, texts ...string) {
	t.Helper()
	for _, text := range texts {
		at := slices.IndexFunc(problems, func(p skills.Problem) bool { return strings.Contains(filepath.ToSlash(p.String()), text) })
		if at < 0 {
			t.Errorf("no problem says %q", text)
			continue
		}
		problems = slices.Delete(problems, at, at+1)
	}
	for _, problem := range problems {
		t.Errorf("unexpected: %s", problem)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := "---\nname: a\ndescription: >-\n  Use when:\n  asked\nallowed-tools: [Read]\nmetadata:\n  version: 1.0\n  requires: b, c\n---\nOne\n---\nTwo\n"
	utf16 := "\xff\xfe"
	for _, char := range []byte(clean) {
		utf16 += string([]byte{char, 0})
	}
	for name, text := range map[string]string{
		"clean": clean, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16": utf16,
		"spaces": "\n" + strings.Replace(clean, "---\n", "--- \n", 2), "list": strings.Replace(clean, "b, c", "[b, c]", 1),
		"dots": strings.Replace(clean, "---\nOne", "...\nOne", 1),
	} {
		loaded, problems := load(t, map[string]string{"group/a/skill.md": text})
		expect(t, problems)
		if len(loaded) != 1 || loaded[0].Description != "Use when: asked" || loaded[0].Body != "One\n---\nTwo\n" || !slices.Equal(loaded[0].Requires, []string{"b", "c"}) {
			t.Errorf("%s: %+v", name, loaded)
		}
	}
}

func TestFrontMatterAsPeopleWriteIt(t *testing.T) {
	const name, plain = "---\nname: a\n", "description: Ship it.\n"
	for _, c := range []struct{ header, description, requires, advice string }{
		{name + plain + "argument-hint: [version] [channel]\n", "Ship it.", "", ":4: advice: the value of argument-hint"},
		{name + "when: Use it: often\n" + plain, "Ship it.", "", ":3: advice"},
		{name + plain + "allowed-tools: *\n", "Ship it.", "", ":4: advice"},
		{name + "description: Use when: asked,\n  or: told\n", "Use when: asked, or: told", "", ":3: advice"},
		{name + "description: [beta] Ship it\n", "[beta] Ship it", "", ":3: advice"},
		{name + "description: [beta]\n", "[beta]", "", ":3: advice"},
		{name + "description: `ship` it\n", "`ship` it", "", ":3: advice"},
		{name + "description: \"Say \"go\" first\"\n", `Say "go" first`, "", ":3: advice"},
		{name + "description:Ship it.\n", "Ship it.", "", ":3: advice"},
		{name + "description: Fix issue #123 first\n", "Fix issue #123 first", "", ":3: advice"},
		{name + "description: Write C# code # reword this\n#version: 2\n", "Write C# code", "", ""},
		{name + "description: 'Fix #123'\n", "Fix #123", "", ""},
		{name + "description: |\n  Fix #123\n  now: yes\n", "Fix #123\nnow: yes", "", ""},
		{name + plain + "metadata:\n\trequires: b\n", "Ship it.", "b", ":5: advice: YAML allows no tabs"},
		{name + plain + "metadata:\n  note: a: b\n  requires: [b]\n", "Ship it.", "b", ":5: advice"},
		{"---\nName: a\nDESCRIPTION:\tShip it.\nMetadata: {Requires: b}\n", "Ship it.", "b", ""},
		{name + "description: Old.\n" + plain, "Ship it.", "", ":4: advice: description is also set on line 3"},
		{"<!-- made by\n---\na tool -->\n# lint: off\n" + name + plain + "x: a: b\n", "Ship it.", "", ":8: advice"},
		{"---\n{\"name\": \"a\", \"description\": \"Ship it.\"}\n", "Ship it.", "", ""},
	} {
		for _, end := range []string{"\n", "\r"} {
			loaded, problems := load(t, map[string]string{"a/SKILL.md": strings.ReplaceAll(c.header+"---\nBody\n", "\n", end)})
			if len(loaded) != 1 {
				t.Errorf("%q: %v", c.header, problems)
				continue
			}
			skill := loaded[0]
			if skill.Description != c.description || strings.Join(skill.Requires, " ") != c.requires || skill.BodyLine != strings.Count(c.header, "\n")+1 {
				t.Errorf("%q: %+v", c.header, skill)
			}
			expect(t, problems, slices.DeleteFunc([]string{c.advice}, func(text string) bool { return text == "" })...)
		}
	}
}

func TestBrokenSkillCostsOnlyItself(t *testing.T) {
	loaded, problems := load(t, map[string]string{
		"good/SKILL.md": file("good", "", ""), "README.md": "", ".trash/SKILL.md": "",
		"bare/SKILL.md": "# Title", "open/SKILL.md": "---\nname: open\n", "yaml/SKILL.md": "---\n[\nname: yaml\n---\n",
		"silent/SKILL.md": "---\nname: silent\n---\n", "huge/SKILL.md": file("huge", "", strings.Repeat("x", 1<<20)),
		"colon/SKILL.md":   "---\nname: colon\ndescription: Use when: asked\n---\n",
		"long/SKILL.md":    "---\nname: long\ndescription: " + strings.Repeat("я", 1025) + "\n---\n",
		"folder/SKILL.md":  file("Other_Name", "", ""),
		"escape/SKILL.md":  file("../x", "", ""),
		"unnamed/SKILL.md": "---\ndescription: x\nmetadata: text\n---\n",
	})
	var names []string
	for _, skill := range loaded {
		names = append(names, skill.Name)
	}
	if want := []string{"Other_Name", "colon", "escape", "good", "long", "unnamed"}; !slices.Equal(names, want) {
		t.Errorf("loaded %q, want %q", names, want)
	}
	expect(t, problems, "bare/SKILL.md: not loaded: it has no front matter", "open/SKILL.md: not loaded", "yaml/SKILL.md: not loaded: front matter: yaml: line",
		"no description", "the limit is 1048576", "put it in quotes", ":3: the description has 1025 characters", `:2: the name "Other_Name" differs from its folder`, "single hyphens",
		"the folder's name is used", "has no name", "metadata should be a map")
}

func TestSeveralFolders(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"team/a/SKILL.md": file("a", "", "ours"), "product/a/SKILL.md": file("a", "", ""), "b/SKILL.md": file("b", "", "")})
	var dirs []string
	for _, name := range []string{"team", "product", "team", "b", "missing"} {
		dirs = append(dirs, filepath.Join(dir, name))
	}
	loaded, problems := skills.Load(dirs)
	if len(loaded) != 2 || loaded[0].Body != "ours" {
		t.Errorf("loaded %+v", loaded)
	}
	expect(t, problems, `product/a/SKILL.md: not loaded: the name "a" is taken`, "missing: cannot read")
}

func servers(tools ...string) (list []*catalog.Server) {
	for _, id := range tools {
		name, tool, _ := strings.Cut(id, "/")
		if len(list) == 0 || list[len(list)-1].Name != name {
			list = append(list, &catalog.Server{Name: name})
		}
		if last := list[len(list)-1]; tool != "" {
			last.Tools = append(last.Tools, &catalog.Tool{Server: name, Name: tool})
		}
	}
	return list
}

func TestLint(t *testing.T) {
	const rule = "Never push a change to the main branch before you have read the whole diff of it and the build has passed on the server twice."
	const item = "## git\n- `push` - " + "one two three four five six seven eight nine ten one two three four five six seven eight nine ten\n  - `branch` - where\n"
	loaded, problems := load(t, map[string]string{
		"clean/SKILL.md": file("clean", "", item+"- `.gitignore.txt`\n- `git status`\n# More\nOn unread, see git.example.com, git/hooks, git.exe, [a](a%20b.md#top), "+
			"[b](https://example.com/x), [c](#top), [d](../owner/SKILL.md) and search({skill: \"NAME\"})."),
		"clean/a b.md":   "",
		"owner/SKILL.md": file("owner", "", rule+"\n\n"+item),
		"paste/SKILL.md": file("paste", "", "Intro.\n\n"+strings.Replace(strings.ToUpper(rule), " BRANCH ", " *branch*\n", 1)),
		"tools/SKILL.md": file("tools", "", "## git\n- `show_difs`\n\ngit.reset, mail.send, down.any,\nticket.get_ticket"),
		"links/SKILL.md": file("links", "metadata: {requires: claen links}\n", "[a](gone.md) [b](../ownr/SKILL.md) [c](../../etc/x) skill://clean/none.md"),
		"stray/SKILL.md": file("stray", "", "Use `jira.create_issue`, not `os.path`, `client.get_item(id)` or `notes.read_me.txt`.\n"+
			"```js\ncodemode.call('crm/lead'); page.get_title()\n```\n## wiki - pages\n- `get_ticket` - read\n## Helpers\n- `get_item`"),
		"long/SKILL.md": file("long", "", strings.Repeat("\n", 501)),
	})
	expect(t, problems)
	c := catalog.New(catalog.Source{
		Skills:  loaded,
		Servers: append(servers("git/push", "git/show_diff", "tickets/get_ticket"), &catalog.Server{Name: "down", Unavailable: "refused"}),
		Rules:   []catalog.Rule{{Code: "unread", Skill: "clean"}, {Code: "frozen", Skill: "owner"}, {Code: "lost", Skill: "ownre"}, {Code: "lonely"}},
	})
	expect(t, skills.Lint(c, skills.LintOptions{Disabled: servers("git/reset", "mail/")}),
		"tools/SKILL.md:6: names git.show_difs, which does not exist; nearest: show_diff", "tools/SKILL.md:8: names git.reset, which is disabled",
		"the server mail is disabled", "down, which cannot be checked: refused", ":9: names ticket.get_ticket, but there is no such server; nearest: tickets.get_ticket",
		":5: names jira.create_issue, but there is no such server", ":7: names crm/lead, but there is no such server",
		":10: names wiki.get_ticket, but there is no such server; nearest: tickets.get_ticket",
		"requires the skill claen, which does not exist; nearest: clean", "leads back to it", "gone.md, which is not a file of links",
		"skill ownr, which does not exist; nearest: owner", "outside the skill's folder", "none.md, which is not a file of clean",
		"paste/SKILL.md:7: a passage is copied between this skill and owner (line 5)", "advice: the body has 501 lines",
		"owner/SKILL.md: never mentions frozen", "gate lost: names the skill ownre, which does not exist; nearest: owner", "gate lonely: advice")
}

func FuzzSkill(f *testing.F) {
	f.Add(file("s", "metadata:\n  requires: [s]\n", "# git\n- `push`\n> 1. **``**\n[a](<../b c>) ![](%zz) git[\"x\"] skill://a/../b"))
	f.Add("---\ndescription: a: b\nmetadata: &m {requires: *m}\n---")
	dir := filepath.Join(f.TempDir(), "s")
	f.Fuzz(func(t *testing.T, text string) {
		testkit.WriteFiles(t, dir, map[string]string{"SKILL.md": text})
		loaded, problems := skills.Load([]string{dir})
		if len(loaded)+len(problems) == 0 {
			t.Fatal("neither loaded nor reported")
		}
		c := catalog.New(catalog.Source{Skills: loaded, Servers: servers("git/push")})
		skills.Lint(c, skills.LintOptions{})
		for _, skill := range loaded {
			if answer := c.Search(catalog.Query{Skill: skill.Name}); answer.Failed {
				t.Errorf("%q cannot be read: %s", skill.Name, answer.Text)
			}
		}
	})
}

func Example() {
	dir, _ := os.MkdirTemp("", "skills")
	defer os.RemoveAll(dir)
	_ = os.Mkdir(filepath.Join(dir, "release"), 0o700)
	_ = os.WriteFile(filepath.Join(dir, "release", "SKILL.md"), []byte("---\nname: release\ndescription: Ship it.\n---\nCall git.psuh."), 0o600)

	loaded, _ := skills.Load([]string{dir})
	git := &catalog.Server{Name: "git", Tools: []*catalog.Tool{{Server: "git", Name: "push"}}}
	for _, problem := range skills.Lint(catalog.New(catalog.Source{Servers: []*catalog.Server{git}, Skills: loaded}), skills.LintOptions{}) {
		fmt.Println(problem.Skill, problem.Line, problem.Message)
	}
	// Output: release 5 names git.psuh, which does not exist; nearest: push
}
