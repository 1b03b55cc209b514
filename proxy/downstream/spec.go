package downstream

// Spec says how to reach a source. Exactly one of Command, URL and OpenAPI is set.
type Spec struct {
	Name string

	Command string
	Args    []string
	Env     map[string]string
	Dir     string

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
}

// OAuth holds a client that was registered by hand. Without one, codemode registers itself.
type OAuth struct {
	ClientID     string
	ClientSecret string
	Scopes       []string
}
