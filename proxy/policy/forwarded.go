package policy

import (
	"encoding/json"
	"iter"
	"net/http"
	"slices"
	"strings"

	"codemode/proxy/redact"
)

// Forwarded holds the headers of one request that servers ask for with forwardHeaders. Their values
// are secrets. It can be compared, and the zero value has none.
type Forwarded struct {
	// lines has "Name:value\n" for each header, in order of name. An empty value marks a header that
	// a run began with and has lost.
	lines string
}

// String keeps the values out of logs.
func (Forwarded) String() string { return redact.Mark }

// Forwarded takes from a request the headers that some server asks for. One that holds the
// request's own credential is left out.
func (p *Policy) Forwarded(header http.Header) (f Forwarded) {
	for _, name := range p.forwardHeaders {
		value := strings.TrimSpace(strings.Join(header.Values(name), ", "))
		own := credentialIn(header.Get("Authorization"))
		if value != "" && (own == "" || !strings.Contains(value, own)) {
			f.add(name, value)
		}
	}
	return f
}

// credentialIn leaves out a scheme such as "Bearer".
func credentialIn(value string) string { return value[strings.LastIndex(value, " ")+1:] }

func (f *Forwarded) add(name, value string) { f.lines += name + ":" + value + "\n" }

func (f Forwarded) all() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(f.lines) {
			name, value, _ := strings.Cut(line[:len(line)-1], ":")
			if !yield(name, value) {
				return
			}
		}
	}
}

// IsZero reports whether there are no headers.
func (f Forwarded) IsZero() bool { return f.lines == "" }

// Only returns those of the named headers that have a value.
func (f Forwarded) Only(names []string) (only Forwarded) {
	for name, value := range f.all() {
		if value != "" && slices.Contains(names, name) {
			only.add(name, value)
		}
	}
	return only
}

// Names returns the headers' names.
func (f Forwarded) Names() (names []string) {
	for name := range f.all() {
		names = append(names, name)
	}
	return names
}

// Headers returns a new map of the values by name, or nil.
func (f Forwarded) Headers() (headers map[string]string) {
	for name, value := range f.all() {
		if headers == nil {
			headers = map[string]string{}
		}
		headers[name] = value
	}
	return headers
}

// Secrets returns the values, and the credential in each, since a server may echo that alone. It adds
// the ways in which the JSON in a tool's text may spell them.
func (f Forwarded) Secrets() (secrets []string) {
	for _, value := range f.all() {
		for _, secret := range []string{value, credentialIn(value)} {
			quoted, _ := json.Marshal(secret) // a string always encodes
			secrets = append(secrets, secret, string(quoted[1:len(quoted)-1]), strings.ReplaceAll(secret, "/", `\/`))
		}
	}
	return secrets
}

// Resuming returns the headers of a request that resumes a run which began with the named ones.
// Those that the request lacks count as lost, if a server still asks for them.
func (p *Policy) Resuming(request Forwarded, began []string) (f Forwarded) {
	headers := request.Headers()
	for _, name := range p.forwardHeaders {
		if headers[name] != "" || slices.Contains(began, name) {
			f.add(name, headers[name])
		}
	}
	return f
}

// Lost returns the names of the headers that a resumed run has lost.
func (f Forwarded) Lost() (names []string) {
	for name, value := range f.all() {
		if value == "" {
			names = append(names, name)
		}
	}
	return names
}

// forwardHeadersIn returns the names that any server asks for, in order.
func forwardHeadersIn(config Config) (names []string) {
	servers := slices.Clone(config.Servers)
	for _, tenant := range config.Tenants {
		servers = append(servers, tenant.Servers...)
	}
	for _, server := range servers {
		if !server.Disabled {
			names = append(names, server.ForwardHeaders...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s ServerConfig) presetHeaders() (names []string) {
	for _, table := range []map[string]string{s.Headers, s.Parameters} {
		for name := range table {
			if name = http.CanonicalHeaderKey(name); slices.Contains(s.ForwardHeaders, name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
