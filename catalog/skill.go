package catalog

// Skill is a procedure in the Agent Skills format.
type Skill struct {
	Name        string
	Description string
	// Body is the Markdown after the front matter.
	Body string
	// Dir is the folder that holds SKILL.md and the bundled files.
	Dir string
	// Requires names the skills to read first.
	Requires []string
}
