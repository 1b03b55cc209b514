package policy

import (
	"net/url"
	"strings"
)

// Owner is whose a connection is, with its sign-in and all that is learned from it. The zero value
// is the top level.
type Owner struct {
	Tenant string
	// User is empty for what is the tenant's own.
	User string
	// Forwarded sets apart the sessions that were opened with different headers. They have one sign-in.
	Forwarded Forwarded
}

// Key is what the store keeps an owner's rows under. Without a user, it is the tenant's name.
func (o Owner) Key() string {
	if o.User == "" {
		return o.Tenant
	}
	return o.Tenant + "/" + url.PathEscape(o.User)
}

// ParseOwner reverses Key.
func ParseOwner(key string) Owner {
	tenant, escaped, _ := strings.Cut(key, "/")
	user, _ := url.PathUnescape(escaped) // Key escaped it
	return Owner{Tenant: tenant, User: user}
}

// OwnerFor returns the owner of the connection that a caller uses, which is wider than the caller
// if the server is shared.
func (s *Server) OwnerFor(caller Owner) (owner Owner) {
	if s.Sharing.Isolated() {
		owner.Tenant = caller.Tenant
	}
	if s.PerUser {
		owner.User = caller.User
	}
	// An OpenAPI service has no session, so each call carries its own headers.
	if s.URL != "" {
		owner.Forwarded = caller.Forwarded.Only(s.ForwardHeaders)
	}
	return owner
}
