package catalog

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode"

	"codemode/catalog/internal/typescript"
	"codemode/catalog/texts"
)

// settling is how long a catalog stays the latest before it is embedded unasked. That keeps the work
// out of a start, and out of a short command.
const settling = 2 * time.Second

// embedSoon fills the model's cache in the background. The vectors stay in memory only once they
// are searched, so this has a list of its own.
func (index *Index) embedSoon(c *Catalog) {
	timer := time.AfterFunc(settling, func() {
		_ = index.Model.NewList(c.sentences).Wait(context.Background()) // A search meets the same fault, and logs it.
	})
	if earlier, ok := index.embedding.Swap(c.source.Viewer, timer); ok {
		earlier.(*time.Timer).Stop()
	}
}

// Embed returns when the index's model has embedded every tool and skill, or with what is wrong
// with the model. Searches do not need it: until then they rank by words.
func (c *Catalog) Embed(ctx context.Context) error {
	if c.meanings == nil {
		return nil
	}
	return c.meanings.Wait(ctx)
}

// sentences are what the model reads of each tool, and after them of each skill.
func (c *Catalog) sentences() []string {
	const descriptionBytes, maxParameters = 200, 10
	var sentences []string
	for _, tool := range c.tools() {
		var parameters []string
		typescript.Parameters(tool.InputSchema, func(name, _ string, _ []string) bool {
			parameters = append(parameters, spoken(name))
			return len(parameters) < maxParameters
		})
		description := brief(cmp.Or(tool.Description, tool.Title), descriptionBytes)
		sentences = append(sentences, spoken(tool.Server)+" "+spoken(tool.Name)+": "+description+" ("+strings.Join(parameters, ", ")+")")
	}
	for _, skill := range c.source.Skills {
		sentences = append(sentences, spoken(skill.Name)+": "+skill.Summary(2*descriptionBytes))
	}
	return sentences
}

// spoken writes a name as words.
func spoken(name string) string {
	return strings.Join(texts.Words(texts.Clip(name, texts.MaxNameBytes)), " ")
}

// similarities returns, for each need, its cosine with every tool and skill, or nil where words alone rank.
func (c *Catalog) similarities(needs []string) [][]float32 {
	const readBytes = 1000
	all := make([][]float32, len(needs))
	var readable []string
	var positions []int
	for i, need := range needs {
		need = texts.Clip(need, readBytes)
		if isLatin(need) {
			readable = append(readable, need)
			positions = append(positions, i)
		}
	}
	if c.meanings == nil || len(readable) == 0 {
		return all
	}
	for i, similarities := range c.meanings.Similarities(readable...) {
		all[positions[i]] = similarities
	}
	return all
}

// isLatin reports whether the model can read a text. It knows English, and would only blur the
// ranking of a request in another script. A quoted name in one does no harm.
func isLatin(text string) bool {
	const latinForEachOther = 20
	latin, other := 0, 0
	for _, r := range text {
		if unicode.Is(unicode.Latin, r) {
			latin++
		} else if unicode.IsLetter(r) {
			other++
		}
	}
	return latin > latinForEachOther*other
}
