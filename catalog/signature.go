package catalog

import (
	"cmp"
	"slices"
	"strings"

	"codemode/catalog/internal/typescript"
	"codemode/catalog/texts"
)

// The sizes, in bytes, to which a signature's types are folded. Its description may take half as much again.
const (
	usualSize = 2400
	smallSize = 900
	tinySize  = 300
	wholeSize = typescript.MaxBytes
)

// The sizes, in bytes, of the parts of a signature on one line.
const (
	lineSize    = 240
	resultSize  = 200
	summarySize = 100
	// shortDescription is the longest that a hit on one line shows whole.
	shortDescription = 160
)

// Signature renders a tool as TypeScript, under the spelling that reaches it, with its description,
// the rules on it and the skills that use it. Large types are folded, with the way to open them.
// The tool need not be in the catalog.
func (c *Catalog) Signature(tool *Tool) string { return c.signature(tool, style{size: usualSize}) }

// style is how a signature is written.
type style struct {
	size int
	// hint replaces the usual way to open a folded signature.
	hint string
	// inSkill leaves out the skills that use the tool: the reader has found one.
	inSkill bool
	// ranked says less of the routine parameters, for a hit that was not asked for by name.
	ranked bool
}

func (c *Catalog) signature(tool *Tool, s style) string {
	size := s.size
	types := c.types(tool, s)
	full := strings.TrimSpace(cmp.Or(tool.Description, tool.Title))
	description := texts.Clip(full, size/2)
	folded := types.Folded || description != full

	remarks := traits(tool)
	if shape := c.shapeOf(tool); types.Result == "" && shape != nil {
		var whole bool
		types.Result, whole = shape.within(size / 2)
		folded = folded || !whole
		remarks = append(remarks, shape.provenance())
	}
	if !s.inSkill {
		remarks = append(remarks, c.skillsRemark(tool))
	}

	var b strings.Builder
	b.WriteString(typescript.Comment(description))
	b.WriteString(typescript.Comment(strings.Join(remarks, " ")))
	b.WriteString(c.ruleComments(tool))
	if folded {
		b.WriteString(typescript.Comment(cmp.Or(s.hint, "Shortened. In full: "+searchCall("query", c.queryName(tool)))))
	}
	b.WriteString(c.call(tool, types.Parameter) + ": Promise<" + cmp.Or(types.Result, "unknown") + ">" + types.Aliases)
	return b.String()
}

func (c *Catalog) ruleComments(tool *Tool) string {
	var comments string
	for _, rule := range c.rulesNear(tool.Server) {
		if rule.bearsOn(tool) {
			comments += typescript.Comment("Rule: " + rule.sentence())
		}
	}
	return comments
}

// line is how an answer shows one of its lesser hits: the short signature with the result's type and
// the start of the description, below the rules on the tool.
func (c *Catalog) line(tool *Tool) string {
	line := c.ShortSignature(tool)
	if result := c.ShortResult(tool); result != "" {
		line += ": Promise<" + result + ">"
	}
	remarks := []string{tool.Summary(summarySize)}
	// A second sentence often says what the tool returns, and costs less than a second search for it.
	if tool.Description != "" && len(tool.Description) <= shortDescription {
		remarks[0] = strings.TrimRight(brief(strings.TrimSpace(tool.Description), shortDescription), ".")
	}
	if isDeprecated(tool) && !deprecation().MatchString(remarks[0]) {
		remarks = append(remarks, "(deprecated)")
	}
	if tool.Destructive && !tool.ReadOnly {
		remarks = append(remarks, "(destructive)")
	}
	if shape := c.shapeOf(tool); shape != nil && shape.Seen == 1 && len(tool.OutputSchema) == 0 {
		remarks = append(remarks, "(result type from one call)")
	}
	comment := strings.TrimSpace(strings.Join(remarks, " "))
	if skills := c.skillsRemark(tool); skills != "" {
		comment = strings.TrimPrefix(strings.TrimSuffix(comment, ".")+". "+skills, ". ")
	}
	if comment = typescript.OneLine(comment); comment != "" {
		line += " // " + comment
	}
	return c.ruleComments(tool) + line
}

// ShortResult is the declared or observed type of a tool's result on one line, or "" if none is known.
func (c *Catalog) ShortResult(tool *Tool) string {
	result := typescript.ResultLine(c.renderable(tool, false), resultSize)
	if shape := c.shapeOf(tool); result == "" && shape != nil {
		result, _ = shape.within(resultSize)
	}
	return result
}

