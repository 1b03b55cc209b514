package catalog

import (
	"sync"

	"codemode/catalog/internal/typescript"
	"codemode/catalog/texts"
)

// Skill is a procedure in the Agent Skills format. It is never changed once it is in a catalog.
type Skill struct {
	Name        string
	Description string
	// Body is the Markdown after the front matter.
	Body string
	// Dir is the folder that holds SKILL.md and the bundled files.
	Dir string
	// Requires names the skills to read first.
	Requires []string
	// BodyLine is the number of lines in SKILL.md before the body.
	BodyLine int

	parse  sync.Once
	parsed outline
}

// Summary is the description on one line, shortened to about so many bytes.
func (s *Skill) Summary(bytes int) string { return brief(s.Description, bytes) }

// brief puts a text from elsewhere on one line of about so many bytes.
func brief(text string, bytes int) string { return typescript.OneLine(texts.Clip(text, bytes)) }
