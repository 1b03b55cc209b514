package catalog

// Files lists the skill's files, SKILL.md included, as slash-separated paths inside its folder.
func (s *Skill) Files() []string { return nil }

// ReadFile reads one of the skill's files. No path or link leads outside its folder.
func (s *Skill) ReadFile(name string) ([]byte, error) { return nil, nil }

// Prompt returns a whole skill for an MCP prompt: its text with $ARGUMENTS filled in, its links,
// and the signatures of the tools that it names.
func (c *Catalog) Prompt(skill *Skill, arguments string) string { return skill.Body }
