package oauth

import (
	"net/http"
	"slices"
	"strings"
)

// challenge is what a server's WWW-Authenticate header asks for.
type challenge struct {
	Metadata string   `json:"metadata,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
	// StepUp says that the token was good, but its scopes were too narrow.
	StepUp bool `json:"stepUp,omitempty"`
}

// parseChallenge reads the parameters of the Bearer challenge among those in the header.
func parseChallenge(header http.Header) (found challenge) {
	rest, bearer := strings.Join(header.Values("WWW-Authenticate"), ","), false
	for {
		rest = strings.TrimLeft(rest, ", \t=")
		end := strings.IndexAny(rest, ", \t=")
		if end < 0 {
			return found
		}
		name := strings.ToLower(rest[:end])
		after, isParameter := strings.CutPrefix(strings.TrimLeft(rest[end:], " \t"), "=")
		if !isParameter {
			rest, bearer = after, name == "bearer"
			continue
		}
		var value string
		value, rest = cutValue(strings.TrimLeft(after, " \t"))
		switch {
		case !bearer:
		case name == "resource_metadata":
			found.Metadata = value
		case name == "scope":
			found.Scopes = strings.Fields(value)
		case name == "error":
			found.StepUp = value == "insufficient_scope"
		}
	}
}

// cutValue takes a bare or quoted value from the front of text.
func cutValue(text string) (value, rest string) {
	if !strings.HasPrefix(text, `"`) {
		end := strings.IndexAny(text, ", \t")
		if end < 0 {
			return text, ""
		}
		return text[:end], text[end:]
	}
	var unquoted strings.Builder
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return unquoted.String(), text[i+1:]
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unquoted.WriteByte(text[i])
	}
	return unquoted.String(), ""
}

// union keeps the order in which the scopes first appear.
func union(lists ...[]string) (all []string) {
	seen := map[string]bool{}
	for _, scope := range slices.Concat(lists...) {
		if !seen[scope] {
			seen[scope] = true
			all = append(all, scope)
		}
	}
	return all
}
