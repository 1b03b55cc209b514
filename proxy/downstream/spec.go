package downstream

// Spec says how to reach a source. Exactly one of Command, URL, OpenAPI and Scripts is set.
// The store holds hashes of its JSON, so a new field must be left out of that while it is empty.
type Spec struct {
	Name string

	Command string
	Args    []string
	Env     map[string]string
	Dir     string
	// UserEnvFile is the path of an env file that differs by user, and so is read when their process starts.
	UserEnvFile string `json:",omitzero"`

	URL string
	// SSE selects the older HTTP+SSE transport, which is otherwise tried second.
	SSE     bool
	Headers map[string]string
	OAuth   OAuth

	// OpenAPI is the document's absolute path or its URL.
	OpenAPI string
	BaseURL string
	// Parameters are supplied to each operation that declares them, and hidden from scripts.
	Parameters map[string]string

	// Scripts is the absolute path of a folder of saved scripts.
	Scripts string `json:",omitzero"`

	TLS TLS `json:",omitzero"`
	// ForwardHeaders names, in canonical spelling, the headers to copy from the caller's request.
	ForwardHeaders []string `json:",omitempty"`
}

// TLS holds the paths of PEM files for one source.
type TLS struct {
	// CA holds authorities that are trusted beside the system's.
	CA string
	// Cert is a client certificate. Key is empty if that file holds the key too.
	Cert, Key string
}

// OAuth holds what a sign-in cannot find out by itself. All of it is optional.
type OAuth struct {
	// ClientID names a client that was registered by hand. Without one, codemode registers itself.
	ClientID     string
	ClientSecret string
	Scopes       []string
	// Issuer is the authorisation server to trust, whichever the server names.
	Issuer string `json:",omitempty"`
	// RedirectURL is where the browser must come back to.
	RedirectURL string `json:",omitempty"`
	// Resource replaces the resource indicator. NoResource leaves it out.
	Resource string `json:",omitempty"`
	// Parameters are added to the sign-in URL, or to a request with client credentials.
	Parameters map[string]string `json:",omitempty"`
	// ClientCredentials gets tokens for the client itself, with no person.
	ClientCredentials bool `json:",omitzero"`
}

// NoResource as OAuth.Resource sends no resource indicator.
const NoResource = "none"
