package metrics

import (
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tiktoken-go/tokenizer/codec"
)

const (
	rememberedChunks = 1 << 15
	// longestRemembered is the longest chunk whose count fits beside its hash.
	longestRemembered = 255
	countMask         = 0xff
)

// Tokenizer counts o200k_base tokens. It loads its vocabulary on first use, and is safe for concurrent use.
//
// Most of the library's time goes into the pattern that splits a text into pieces. So a text is first
// split at places where that pattern always splits, and the counts of those chunks are remembered.
type Tokenizer struct {
	library func() *codec.Codec
	seed    maphash.Seed
	// chunks holds 56 bits of a chunk's hash above its count.
	chunks [rememberedChunks]atomic.Uint64
}

// NewTokenizer does no work.
func NewTokenizer() *Tokenizer {
	return &Tokenizer{seed: maphash.MakeSeed(), library: sync.OnceValue(codec.NewO200kBase)}
}

// Load loads the vocabulary now, which takes about 20 ms.
func (t *Tokenizer) Load() { t.library() }

// Count is exact, at any size. Use Estimate for a text whose size has no bound.
func (t *Tokenizer) Count(text string) int {
	total, start := 0, 0
	for i := 1; i < len(text); i++ {
		if alwaysSplits(text, i) {
			total += t.countChunk(text[start:i])
			start = i
		}
	}
	return total + t.countChunk(text[start:])
}

// Estimate is exact up to 256 KiB. Of a larger text it counts a sample, at a bounded cost.
func (t *Tokenizer) Estimate(text []byte) int { return takeSample(text, exactSize).count(t) }

// alwaysSplits holds at the end of an ASCII word or number, and before a number. An apostrophe may
// begin a suffix such as 's, and how a run of white space splits depends on what follows it.
func alwaysSplits(text string, at int) bool {
	switch a, b := text[at-1], text[at]; {
	case a >= 0x80 || b >= 0x80:
		return false
	case isDigit(a):
		return !isDigit(b)
	case isLetter(a):
		return !isLetter(b) && b != '\''
	case a == ' ' && at > 1:
		return isDigit(b) && ' ' < text[at-2] && text[at-2] < 0x80
	default:
		return isDigit(b) && a > ' '
	}
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func (t *Tokenizer) countChunk(chunk string) int {
	switch {
	case len(chunk) <= 1:
		return len(chunk)
	case isDigit(chunk[0]) && isDigits(chunk):
		return (len(chunk) + 2) / 3 // every group of up to three digits is a token
	case len(chunk) > longestRemembered:
		return t.countAfresh(chunk)
	}
	hash := maphash.String(t.seed, chunk)
	slot := &t.chunks[hash%rememberedChunks]
	if entry := slot.Load(); entry&^countMask == hash&^countMask {
		return int(entry & countMask)
	}
	n := t.countAfresh(chunk)
	if n <= countMask {
		slot.Store(hash&^countMask | uint64(n))
	}
	return n
}

func isDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return true
}

func (t *Tokenizer) countAfresh(text string) int {
	count, _ := t.library().Count(text) // it fails only at a time limit, and there is none
	// The library passes over DEL, which costs a model a token.
	return count + strings.Count(text, "\x7f")
}
