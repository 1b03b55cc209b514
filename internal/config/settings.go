package config

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/viper"

	"codemode/catalog/texts"
	"codemode/internal/config/document"
	"codemode/internal/toolset"
	"codemode/runtime"
)

const (
	mib = 1 << 20
	tib = 1 << 40
	// defaultTenantRuns stops one tenant from parking runs without end. Waiting runs count, so it
	// is far above what the cores can run at once.
	defaultTenantRuns = 2000
)

// StandIn is the value of a text or an address whose variable is unset in an offline check.
const StandIn = "https://unset.invalid"

func defaults(path, dataDir string) *Config {
	return &Config{
		Path:      path,
		DataDir:   dataDir,
		Limits:    runtime.DefaultLimits(),
		Retention: Retention{History: 30 * 24 * time.Hour, Results: 24 * time.Hour},
		OIDC:      &OIDC{TenantClaim: "tenant", UserClaim: "sub", GroupsClaim: "groups"},
		LogFormat: "text",
	}
}

func limitSetters(l *runtime.Limits) map[string]setter {
	return map[string]setter{
		"cpu":      setDuration(&l.CPU),
		"wall":     setDuration(&l.Wall),
		"reply":    setDuration(&l.Reply),
		"memory":   setSize(&l.Memory, 2*mib, 4096*mib),
		"calls":    setCount(&l.Calls),
		"parallel": setCount(&l.Parallel),
		"output":   setCount(&l.Output),
		"runs":     setCount(&l.Runs),
		"rate":     setCount(&l.Rate),
		"kept":     setSize(&l.Kept, 1024, tib),
	}
}

// settings are the scalars that CODEMODE_* variables can set too, by their dotted keys.
func (r *reader) settings() map[string]setter {
	c := r.config
	settings := map[string]setter{
		"alwaysOn":           setAlwaysOn(&c.AlwaysOn),
		"capacity.memory":    setSize(&c.Capacity.Memory, 2*mib, tib),
		"capacity.queue":     setCount(&c.Capacity.Queue),
		"capacity.processes": setCount(&c.Proxy.Processes),
		"retention.history":  setDuration(&c.Retention.History),
		"retention.results":  setDuration(&c.Retention.Results),
		"http.publicUrl":     setURL(&c.HTTP.PublicURL),
		"http.tlsCert":       setText(&c.HTTP.TLSCert),
		"http.tlsKey":        setText(&c.HTTP.TLSKey),
		"http.metrics":       setAddress(&c.HTTP.Metrics),
		"http.anyAccount":    setBool(&c.HTTP.AnyAccount),
		"oidc.issuer":        setURL(&c.OIDC.Issuer),
		"oidc.audience":      setText(&c.OIDC.Audience),
		"oidc.tenantClaim":   setText(&c.OIDC.TenantClaim),
		"oidc.userClaim":     setText(&c.OIDC.UserClaim),
		"oidc.groupsClaim":   setText(&c.OIDC.GroupsClaim),
		"oidc.scope":         setText(&c.OIDC.Scope),
		"oidc.clientId":      setText(&c.OIDC.ClientID),
		"oidc.clientSecret":  setText(&c.OIDC.ClientSecret),
		"store":              setStore(&c.Store),
		"searchModel":        setText(&c.SearchModel),
		"secretKey":          setText(&c.SecretKey),
		"timeZone":           setTimeZone(&c.Limits.TimeZone),
		"logLevel":           setLevel(&c.LogLevel),
		"logFormat":          setChoice(&c.LogFormat, "text", "json"),
	}
	for key, set := range limitSetters(&c.Limits) {
		settings["limits."+key] = set
	}
	return settings
}

// settingFields returns the fields that collect the settings of a section; "" is the top level.
func (r *reader) settingFields(section string) fields {
	known := fields{}
	for key := range r.settings() {
		dot := strings.Index(key, ".")
		if key[:max(dot, 0)] == section {
			known[key[dot+1:]] = func(v value) { r.scalars[key] = v }
		}
	}
	return known
}

