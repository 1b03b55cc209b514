package config

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"codemode/internal/config/document"
	"codemode/proxy/downstream"
)

// ownParameters are those of an OAuth request that codemode fills in.
const ownParameters = "client_id client_secret redirect_uri response_type state scope resource grant_type code_challenge code_challenge_method"

// wellKnown is what tells the address of an issuer's metadata from the issuer.
var wellKnown = regexp.MustCompile(`/\.well-known/[^/]+`)

func (r *reader) oauth(v value, e *entry, text func(*string) func(value)) {
	if document.Entries(v.Node) == nil {
		return // Some clients write oauth: true, which is what happens anyway.
	}
	if ignored := r.sharedSection(v, r.oauthFields(e, text), "enabled", ""); len(ignored) > 0 {
		r.note(v, "ignored keys that are not codemode's: %s", strings.Join(ignored, ", "))
	}
}

func (r *reader) oauthFields(e *entry, text func(*string) func(value)) fields {
	settings := &e.OAuth
	return fields{
		"clientId":     text(&settings.ClientID),
		"clientSecret": text(&settings.ClientSecret),
		"scopes": func(v value) {
			scopes, _ := expansion{reader: r, server: e}.expand(strings.Join(r.names(v), " ")) // e has the errors
			settings.Scopes = strings.Fields(scopes)
		},
		"issuer":      text(&settings.Issuer),
		"redirectUrl": text(&settings.RedirectURL),
		"resource": func(v value) {
			text(&settings.Resource)(v)
			if !document.IsNull(v.Node) && (v.Value == "" || hasWord("none false", strings.ToLower(settings.Resource))) {
				settings.Resource = downstream.NoResource
			}
		},
		"parameters": func(v value) {
			settings.Parameters = map[string]string{}
			r.each(v, func(name string, v value) {
				if hasWord(ownParameters, name) {
					r.fail(v, "codemode sets this itself; it follows the keys clientId, clientSecret, scopes, redirectUrl, resource and grant")
				}
				var parameter string
				text(&parameter)(v)
				settings.Parameters[name] = parameter
			})
		},
		"grant": r.parsed(func(grant string) error {
			settings.ClientCredentials = document.Fold(grant) == "clientcredentials"
			if !settings.ClientCredentials && document.Fold(grant) != "authorizationcode" {
				return fmt.Errorf("%q is not one of authorization_code, client_credentials", grant)
			}
			return nil
		}),

		// Other clients' words for the same things.
		"redirectUri": text(&settings.RedirectURL),
		"callbackUrl": text(&settings.RedirectURL),
		"callbackPort": r.parsed(func(port string) error {
			if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
				return fmt.Errorf("%q is not a port from 1 to 65535", port)
			}
			settings.RedirectURL = cmp.Or(settings.RedirectURL, "http://localhost:"+port+"/callback")
			return nil
		}),
		"authServerMetadataUrl": func(v value) {
			var address string
			text(&address)(v)
			settings.Issuer = cmp.Or(settings.Issuer, wellKnown.ReplaceAllString(address, ""))
		},
	}
}
