package openapi

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"codemode/proxy/downstream"
)

// minSecret is the length from which a configured value is blanked in our messages.
const minSecret = 8

// supplied holds the values that the configuration adds to requests.
type supplied struct {
	parameters, headers map[string]string
	// forwarded names the headers that come with each call.
	forwarded []string
	// query is that of the base URL, which every request carries.
	query url.Values
}

func newSupplied(spec downstream.Spec) supplied {
	s := supplied{parameters: spec.Parameters, headers: spec.Headers, forwarded: spec.ForwardHeaders}
	if base, err := url.Parse(spec.BaseURL); err == nil {
		s.query = base.Query()
	}
	return s
}

// lookup returns the configured value of a parameter. A header also answers for a query parameter
// or form field of exactly its name, as some APIs take one token in any of the three.
func (s supplied) lookup(name, in string) (string, bool) {
	if value, ok := s.parameters[name]; ok {
		return value, true
	}
	switch in {
	case inHeader:
		for _, table := range []map[string]string{s.parameters, s.headers} {
			for key, value := range table {
				if strings.EqualFold(key, name) {
					return value, true
				}
			}
		}
	case inQuery, inForm:
		if s.query.Has(name) {
			return s.query.Get(name), true
		}
		value, ok := s.headers[name]
		return value, ok
	}
	return "", false
}

func (s supplied) has(name, in string) bool {
	_, ok := s.lookup(name, in)
	return ok || s.forwards(name, in)
}

func (s supplied) forwards(name, in string) bool {
	return in == inHeader && slices.Contains(s.forwarded, http.CanonicalHeaderKey(name))
}

// names is all of the configuration that the derived tools depend on.
func (s supplied) names() [][]string {
	return [][]string{slices.Sorted(maps.Keys(s.parameters)), slices.Sorted(maps.Keys(s.headers)), slices.Sorted(maps.Keys(s.query)), s.forwarded}
}

// redact blanks configured values, as written and as a URL carries them.
func (s supplied) redact(text string) string {
	values := slices.Collect(maps.Values(s.parameters))
	for name, value := range s.headers {
		name = strings.ToLower(name)
		if !strings.HasPrefix(name, "accept") && name != "content-type" && !strings.HasSuffix(name, "version") {
			values = append(values, value, value[strings.LastIndex(value, " ")+1:])
		}
	}
	for _, list := range s.query {
		values = append(values, list...)
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, value := range values {
		if len(value) >= minSecret {
			for _, spelling := range []string{value, escape(value), url.QueryEscape(value)} {
				text = strings.ReplaceAll(text, spelling, "[redacted]")
			}
		}
	}
	return text
}
