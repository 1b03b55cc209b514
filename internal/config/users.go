package config

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// setShared reads who uses one connection: true is all tenants, and tenant is the users of each.
func (e *entry) setShared(text string) error {
	if strings.EqualFold(text, "tenant") {
		e.SharedInTenant = true
		return nil
	}
	if setBool(&e.Shared)(text) != nil {
		return errors.New("must be true (one connection for all), tenant (one for each tenant) or false (one for each user)")
	}
	return nil
}

const (
	// ownHeaders can carry a caller's credentials for codemode itself.
	ownHeaders = "authorization proxy-authorization cookie"
	// transportHeaders describe one request or connection, and would be wrong on another.
	transportHeaders = "host connection keep-alive te trailer transfer-encoding upgrade expect accept accept-encoding last-event-id " +
		"content-type content-length content-encoding mcp-session-id mcp-protocol-version mcp-method mcp-name"
)

// forwardHeaders reads the names of headers, in their canonical spelling and in order.
func (r *reader) forwardHeaders(v value) (names []string) {
	for _, name := range r.names(v) {
		switch lower := strings.ToLower(name); {
		case !httpguts.ValidHeaderFieldName(name) || strings.Contains(name, "*"):
			r.fail(v, "%q is not the name of a header; name each one in full, as in [X-Wiki-Token]", name)
		case hasWord(ownHeaders, lower):
			r.fail(v, "%s is never forwarded, since it holds the caller's credentials for codemode; have clients send the server's token in a header of its own", name)
		case hasWord(transportHeaders, lower) || strings.HasPrefix(lower, "mcp-param-"):
			r.fail(v, "%s cannot be forwarded, since codemode sets it for each request", name)
		case hasWord("traceparent tracestate", lower):
			r.fail(v, "%s is passed on to every server already; remove it here", name)
		}
		names = append(names, http.CanonicalHeaderKey(name))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
