// Package config reads and validates the configuration file.
package config

import (
	"log/slog"
	"time"

	"codemode/proxy"
	"codemode/runtime"
)

// Config is a validated configuration with its defaults filled in. It is never changed.
type Config struct {
	// Path is the absolute path of the file, which need not exist when it is the default one.
	Path    string
	DataDir string
	// Proxy lacks only the skills, which are loaded from SkillDirs.
	Proxy     proxy.Config
	SkillDirs []string
	// GuessedSecrets are those of Proxy.Secrets that are a header's value, and neither look nor are named like a credential.
	GuessedSecrets []string
	// AlwaysOn is the tokens that an agent may be shown before its first message. Zero means the default.
	AlwaysOn int
	// SearchModel is the folder of the search model, or ModelOff. Empty means the user's cache folder.
	SearchModel string
	Limits      runtime.Limits
	// TenantLimits holds each tenant's limits, already laid over Limits.
	TenantLimits map[string]runtime.Limits
	Capacity     runtime.Capacity
	// Store is a PostgreSQL URL, or empty for SQLite in DataDir.
	Store string
	// SecretKey encrypts stored OAuth tokens. Empty means a key file in DataDir.
	SecretKey string
	Retention Retention
	HTTP      HTTP
	// TenantPlaces numbers the tenants in the order in which they are written.
	TenantPlaces map[string]int
	// OIDC is nil unless bearer tokens of an issuer are accepted.
	OIDC     *OIDC
	LogLevel slog.Level
	// LogFormat is "text" or "json".
	LogFormat string
	// Notes say what was skipped and why, for check and the log.
	Notes []string
	// Unread says where the file seems to hold servers under keys that codemode does not read.
	Unread []string
	// Blank is set when the file is missing or holds only white space.
	Blank bool
}

// ModelOff is the SearchModel that makes search rank by words alone.
const ModelOff = "off"

// Retention says how long the store keeps what runs leave behind.
type Retention struct {
	History time.Duration
	Results time.Duration
}

// HTTP holds the settings of serve --http.
type HTTP struct {
	// PublicURL is the address that clients use, when a proxy or a DNS name stands in front.
	PublicURL      string
	AllowedOrigins []string
	TLSCert        string
	TLSKey         string
	// Metrics is the address of a separate listener for /metrics, which needs no key.
	Metrics string
	// AnyAccount lets every account of the machine use /mcp when there are no tenants.
	AnyAccount bool
}

// OIDC names the issuer whose tokens are accepted.
type OIDC struct {
	Issuer      string
	Audience    string
	TenantClaim string
	UserClaim   string
	GroupsClaim string
	// Scope is what clients are told to ask the issuer for, with spaces between scopes.
	Scope string
	// ClientID and ClientSecret are ours at the issuer, which says who has opened a sign-in link.
	ClientID     string
	ClientSecret string
}
