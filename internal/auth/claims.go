package auth

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"codemode/catalog/texts"
	"codemode/internal/config"
	"codemode/proxy"
	"codemode/proxy/gate"
)

// maxUser is the most bytes that OpenID Connect allows a subject.
const maxUser = 255

// checkUser keeps out the names that could not be told apart in a log, or be sent in a header.
func checkUser(name string) error {
	if len(name) > maxUser {
		return fmt.Errorf("a user's name has %d bytes, and the limit is %d", len(name), maxUser)
	}
	if name != strings.TrimSpace(name) || !utf8.ValidString(name) || strings.ContainsFunc(name, isInvisible) {
		return fmt.Errorf("%q cannot be a user's name; leave out control characters, and spaces at its ends", name)
	}
	return nil
}

func isInvisible(r rune) bool { return !unicode.IsPrint(r) }

// claims are those of a verified token.
type claims map[string]any

// caller is who the claims stand for.
func (c claims) caller(settings *config.Config) (proxy.Caller, error) {
	subject := c.text("sub")
	if subject == "" {
		return proxy.Caller{}, fmt.Errorf("%w: the token names no subject", ErrInvalid)
	}
	user, err := c.user(settings.OIDC.UserClaim)
	if err != nil {
		return proxy.Caller{}, err
	}
	tenant, err := c.tenant(settings)
	if err != nil {
		return proxy.Caller{}, err
	}
	caller := proxy.Caller{Tenant: tenant, ID: "oidc:" + subject, User: user, Groups: gate.GroupsOf(c.list(settings.OIDC.GroupsClaim))}
	if c.leavesOut(settings.OIDC.GroupsClaim) {
		caller.Groups = gate.UnknownGroups
	}
	if name := c.name(); name != user {
		caller.UserName = name
	}
	return caller, nil
}

func (c claims) user(claim string) (string, error) {
	user := c.text(claim)
	if user == "" {
		return "", fmt.Errorf("%w: the token needs a string claim %q that names its user", ErrForbidden, claim)
	}
	// Cognito sends the flag as a string.
	if claim == "email" && fmt.Sprint(c["email_verified"]) == "false" {
		return "", fmt.Errorf("%w: the issuer has not verified the address %.100q; verify it there, and sign in again", ErrForbidden, user)
	}
	if err := checkUser(user); err != nil {
		return "", fmt.Errorf("%w: %w", ErrForbidden, err)
	}
	return user, nil
}

func (c claims) name() string {
	name := cmp.Or(c.text("email"), c.text("preferred_username"), c.text("upn"), c.text("name"))
	return texts.Clip(strings.Join(strings.FieldsFunc(name, isInvisible), " "), maxUser)
}

// tenant picks, of the tenants that the claim names, the one that stands first in the configuration.
func (c claims) tenant(settings *config.Config) (string, error) {
	claim := settings.OIDC.TenantClaim
	named := c.list(claim)
	switch {
	case c.leavesOut(claim):
		return "", fmt.Errorf("%w: the issuer left the claim %q out of the token, as it is too long; an operator must limit the groups that it sends", ErrForbidden, claim)
	case len(named) == 0:
		return "", fmt.Errorf("%w: the token needs a claim %q, a string or a list, that names its tenant", ErrForbidden, claim)
	}
	var matches []string
	for _, name := range named {
		name = strings.TrimPrefix(name, "/") // Keycloak gives a group as a path.
		if _, known := settings.TenantPlaces[name]; known {
			matches = append(matches, name)
		}
	}
	if len(matches) == 0 {
		return "", fmt.Errorf("%w: the token's claim %q names no tenant that is configured here; it has %.300s", ErrForbidden, claim, fmt.Sprintf("%q", named))
	}
	return slices.MinFunc(matches, func(a, b string) int { return settings.TenantPlaces[a] - settings.TenantPlaces[b] }), nil
}

// leavesOut reports whether the token only points to a claim, as Entra's do past 200 groups.
func (c claims) leavesOut(claim string) bool {
	elsewhere, _ := c["_claim_names"].(map[string]any)
	return c.find(claim) == nil && (elsewhere[claim] != nil || claim == "groups" && c["hasgroups"] == true)
}

// find takes a claim's whole name, which may be a URL, or else a path such as realm_access.roles.
func (c claims) find(name string) any {
	if value, ok := c[name]; ok {
		return value
	}
	outer, inner, _ := strings.Cut(name, ".")
	if nested, ok := c[outer].(map[string]any); ok {
		return claims(nested).find(inner)
	}
	return nil
}

func (c claims) text(name string) string {
	text, _ := c.find(name).(string)
	return text
}

// list reads a string as a list of one, since some issuers send it so.
func (c claims) list(name string) (names []string) {
	items, ok := c.find(name).([]any)
	if !ok {
		items = []any{c.find(name)}
	}
	for _, item := range items {
		if text, _ := item.(string); text != "" {
			names = append(names, text)
		}
	}
	return names
}
