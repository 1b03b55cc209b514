package qjs

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Nearly every comparator subtracts or collates the same member of its two parameters, as in
//
//	(a, b) => b.total - a.total || a.user.name.localeCompare(b.user.name)
//
// Such a function depends on nothing else and changes nothing, so a sort need not call it.

// comparatorTerm is one of the operands of ||.
type comparatorTerm struct {
	path                 []pathStep
	collated, descending bool
}

// pathStep is .name, or [index] if the name is empty.
type pathStep struct {
	name  string
	index int
}

type comparatorSyntax struct{ function, term, step *regexp.Regexp }

var comparators = sync.OnceValue(func() comparatorSyntax {
	const (
		parameters = `\(\s*(\w+)\s*,\s*(\w+)\s*\)\s*`
		step       = `\.([A-Za-z_]\w*)|\[(0|[1-9]\d?)\]`
		operand    = `\s*(\w+)([\w.\[\]]*)\s*`
	)
	return comparatorSyntax{
		// A line break after return would end the statement.
		function: regexp.MustCompile(`^(?:function\s*\w*\s*)?` + parameters + `(?:=>([^{};]+)|(?:=>\s*)?\{\s*return +(\w[^{};]*);?\s*\})$`),
		term:     regexp.MustCompile(`^` + operand + `(?:-` + operand + `|\.localeCompare\(` + operand + `\)\s*)$`),
		step:     regexp.MustCompile(`^(?:` + step + `)`),
	}
})

// parseComparator returns nil for a function of any other form.
func parseComparator(source []byte) (terms []comparatorTerm) {
	const longest = 400
	if len(source) > longest {
		return nil
	}
	function := comparators().function.FindStringSubmatch(string(source))
	if function == nil || function[1] == function[2] {
		return nil
	}
	a, b := function[1], function[2]
	for text := range strings.SplitSeq(function[3]+function[4], "||") {
		term := comparators().term.FindStringSubmatch(text)
		if term == nil {
			return nil
		}
		left, right := term[1], term[3]+term[5]
		path, ok := parsePath(term[2])
		if !ok || term[2] != term[4]+term[6] || (left != a || right != b) && (left != b || right != a) {
			return nil
		}
		terms = append(terms, comparatorTerm{path: path, collated: term[5] != "", descending: left == b})
	}
	return terms
}

func parsePath(text string) (path []pathStep, ok bool) {
	for text != "" {
		step := comparators().step.FindStringSubmatch(text)
		if step == nil {
			return nil, false
		}
		index, _ := strconv.Atoi(step[2]) // It is empty for a name.
		path = append(path, pathStep{step[1], index})
		text = text[len(step[0]):]
	}
	return path, true
}
