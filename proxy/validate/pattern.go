package validate

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// backtrackingWork is charged for a pattern that may run until patternTimeout.
	backtrackingWork = maxWork / 25
	patternTimeout   = 50 * time.Millisecond
	// stepsPerWork is how many steps of the linear engine cost as much as a visit to a value.
	stepsPerWork = 128
)

// patterns compiles one schema's regular expressions.
type patterns struct {
	// doubts counts the matches that had no sure result. A check that saw one has no verdict.
	doubts atomic.Int64
}

// pattern runs on Go's linear engine, or else on one that knows look-ahead.
type pattern struct {
	patterns *patterns
	source   string

	linear       *regexp.Regexp
	instructions int

	backtracking *regexp2.Regexp
	// resting is until when, in Unix seconds, it is not tried again after a timeout.
	resting atomic.Int64
}

func (all *patterns) compile(source string) (_ jsonschema.Regexp, err error) {
	p := &pattern{patterns: all, source: source}
	p.linear, err = regexp.Compile(source)
	if err == nil {
		// Neither step can fail, since regexp.Compile has just taken both.
		parsed, _ := syntax.Parse(source, syntax.Perl)
		program, _ := syntax.Compile(parsed.Simplify())
		p.instructions = len(program.Inst)
		return p, nil
	}
	options := regexp2.ECMAScript
	if strings.Contains(strings.ToLower(source), `\p{`) {
		options |= regexp2.Unicode
	}
	p.backtracking, err = regexp2.Compile(source, options)
	if err != nil {
		return nil, err
	}
	p.backtracking.MatchTimeout = patternTimeout
	return p, nil
}

func (p *pattern) String() string { return p.source }

// work is the most that matching a text can cost.
func (p *pattern) work(text string) int {
	if p.linear == nil {
		return backtrackingWork
	}
	return 1 + len(text)*p.instructions/stepsPerWork
}

func (p *pattern) MatchString(text string) bool {
	matched, finished := p.match(text)
	if !finished || !matched && p.dependsOnDialect(text) {
		p.patterns.doubts.Add(1)
		return true
	}
	return matched
}

func (p *pattern) match(text string) (matched, finished bool) {
	if p.linear != nil {
		return p.linear.MatchString(text), true
	}
	if time.Now().Unix() < p.resting.Load() {
		return false, false
	}
	matched, err := p.backtracking.MatchString(text)
	if err != nil {
		p.resting.Store(time.Now().Add(10 * time.Second).Unix())
	}
	return matched, err == nil
}

// dependsOnDialect holds where servers disagree: on whether \w and its like reach beyond ASCII.
func (p *pattern) dependsOnDialect(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) &&
		slices.ContainsFunc([]string{`\w`, `\s`, `\d`, `\b`}, func(class string) bool { return strings.Contains(p.source, class) })
}
