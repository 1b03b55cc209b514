package tokens

import "math"

// What a token costs, as a multiple of an uncached input token.
const (
	cacheReadWeight  = 0.1
	cacheWriteWeight = 1.25
	outputWeight     = 5
)

// Cost is what a conversation takes, in tokens.
type Cost struct {
	Turns int `json:"turns"`
	// Searches counts the calls of search, and Misses those that were needed because one missed.
	Searches int `json:"searches"`
	Misses   int `json:"misses"`
	// Definitions is what stands in the context on every turn.
	Definitions int `json:"definitions"`
	// Peak is the largest context. Input and Output are summed over the turns.
	Peak   int `json:"peakContext"`
	Input  int `json:"input"`
	Output int `json:"output"`
	// CachedInput is Input weighted for prompt caching. Weighted adds Output at its higher price.
	CachedInput int `json:"cachedInput"`
	Weighted    int `json:"weighted"`
}

// plus adds the cost of another conversation.
func (c Cost) plus(d Cost) Cost {
	return Cost{
		Turns: c.Turns + d.Turns, Searches: c.Searches + d.Searches, Misses: c.Misses + d.Misses,
		Definitions: max(c.Definitions, d.Definitions), Peak: max(c.Peak, d.Peak), Input: c.Input + d.Input, Output: c.Output + d.Output,
		CachedInput: c.CachedInput + d.CachedInput, Weighted: c.Weighted + d.Weighted,
	}
}

// conversation adds up what a model reads and writes. At each turn it reads all that came before.
type conversation struct {
	cost Cost
	// context is what the next turn reads, and cached the part of it that an earlier one has read.
	context, cached int
	cachedInput     float64
}

// newConversation takes the definitions as cached already, which is the flat list's best case.
func newConversation(definitions, prompt int) *conversation {
	return &conversation{cost: Cost{Definitions: definitions}, context: definitions + prompt, cached: definitions}
}

// turn is one reply of the model: it writes its calls or its answer, and the results follow.
func (c *conversation) turn(written, results int) {
	c.cachedInput += cacheReadWeight*float64(c.cached) + cacheWriteWeight*float64(c.context-c.cached)
	c.cost.Turns++
	c.cost.Input += c.context
	c.cost.Output += written
	c.cost.Peak = c.context + written
	c.cost.CachedInput = int(math.Round(c.cachedInput))
	c.cost.Weighted = c.cost.CachedInput + outputWeight*c.cost.Output
	c.cached = c.context
	c.context += written + results
}