func (c *Catalog) skillsRemark(tool *Tool) string {
	if skills := c.skillsByTool()[tool]; len(skills) > 0 {
		return "Used in skills: " + listSome(skills, 3) + "."
	}
	return ""
}

// ShortSignature renders a tool on one line, with what a call needs and no more:
//
//	github.list_issues({owner, repo, state?: "open" | "closed", perPage?: number})
//
// A member with no type is a string. Large types are folded, optional members first.
func (c *Catalog) ShortSignature(tool *Tool) string {
	return c.call(tool, typescript.Line(c.renderable(tool, true), lineSize))
}

// call writes a call of the tool with the parameter between its brackets.
func (c *Catalog) call(tool *Tool, parameter string) string {
	spelling := c.Spelling(tool)
	switch {
	case !strings.HasPrefix(spelling, openCall):
		return spelling + "(" + parameter + ")"
	case parameter == "":
		return spelling + ")"
	}
	return spelling + ", " + parameter + ")"
}

func (c *Catalog) types(tool *Tool, s style) typescript.Function {
	const worthCaching = 4 << 10
	render := func() typescript.Function { return typescript.Render(c.renderable(tool, s.ranked), s.size) }
	if s.size != usualSize || len(tool.InputSchema)+len(tool.OutputSchema) < worthCaching || c.Tool(tool.Server, tool.Name) != tool {
		return render()
	}
	key := struct {
		tool   *Tool
		ranked bool
	}{tool, s.ranked}
	cached, ok := c.largeTypes.Load(key)
	if !ok {
		cached = render()
		c.largeTypes.Store(key, cached)
	}
	return cached.(typescript.Function)
}

func (c *Catalog) renderable(tool *Tool, withRoutine bool) typescript.Tool {
	renderable := typescript.Tool{Name: tool.Name, Input: tool.InputSchema, Output: tool.OutputSchema}
	if server := c.servers[tool.Server]; server != nil && withRoutine {
		server.routineOnce.Do(func() { server.routine = routineParameters(server.Tools) })
		renderable.Routine = server.routine
	}
	return renderable
}

// rulesNear returns the rules that may be on a server's tools, so that a signature need not try all.
func (c *Catalog) rulesNear(serverName string) []Rule {
	server := c.servers[serverName]
	if server == nil {
		return c.source.Rules
	}
	server.rulesOnce.Do(func() {
		server.rules = slices.DeleteFunc(slices.Clone(c.source.Rules), func(rule Rule) bool {
			return !slices.ContainsFunc(rule.Tools, func(glob string) bool {
				start, _, _ := strings.Cut(glob, "*")
				return strings.HasPrefix(start, serverName+"/") || strings.HasPrefix(serverName, start)
			})
		})
	})
	return server.rules
}

func (c *Catalog) shapeOf(tool *Tool) *Shape {
	if c.source.Observed == nil {
		return nil
	}
	return c.source.Observed(tool.ID())
}

func traits(tool *Tool) []string {
	var traits []string
	if tool.Operation != nil && !strings.Contains(tool.Description, tool.Operation.Path) {
		traits = append(traits, strings.ToUpper(tool.Operation.Method)+" "+tool.Operation.Path)
	}
	switch {
	case tool.ReadOnly:
		traits = append(traits, "Read-only.")
	case tool.Destructive:
		traits = append(traits, "Destructive.")
	}
	return traits
}

// sentence is the rule's text, with its code and skill unless the text has them.
func (r Rule) sentence() string {
	text := typescript.OneLine(r.Text)
	if !strings.Contains(text, r.Code) {
		text += " Code: " + r.Code + "."
	}
	if r.Skill != "" && (!strings.Contains(text, "skill") || !strings.Contains(text, r.Skill)) {
		text += " Read " + searchCall("skill", r.Skill) + "."
	}
	return text
}

// queryName is the name by which a query asks for exactly this tool.
func (c *Catalog) queryName(tool *Tool) string {
	if spelling := c.Spelling(tool); !strings.Contains(spelling, `"`) {
		return spelling
	}
	return tool.ID()
}

func searchCall(argument, value string) string {
	return "search({" + argument + ": " + typescript.Quote(value) + "})"
}
