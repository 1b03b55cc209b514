// Package catalog is an immutable view of tools and skills: their names in scripts, their
// TypeScript signatures, and the index that search ranks them with.
package catalog

import "encoding/json"

// Tool is one downstream tool. It is never changed once it is listed.
type Tool struct {
	Server       string          `json:"server"`
	Name         string          `json:"name"`
	Title        string          `json:"title,omitempty"`
	Description  string          `json:"description,omitempty"`
	InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	// These hold only what the tool declares. Writes is a readOnlyHint of false.
	ReadOnly    bool `json:"readOnly,omitempty"`
	Writes      bool `json:"writes,omitzero"`
	Destructive bool `json:"destructive,omitempty"`
	// HasLookalike is set when another tool of the server differs only in separators or letter case.
	HasLookalike bool `json:"-"`
	// Operation is set for a tool that comes from an OpenAPI document.
	Operation *Operation `json:"operation,omitempty"`
}

// ID is "server/tool" in the original spelling.
func (t *Tool) ID() string { return t.Server + "/" + t.Name }

// Operation says where an OpenAPI tool leads.
type Operation struct {
	Method string   `json:"method"`
	Path   string   `json:"path"`
	Tags   []string `json:"tags,omitempty"`
	// Examples lists the bodies that the document shows.
	Examples json.RawMessage `json:"examples,omitempty"`
}

// Server is one source of tools, as one caller may see it.
type Server struct {
	Name         string
	Description  string
	Instructions string
	Tools        []*Tool
	// Resources are some that the caller may read. ResourceCount counts all, without the templates.
	Resources     []Resource
	ResourceCount int
	// Unavailable says why the tools are not known, such as "still starting". Empty when they are.
	Unavailable string
}

// Rule is a gate in plain words.
type Rule struct {
	// Tools are globs over "server/tool".
	Tools []string
	// Text is a sentence for the model: when the gate refuses, and the way through.
	Text  string
	Code  string
	Skill string
	// Spares, if set, reports whether a tool that Tools match can never meet the gate's condition.
	Spares func(*Tool) bool
}

func (r Rule) bearsOn(tool *Tool) bool {
	return MatchAny(r.Tools, tool.ID()) && (r.Spares == nil || !r.Spares(tool))
}
