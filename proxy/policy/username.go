package policy

import (
	"errors"
	"fmt"
	"strings"
)

// UserVariable in a server's settings stands for the name of the user that uses it. A name comes from
// an identity provider and may hold anything, so this file spells it for the place where it stands.
// No two names are spelt alike.
const UserVariable = "${TENANT_USER}"

// ErrNoUser is why a server whose settings hold UserVariable does not work for a tenant's own keys.
var ErrNoUser = errors.New("its settings hold " + UserVariable + ", and this caller is no user; use a key made with --user, or sign in by OIDC")

// place is the kind of text that a setting is.
type place int

const (
	// inWord is an argument or a variable of a program, which may be a shell.
	inWord place = iota
	// inField is the value of a header or of a parameter.
	inField
	inPath
	inURL
)

const (
	lowerCase = "abcdefghijklmnopqrstuvwxyz0123456789"
	anyCase   = lowerCase + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	// longestFileName leaves room for other text within the 255 bytes that file systems allow.
	longestFileName = 160
	longestLabel    = 63
)

// withUser returns a setting with a user's name in place of UserVariable.
func withUser(text, user string, where place) (string, error) {
	parts := strings.Split(text, UserVariable)
	if len(parts) > 1 && user == "" {
		return "", ErrNoUser
	}
	filled := parts[0]
	for _, part := range parts[1:] {
		var spelt string
		var err error
		switch _, afterScheme, isURL := strings.Cut(filled, "://"); {
		case where == inURL, where == inWord && isURL:
			spelt, err = spellInURL(user, afterScheme, part)
		case where == inPath, where == inWord && strings.ContainsAny(text, `/\`):
			spelt = spellInPath(user)
		case where == inField:
			spelt = percentEncode(user, anyCase+"_-", " .@+|:'!*~")
		default:
			spelt = percentEncode(user, anyCase+"_", "-.@+")
		}
		if err != nil {
			return "", err
		}
		filled += spelt + part
	}
	return filled, nil
}

// spellInPath also encodes capitals, which some file systems do not tell from small letters.
func spellInPath(user string) string {
	spelt := percentEncode(user, lowerCase+"_", "-.@+")
	if len(spelt) > longestFileName {
		return spelt[:longestFileName/2] + "~" + Hash([]byte(user))
	}
	return spelt
}

// spellInURL refuses a name where encoding would not hold it in: a host has no encoding, and many
// servers decode a path before they split it. before starts after the scheme.
func spellInURL(user, before, after string) (string, error) {
	restOfHost, _, _ := strings.Cut(after, "/")
	switch {
	case strings.ContainsAny(before, "?#"):
	case strings.Contains(before, "/"):
		if strings.ContainsAny(user, `/\`) || strings.Trim(user, ".") == "" {
			return "", fmt.Errorf("the user's name %q cannot stand for %s in a URL's path, since it has a slash or only dots; put it in a header or the query",
				user, UserVariable)
		}
	case strings.Contains(restOfHost, "@") && !strings.ContainsAny(restOfHost, "?#"):
	case strings.Trim(user, lowerCase+"-") != "" || strings.Trim(user, "-") != user || len(user) > longestLabel:
		return "", fmt.Errorf("the user's name %q cannot stand for %s in a host's name, which takes up to %d small letters, digits and hyphens",
			user, UserVariable, longestLabel)
	}
	return percentEncode(user, anyCase+"_", "-."), nil
}

// percentEncode leaves the bytes of plain as they are, and those of inner except at either end.
func percentEncode(text, plain, inner string) string {
	var out strings.Builder
	for i, char := range []byte(text) {
		isInner := i > 0 && i < len(text)-1
		if strings.IndexByte(plain, char) >= 0 || isInner && strings.IndexByte(inner, char) >= 0 {
			out.WriteByte(char)
		} else {
			fmt.Fprintf(&out, "%%%02X", char)
		}
	}
	return out.String()
}
