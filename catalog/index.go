package catalog

import (
	"hash/maphash"
	"strings"
	"sync"

	"codemode/catalog/internal/rank"
	"codemode/catalog/internal/typescript"
	"codemode/catalog/meaning"
	"codemode/catalog/texts"
)

// Index holds indexed tools and skills for any number of catalogs, so that each is indexed once.
// What other catalogs hold never changes a catalog's results. The zero value is ready to use.
type Index struct {
	// Model ranks by meaning, beside words. It may be nil. Set it before the first catalog is made.
	Model *meaning.Model
	// embedding holds a *time.Timer by viewer, for the embedding of its latest catalog.
	embedding sync.Map

	pool rank.Pool
	once sync.Once
	seed maphash.Seed
}

func (c *Catalog) openCollection() *rank.Collection {
	index := c.source.Index
	if index == nil {
		index = &Index{}
	}
	index.once.Do(func() { index.seed = maphash.MakeSeed() })
	return index.pool.Open(c.source.Viewer, documents{c.tools(), c.source.Skills, index.seed})
}

// documents presents the tools, and after them the skills, to the index.
type documents struct {
	tools  []*Tool
	skills []*Skill
	seed   maphash.Seed
}

// Only so much of each text is indexed, which bounds the cost of one tool.
const (
	indexedSummary     = 240
	indexedDescription = 4000
	indexedDetails     = 1500
	indexedParameter   = 160
)

func (d documents) Len() int { return len(d.tools) + len(d.skills) }

func (d documents) Key(i int) uint64 {
	if i >= len(d.tools) {
		skill := d.skills[i-len(d.tools)]
		return maphash.Comparable(d.seed, [...]string{skill.Name, skill.Description, skill.Body})
	}
	tool := d.tools[i]
	return maphash.Comparable(d.seed, [...]string{tool.Name, tool.Title, tool.Description, group(tool)}) ^
		maphash.Bytes(d.seed, tool.InputSchema)
}

func (d documents) Document(i int) rank.Document {
	if i >= len(d.tools) {
		skill := d.skills[i-len(d.tools)]
		// All of a skill's description is written to be matched, not only its start.
		return rank.Document{
			rank.Name:    texts.Clip(skill.Name, texts.MaxNameBytes),
			rank.Summary: texts.Clip(skill.Description, indexedDescription),
			rank.Details: texts.Clip(strings.Join(skill.outline().headings, " "), indexedDetails),
		}
	}
	tool := d.tools[i]
	summary, rest := firstSentence(texts.Clip(strings.TrimSpace(tool.Description), indexedDescription))
	if len(summary) > indexedSummary {
		cut := len(strings.TrimSuffix(texts.Clip(summary, indexedSummary), "…"))
		summary, rest = summary[:cut], summary[cut:]+" "+rest
	}
	if texts.Fold(tool.Title) != texts.Fold(tool.Name) && !strings.Contains(summary, tool.Title) {
		summary += " " + texts.Clip(tool.Title, indexedSummary)
	}
	return rank.Document{
		rank.Name:        texts.Clip(tool.Name, texts.MaxNameBytes),
		rank.Summary:     summary,
		rank.Description: rest,
		rank.Group:       texts.Clip(group(tool), indexedDetails),
		rank.Details:     parameterWords(tool),
	}
}

func group(tool *Tool) string {
	// People write "git-hub" as one word too.
	server := tool.Server
	if strings.ContainsAny(server, "-_. ") {
		server += " " + texts.Fold(server)
	}
	if tool.Operation == nil {
		return server
	}
	return server + " " + strings.Join(tool.Operation.Tags, " ") + " " + tool.Operation.Path
}

func parameterWords(tool *Tool) string {
	var words strings.Builder
	typescript.Parameters(tool.InputSchema, func(name, description string, choices []string) bool {
		for _, text := range []string{name, description, strings.Join(choices, " ")} {
			words.WriteString(texts.Clip(text, indexedParameter))
			words.WriteByte(' ')
		}
		return words.Len() < indexedDetails
	})
	return words.String()
}

func firstSentence(text string) (first, rest string) {
	end := len(text)
	for _, stop := range []string{". ", ".\n", "\n\n", "。"} {
		if at := strings.Index(text[:end], stop); at >= 0 {
			end = at + len(stop)
		}
	}
	return text[:end], text[end:]
}