// applySettings gives each setting its variable's value, or else the file's.
func (r *reader) applySettings() {
	layers, settings := viper.New(), r.settings()
	for key, inFile := range r.scalars {
		if !document.IsNull(inFile.Node) {
			layers.SetDefault(key, inFile)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		layers.MustBindEnv(key, Variable(key))
		switch given := layers.Get(key).(type) {
		case value:
			r.unresolved = false
			r.parsed(settings[key])(given)
			if r.unresolved {
				_ = settings[key](StandIn) // A setting that refuses it keeps its default.
			}
		case string:
			if err := settings[key](strings.TrimSpace(given)); err != nil {
				r.mistakes = append(r.mistakes, fmt.Errorf("%s (%s): %w", Variable(key), key, err))
			}
		}
	}
	if origins := os.Getenv("CODEMODE_HTTP_ALLOWED_ORIGINS"); origins != "" {
		r.config.HTTP.AllowedOrigins = strings.Fields(strings.ReplaceAll(origins, ",", " "))
	}
	if err := r.completeSettings(); err != nil {
		r.mistakes = append(r.mistakes, fmt.Errorf("%s: %w", r.config.Path, err))
	}
}

// completeSettings settles what depends on more than one setting.
func (r *reader) completeSettings() error {
	c := r.config
	c.HTTP.TLSCert, c.HTTP.TLSKey = r.path(c.HTTP.TLSCert), r.path(c.HTTP.TLSKey)
	// A YAML tool may rewrite off as false.
	if strings.EqualFold(c.SearchModel, ModelOff) || strings.EqualFold(c.SearchModel, "false") {
		c.SearchModel = ModelOff
	} else {
		c.SearchModel = r.path(c.SearchModel)
	}
	c.HTTP.PublicURL = strings.TrimRight(c.HTTP.PublicURL, "/")
	if c.Limits.TimeZone == nil && !c.HasTenants() {
		c.Limits.TimeZone = machineTimeZone()
	}
	r.secrets.add(c.SecretKey)
	r.secrets.add(c.OIDC.ClientSecret)
	r.secrets.addURL(c.Store)
	if c.OIDC.Issuer == "" && c.OIDC.Audience == "" {
		c.OIDC = nil
	}
	switch {
	case (c.HTTP.TLSCert == "") != (c.HTTP.TLSKey == ""):
		return errors.New("http.tlsCert and http.tlsKey go together; set both")
	case c.OIDC == nil:
		return nil
	case c.OIDC.Issuer == "":
		return errors.New("oidc.issuer is missing")
	case c.OIDC.Audience == "" && c.HTTP.PublicURL == "":
		return errors.New("oidc needs oidc.audience or http.publicUrl, or a token meant for another service would pass")
	case c.Proxy.Tenants == nil:
		return errors.New("oidc needs a tenants key; without one, nobody is asked for a token")
	case c.OIDC.Audience == "":
		c.OIDC.Audience = c.HTTP.PublicURL + "/mcp"
	}
	return nil
}

func setAlwaysOn(to *int) setter {
	return func(text string) error {
		if setCount(to)(text) != nil || *to < toolset.LeastTokens {
			return fmt.Errorf("%q is not a number of tokens from %d up; less would not hold the manual of search and execute", text, toolset.LeastTokens)
		}
		return nil
	}
}

// Variable names the environment variable of a setting or a flag: CODEMODE_HTTP_PUBLIC_URL for "http.publicUrl".
func Variable(key string) string {
	return "CODEMODE_" + strings.ToUpper(strings.Join(texts.Words(key), "_"))
}

func setStore(to *string) setter {
	return func(text string) error {
		if text == "" || strings.EqualFold(text, "sqlite") {
			return nil
		}
		if u, err := url.Parse(text); err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" {
			return errors.New("must be a postgres:// URL, with special characters in the password percent-encoded; leave it out for SQLite")
		}
		*to = text
		return nil
	}
}

func setAddress(to *string) setter {
	return func(text string) error {
		if _, _, err := net.SplitHostPort(text); err != nil {
			return fmt.Errorf("%q is not an address such as 127.0.0.1:9090", text)
		}
		*to = text
		return nil
	}
}

func setLevel(to *slog.Level) setter {
	return func(text string) error {
		if to.UnmarshalText([]byte(strings.Replace(strings.ToLower(text), "warning", "warn", 1))) != nil {
			return fmt.Errorf("%q is not one of debug, info, warn, error", text)
		}
		return nil
	}
}
