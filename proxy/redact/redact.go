// Package redact keeps configured secrets out of text, JSON and logs.
package redact

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// shortest keeps values such as "1" or "true" from blotting out ordinary text.
const shortest = 6

// Redactor replaces the secrets that were added to it. It never forgets one, since a call that began
// under an earlier configuration may still fail and quote it. The zero value is ready to use, and it
// is safe for concurrent use.
type Redactor struct {
	adding  sync.Mutex
	secrets atomic.Pointer[secrets]
}

type secrets struct {
	// forms holds each secret in each way of writing it, longest first.
	forms    []string
	replacer func() *strings.Replacer
}

// Add makes values secret: as they are, in quotes, and escaped for a URL. It skips those under six bytes.
func (r *Redactor) Add(values ...string) {
	r.adding.Lock()
	defer r.adding.Unlock()
	var forms []string
	if known := r.secrets.Load(); known != nil {
		forms = slices.Clone(known.forms)
	}
	for _, value := range values {
		if len(value) >= shortest {
			forms = append(forms, formsOf(value)...)
		}
	}
	r.store(forms)
}

// Except returns a Redactor for the present secrets other than the given ones.
func (r *Redactor) Except(values ...string) *Redactor {
	var spared []string
	for _, value := range values {
		spared = append(spared, formsOf(value)...)
	}
	rest := new(Redactor)
	if known := r.secrets.Load(); known != nil {
		rest.store(slices.DeleteFunc(slices.Clone(known.forms), func(form string) bool { return slices.Contains(spared, form) }))
	}
	return rest
}

func formsOf(value string) []string {
	quoted := strconv.Quote(value)
	return []string{value, quoted[1 : len(quoted)-1], url.QueryEscape(value), url.PathEscape(value)}
}

func (r *Redactor) store(forms []string) {
	if len(forms) == 0 {
		return
	}
	slices.SortFunc(forms, LongestFirst)
	forms = slices.Compact(forms)
	r.secrets.Store(&secrets{forms, sync.OnceValue(func() *strings.Replacer { return newReplacer(forms) })})
}

// With returns a Redactor of the present secrets and of values, which r does not learn.
func (r *Redactor) With(values ...string) *Redactor {
	wider := new(Redactor)
	wider.secrets.Store(r.secrets.Load())
	wider.Add(values...)
	return wider
}

// LongestFirst orders secrets so that one that is part of another is replaced after it.
func LongestFirst(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }

func newReplacer(forms []string) *strings.Replacer {
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, Mark)
	}
	return strings.NewReplacer(pairs...)
}

// Text returns text with Mark in place of each secret.
func (r *Redactor) Text(text string) string {
	known := r.secrets.Load()
	if known == nil {
		return text
	}
	if clean := known.replacer().Replace(text); clean != text {
		return clean
	}
	return text // not the copy, which would double the memory of whatever keeps both
}
