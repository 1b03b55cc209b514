package policy

import (
	"cmp"

	"codemode/proxy/gate"
)

// DefaultTenant is the tenant of every caller when the configuration names none.
const DefaultTenant = "default"

// LocalUser is the ID of the caller at the command line or on stdio. As DefaultTenant, unless the
// configuration names such a tenant, that caller has all top-level servers and skills.
const LocalUser = "local"

// Caller is who makes a request: a key, an OIDC subject, or the local user.
type Caller struct {
	Tenant string
	// ID owns runs, kept values and openings within the tenant. All keys of one user have the same.
	ID string
	// Key is the id of the key that the request came with, if it came with one.
	Key string
	// User is the person behind a key or token, within its tenant. It is empty for the tenant's own keys.
	User string
	// UserName is the email or name in the user's token. People may choose theirs, so it is only shown.
	UserName string
	Groups   gate.Groups
	// ReadOnly limits the caller to tools that declare readOnlyHint.
	ReadOnly bool
}

// Credential names what the caller came with: a key, a token's subject, or LocalUser.
func (c Caller) Credential() string {
	if c.Key != "" {
		return "key:" + c.Key
	}
	return c.ID
}

// Shown is what a person would call the caller.
func (c Caller) Shown() string { return cmp.Or(c.UserName, c.User, c.ID) }
