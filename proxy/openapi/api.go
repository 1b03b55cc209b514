package openapi

import "codemode/catalog"

// api is all that is kept of a document. Its exported fields are what the cache holds, so it has
// no configured value in it; change cacheFormat when their meaning changes.
type api struct {
	Title, Version, Description string
	Operations                  []*operation
	Flaws                       []string

	digest digest
	byName map[string]*operation
}

// operation is a tool, with the plan that turns its arguments into a request.
type operation struct {
	Tool catalog.Tool
	// Server is the document's address for this operation. It may be relative, or empty.
	Server     string
	Accept     string
	Parameters []parameter
	Choices    []choice
	Body       *body
}

// Where a parameter goes.
const (
	inPath   = "path"
	inQuery  = "query"
	inHeader = "header"
	inCookie = "cookie"
	inForm   = "formData"
	inBody   = "body"
	// inQueryString is the whole query as one value.
	inQueryString = "querystring"
)

// bodyArgument is the argument that holds the request's body.
const bodyArgument = "body"

// parameter is a value in the path, the query, a header or a cookie, or a field of a form.
type parameter struct {
	Name, In string
	// Argument is its name in a script. It is empty when the configuration supplies the value.
	Argument string
	Required bool
	Style    string
	Explode  bool
	// Separator joins a list that is not exploded.
	Separator string
	// ContentType is set when the value is sent as that media type, and not in a style.
	ContentType string
	// Slashes lets a path value span segments. File marks a form field that is an upload.
	Slashes, File bool
	// Text says that a supplied field of a JSON body is a string.
	Text bool
}

// encoding is how a body is written. The order is that of preference, when there is a choice.
type encoding int

const (
	asJSON encoding = iota
	asForm
	asMultipart
	asBytes
)

type body struct {
	ContentType string
	Encoding    encoding
	Required    bool
	// TakesJSONPatch sends a list as a JSON Patch, whatever ContentType is.
	TakesJSONPatch bool
	// Fields holds those that need more than the defaults, and Supplied those from the configuration.
	Fields   map[string]parameter
	Supplied []parameter
}
