package console_test

import (
	"testing"

	"codemode/internal/testkit"
)

func TestSkills(t *testing.T) {
	t.Parallel()
	f := prepare(t)
	testkit.WriteFiles(t, f.dir, stockSkill)
	b := f.start("mcpServers: {mock: {url: MOCK, disabledTools: [push]}}\nskills: [./skills]\n" + needsApproval).open()
	b.visit("Skills")
	b.see(".skill | Keep the stock up to date", ".skill .badge | mock/rows", ".skill .badge.warn | mock/push off", ".skill .badge.bad | mock/vanished missing",
		".skill dd | mock/write needs approval", ".skill dd | needs_a_look", ".skill .notice.warn | vanished", ".skill .notice.warn | skills/stock/SKILL.md:6")
	b.fill("input[type=search]", "nothing like it")
	b.see(".empty | No such skill")
}

func TestSkillsStayCurrentAndFollowTheTenant(t *testing.T) {
	t.Parallel()
	f := prepare(t)
	testkit.WriteFiles(t, f.dir, stockSkill)
	f = f.start(oneServer + "skills: [./skills]\ntenants: {acme: {tools: [mock/rows], skills: [stock]}, all: {tools: ['*']}}")
	f.agent(f.agentKey("all")).Execute(t, "return mock.echo({})")
	b := f.open()
	b.visit("Skills")
	b.click(".skill summary")
	testkit.WriteFiles(t, f.dir, map[string]string{
		"skills/stock/SKILL.md":  "---\nname: stock\ndescription: Count the stock.\n---\nRead `mock.rows` twice, then `mock.write`.\n",
		"skills/broken/SKILL.md": "---\nname: broken\n---\n",
	})
	b.see(".skill | Count the stock", ".skill-text | twice", ".skill summary:focus", ".notice | skills/broken/SKILL.md")

	b.choose("Tenant", "acme")
	b.see(".skill .badge.warn | mock/write not for this tenant")
	b.miss(".skill .badge.warn | mock/rows")
	b.choose("Tenant", "all")
	b.see(".empty | No skills for all")
}
