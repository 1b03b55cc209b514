package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"codemode/proxy/redact"
)

// Identity names what came from the server, such as its tools and OAuth tokens: a hash of its name
// with its command or URL. It covers the secrets in those, since another token may be another account.
func (s ServerConfig) Identity() string { return s.addressHash(strings.Clone) }

// SwitchKey is what 0.1.0 stored a server's switches under: Identity without the secrets, among
// which a variable that is not set counts.
func (s ServerConfig) SwitchKey() string {
	secrets := slices.SortedFunc(slices.Values(s.Secrets), redact.LongestFirst)
	return s.addressHash(func(text string) string {
		for _, secret := range secrets {
			text = strings.ReplaceAll(text, secret, redact.Mark)
		}
		return withoutVariables(text)
	})
}

func (s ServerConfig) addressHash(shown func(string) string) string {
	args := make([]string, len(s.Args))
	for i, arg := range s.Args {
		args[i] = shown(arg)
	}
	return Hash(s.Name, shown(s.Command), args, shown(s.URL), shown(s.OpenAPI), shown(s.BaseURL))
}

// withoutVariables blots out each "${…}".
func withoutVariables(text string) string {
	var clean strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "${")
		_, after, closed := strings.Cut(rest, "}")
		if !closed {
			return clean.String() + text
		}
		clean.WriteString(before + redact.Mark)
		text = after
	}
}

// Hash names a list of plain values without revealing them. The store holds such names, so it must never change.
func Hash(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // strings, and lists and maps of them, always encode
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
