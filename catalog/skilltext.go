package catalog

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	argumentsMark   = "$ARGUMENTS"
	maxListedSkills = 40
	maxListedFiles  = 40
)

func (c *Catalog) skillNames() []string {
	names := make([]string, len(c.source.Skills))
	for i, skill := range c.source.Skills {
		names[i] = skill.Name
	}
	return names
}

// readSkill answers NAME, NAME/PATH, and either with #PAGE.
func (c *Catalog) readSkill(request string, b budget) Answer {
	request, page := splitPage(strings.TrimPrefix(strings.TrimPrefix(request, "skill://"), "/"))
	name, file, _ := strings.Cut(request, "/")
	skill := c.skills[name]
	if skill == nil {
		skill = c.skills[strings.ToLower(name)]
	}
	switch {
	case len(c.skills) == 0:
		return failure("There is no skill %s: no skills are available.", quoteSome(name))
	case skill == nil:
		names := c.skillNames()
		return failure("There is no skill %s.%s\nSkills: %s.", quoteSome(name), suggest(name, names), listSome(names, maxListedSkills))
	case file != "" && file != skillFile:
		return readSkillFile(skill, file, page, b)
	}

	tools, about := c.toolsOf(skill), c.skillText(skill, skill.Body)
	// Smaller signatures are better than a second page. If there must be one, they keep their size.
	text := paragraphs(about, c.signatures(tools, usualSize))
	if !b.fits(text) {
		if smaller := paragraphs(about, c.signatures(tools, smallSize)); b.fits(smaller) {
			text = smaller
		}
	}
	answer := b.page(text, page, "skill", skill.Name)
	if !answer.Failed {
		answer.Skills = []string{skill.Name}
		for _, tool := range tools {
			answer.Hits = append(answer.Hits, tool.ID())
		}
	}
	return answer
}

func readSkillFile(skill *Skill, file string, page int, b budget) Answer {
	data, err := skill.ReadFile(file)
	if err != nil {
		return failure("Cannot read %v. Its files: %s.", err, listSome(skill.Files(), maxListedFiles))
	}
	if !utf8.Valid(data) {
		return failure("%s is not UTF-8 text. It is the resource skill://%s/%s.", quoteSome(file), skill.Name, file)
	}
	answer := b.page(string(bytes.TrimPrefix(data, []byte("\ufeff"))), page, "skill", skill.Name+"/"+file)
	if answer.Text == "" {
		answer.Text = "The file is empty."
	}
	answer.Skills = []string{skill.Name}
	return answer
}

// Prompt returns a whole skill for an MCP prompt: its text with $ARGUMENTS filled in, its links,
// and the signatures of the tools that it names. Arguments that the text has no place for follow it.
func (c *Catalog) Prompt(skill *Skill, arguments string) string {
	body := strings.ReplaceAll(skill.Body, argumentsMark, arguments)
	if arguments != "" && !strings.Contains(skill.Body, argumentsMark) {
		body = paragraphs(strings.TrimSpace(body), "ARGUMENTS: "+arguments)
	}
	return paragraphs(c.skillText(skill, body), c.signatures(c.toolsOf(skill), usualSize))
}

// skillText surrounds a skill's body with what to read before and after it. It names only skills
// that are in the catalog.
func (c *Catalog) skillText(skill *Skill, body string) string {
	var first, linked, after []string
	for _, name := range c.prerequisites(skill) {
		first = append(first, searchCall("skill", name))
	}
	names := slices.Clone(skill.outline().codeSpans)
	for _, link := range skill.Links() {
		names = append(names, link.Skill)
	}
	for _, name := range names {
		if c.skills[name] != nil && name != skill.Name && !slices.Contains(linked, name) {
			linked = append(linked, name)
		}
	}
	if len(linked) > 0 {
		after = append(after, "Linked skills, read with search({skill: NAME}): "+strings.Join(linked, ", "))
	}
	if files := slices.DeleteFunc(skill.Files(), func(name string) bool { return strings.EqualFold(name, skillFile) }); len(files) > 0 {
		after = append(after, "Files, read with "+searchCall("skill", skill.Name+"/PATH")+": "+listSome(files, maxListedFiles))
	}
	var absent []string
	for _, mention := range c.Mentions(skill) {
		if mention.Tool == nil {
			absent = append(absent, c.serverSpelling(mention.Server)+"."+mention.Name)
		}
	}
	if slices.Sort(absent); len(absent) > 0 {
		after = append(after, "Named here, but not available now: "+listSome(slices.Compact(absent), maxListedFiles))
	}
	head := "Skill: " + skill.Name
	if len(first) > 0 {
		head += "\nRead first, unless you have: " + strings.Join(first, ", ")
	}
	return paragraphs(head, strings.TrimSpace(body), strings.Join(after, "\n"))
}

// prerequisites lists the skills to read first, with theirs before them.
func (c *Catalog) prerequisites(skill *Skill) []string {
	var order []string
	seen := map[*Skill]bool{skill: true}
	var visit func(*Skill)
	visit = func(s *Skill) {
		for _, name := range s.Requires {
			if required := c.skills[name]; required != nil && !seen[required] {
				seen[required] = true
				visit(required)
				order = append(order, name)
			}
		}
	}
	visit(skill)
	return order
}

func (c *Catalog) signatures(tools []*Tool, size int) string {
	if len(tools) == 0 {
		return ""
	}
	parts := []string{"The tools that it names:"}
	for _, tool := range tools {
		parts = append(parts, c.signature(tool, style{size: size, inSkill: true}))
	}
	return paragraphs(parts...)
}
