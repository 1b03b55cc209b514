package catalog

import (
	"fmt"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"
)

// budget is a number of tokens, with the means to count them.
type budget struct {
	tokens int
	count  func(string) int
}

// bytesPerToken is more than any text of use averages, so that a text over tokens × bytesPerToken
// bytes can be taken as over the budget without counting.
const bytesPerToken = 8

// fits avoids counting where it can: the tokenizer is slow to load, and costs more than a search.
func (b budget) fits(text string) bool {
	if len(text) <= b.tokens {
		return true
	}
	return len(text) <= b.tokens*bytesPerToken &&
		(mostTokens(text) <= b.tokens || b.count != nil && b.count(text) <= b.tokens)
}

// mostTokens is an upper bound on the o200k_base tokens of a text. No token is shorter than a byte.
// And in a word whose every pair of letters is a token, as is a space with a letter, no two one-byte
// tokens are left side by side: it has at most two tokens in three bytes.
func mostTokens(text string) int {
	isLower := func(i int) bool { return i < len(text) && 'a' <= text[i] && text[i] <= 'z' }
	tokens := len(text)
	for start := 0; start < len(text); start++ {
		if !isLower(start) {
			continue
		}
		end := start
		for isLower(end) {
			end++
		}
		// An apostrophe or a letter of another script may move the word's borders.
		bounded := (start == 0 || text[start-1] != '\'') && (end == len(text) || text[end] != '\'' && text[end] < utf8.RuneSelf)
		if bounded && pairsAreTokens(text[start:end]) {
			length := end - start
			if start > 0 && text[start-1] == ' ' {
				length++
			}
			tokens -= length - (2*length+1)/3
		}
		start = end
	}
	return tokens
}

func pairsAreTokens(word string) bool {
	return !strings.ContainsAny(word, "jqxz") && !strings.Contains(word, "gk")
}

// head returns the longest start of text that fits together with the note, in whole lines if that
// wastes little. It holds at least one character, so that paging always moves on.
func (b budget) head(text, note string) string {
	const precision = 32
	most := min(len(text), b.tokens*bytesPerToken)
	step := max(1, most/precision)
	cut := func(steps int) string {
		end := min(steps*step, most)
		for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		if line := strings.LastIndexByte(text[:end], '\n'); line > end/2 {
			end = line + 1
		}
		return text[:end]
	}
	if head := cut(largestThatFits(most/step+1, func(steps int) bool { return b.fits(cut(steps) + note) })); head != "" {
		return head
	}
	_, size := utf8.DecodeRuneInString(text)
	return text[:size]
}

// cut is the last resort that keeps any answer within the budget.
func (b budget) cut(text string) string {
	if b.fits(text) {
		return text
	}
	note := "\n[Cut to the output limit.]"
	if b.tokens < 2*len(note) {
		note = ""
	}
	return b.head(text, note) + note
}

// page answers with one page of a text. argument and name say how search is asked for another.
func (b budget) page(text string, number int, argument, name string) Answer {
	for at := 1; ; at++ {
		page, note := text, ""
		if !b.fits(text) {
			note = fmt.Sprintf("\n[Page %d. It goes on: %s]", at, searchCall(argument, name+"#"+strconv.Itoa(at+1)))
			page = b.head(text, note)
			if len(page) <= utf8.UTFMax && !b.fits(page+note) {
				return failure("The output limit of %d tokens is too small for a page.", b.tokens)
			}
		}
		if at >= number {
			return Answer{Text: page + note}
		}
		text = text[len(page):]
		if text == "" {
			return failure("There is no page %d: %s ends on page %d.", number, name, at)
		}
	}
}

// splitPage takes the page from "name#2". The number is 0 when none is given.
func splitPage(text string) (name string, number int) {
	if at := strings.LastIndexByte(text, '#'); at >= 0 {
		if number, err := strconv.Atoi(text[at+1:]); err == nil && number > 0 {
			return text[:at], number
		}
	}
	return text, 0
}

// largestThatFits returns the largest number up to most that fits, or 0.
func largestThatFits(most int, fits func(int) bool) int {
	return sort.Search(most, func(n int) bool { return !fits(n + 1) })
}
