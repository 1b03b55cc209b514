package oauth

import (
	"fmt"
	"slices"
	"strings"
)

// What particular authorisation servers need, and what their errors mean.

func (a *authority) isEntra() bool {
	return a.Cloud != "" || originOf(a.Issuer) == "https://login.microsoftonline.com"
}

// parameters returns what the sign-in URL needs for the sign-in to come with a refresh token.
func (a *authority) parameters(scopes []string) map[string]string {
	switch {
	case originOf(a.AuthorizeURL) == "https://accounts.google.com":
		return map[string]string{"access_type": "offline", "prompt": "consent"}
	case slices.Contains(scopes, offlineAccess) && !a.isEntra():
		// OpenID Connect ignores that scope without this. At Entra it would call for an administrator.
		return map[string]string{"prompt": "consent"}
	}
	return map[string]string{}
}

// issuedBy reports whether a callback's iss is the issuer. Entra's shared endpoints name theirs
// with a gap for the user's tenant.
func issuedBy(iss, issuer string) bool {
	before, after, hasGap := strings.Cut(issuer, "{tenantid}")
	if !hasGap {
		return iss == issuer
	}
	tenant := strings.TrimSuffix(strings.TrimPrefix(iss, before), after)
	return iss == before+tenant+after && !strings.Contains(tenant, "/")
}

// describe quotes an OAuth error, and names the setting that may mend it.
func describe(code, description string) string {
	text := fmt.Sprintf("%.100q", code)
	if description != "" {
		text += fmt.Sprintf(", %.300q", description)
	}
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(code+" "+description), word) })
	}
	switch {
	case mentions("aadsts9010010", "aadsts901002", "invalid_target", "resource parameter", "'resource'"):
		return text + "; set the server's oauth.resource to what the provider expects, or to none"
	case mentions("aadsts900144", "aadsts500011", "scope"):
		return text + "; set the server's oauth.scopes"
	case mentions("redirect"):
		return text + "; set the server's oauth.redirectUrl to one that the provider allows"
	case mentions("unauthorized_client", "unsupported_grant_type"):
		return text + "; allow the grant for this client at the provider, or change the server's oauth.grant"
	case mentions("invalid_client", "client_id", "client_secret"):
		return text + "; check the server's oauth.clientId and oauth.clientSecret"
	}
	return text
}
