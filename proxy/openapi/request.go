package openapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"codemode/proxy/internal/remote"
)

// draft is a request while its parameters are placed.
type draft struct {
	op       *operation
	supplied supplied
	path     map[string]string
	query    []pair
	// queryString is a query that is one escaped value, with no name.
	queryString string
	cookies     []pair
	header      http.Header
}

func (c *conn) request(ctx context.Context, op *operation, args []byte) (*http.Request, error) {
	address, err := c.base(op)
	if err != nil {
		return nil, err
	}
	arguments, err := op.parseArguments(args)
	if err != nil {
		return nil, err
	}
	d := &draft{op: op, supplied: c.supplied, path: map[string]string{}, header: http.Header{}}
	for _, p := range op.Parameters {
		value := arguments[p.Argument]
		if p.Argument == "" {
			if p.In == inQuery && c.supplied.query.Has(p.Name) {
				continue
			}
			if _, configured := c.supplied.lookup(p.Name, p.In); !configured && c.supplied.forwards(p.Name, p.In) {
				continue
			}
			value = c.supplied.value(p)
		}
		if err := d.place(p, value); err != nil {
			return nil, fmt.Errorf("argument %s: %w", cmp.Or(p.Argument, p.Name), err)
		}
	}
	if err := d.locate(address); err != nil {
		return nil, err
	}
	payload, contentType, err := op.Body.encode(arguments[bodyArgument], c.supplied)
	if err != nil {
		return nil, fmt.Errorf("argument %s: %w", bodyArgument, err)
	}
	request, err := http.NewRequestWithContext(ctx, op.Tool.Operation.Method, address.String(), bytes.NewReader(payload))
	if err != nil {
		return nil, remote.Explain(err)
	}
	request.Header = d.header
	request.Header.Set("Accept", cmp.Or(op.Accept, "application/json, */*;q=0.8"))
	c.addHeaders(request)
	if contentType != "" {
		if op.Body.Encoding == asJSON {
			contentType = op.Body.mediaType(arguments[bodyArgument], request.Header.Get("Content-Type"))
		}
		request.Header.Set("Content-Type", contentType)
	}
	if err := op.choose(arguments, request.Header); err != nil {
		return nil, err
	}
	if len(d.cookies) > 0 {
		request.Header.Set("Cookie", strings.TrimPrefix(request.Header.Get("Cookie")+"; "+joinPairs(d.cookies, "; "), "; "))
	}
	return request, nil
}

// value is a supplied parameter's value, as JSON.
func (s supplied) value(p parameter) gjson.Result {
	text, _ := s.lookup(p.Name, p.In)
	if p.In == inBody && !p.Text && gjson.Valid(text) {
		return gjson.Parse(text)
	}
	return gjson.ParseBytes(appendQuoted(nil, text))
}

func (c *conn) addHeaders(request *http.Request) {
	request.Header.Set("User-Agent", strings.TrimSuffix("codemode/"+c.host.Version, "/"))
	for name, value := range c.spec.Headers {
		request.Header.Set(name, value)
	}
	// net/http unpacks an answer only if it has asked for the packing itself.
	if request.Header.Get("Accept-Encoding") != "identity" {
		request.Header.Del("Accept-Encoding")
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
}

// base is the address to which an operation's path is added.
func (c *conn) base(op *operation) (*url.URL, error) {
	address, err := url.Parse(cmp.Or(c.spec.BaseURL, op.Server))
	if err == nil {
		if document := c.documentURL(); document != nil {
			document.RawQuery = ""
			address = document.ResolveReference(address)
		} else if address.Host != "" && address.Scheme == "" {
			address.Scheme = "https"
		}
	}
	if err != nil || !remote.IsHTTP(address) || strings.Contains(address.Path, "{") {
		return nil, errors.New("the document gives no complete address for the API; set baseUrl for this server")
	}
	return address, nil
}

func (op *operation) parseArguments(args []byte) (object, error) {
	if len(args) == 0 || string(args) == "null" {
		return nil, nil
	}
	if value := jsontext.Value(args); value.Kind() != '{' || !value.IsValid(jsontext.AllowInvalidUTF8(true)) {
		return nil, errors.New("the arguments are not a JSON object with distinct keys")
	}
	arguments := gjson.ParseBytes(args).Map()
	for name := range arguments {
		isDeclared := func(p parameter) bool { return p.Argument == name && name != "" }
		isChoice := func(c choice) bool { return c.Argument == name }
		if (name != bodyArgument || op.Body == nil) && !slices.ContainsFunc(op.Parameters, isDeclared) && !slices.ContainsFunc(op.Choices, isChoice) {
			return nil, fmt.Errorf("%s takes no argument %q", op.Tool.Name, name)
		}
	}
	return arguments, nil
}

func (d *draft) place(p parameter, value gjson.Result) error {
	if isAbsent(value) {
		if p.In == inPath || p.Required && !value.Exists() {
			return errors.New("it is required")
		}
		return nil
	}
	switch p.In {
	case inPath:
		return d.placeInPath(p, value)
	case inHeader:
		text := p.text(value, verbatim)
		if !isHeaderValue(text) {
			return errors.New("a header cannot hold a line break or a control character")
		}
		d.header.Set(p.Name, text)
		return nil
	case inQueryString:
		if p.isWhole(value) {
			if p.ContentType == "" && strings.Contains(value.Str, "=") {
				return errors.New(`pass the query as an object, such as {a: "1"} for a=1`)
			}
			d.queryString = escape(p.whole(value))
			return nil
		}
		p.Name, p.In = "", inQuery
	}
	pairs, err := p.pairs(value, escape)
	// The keys of an exploded object become parameters of their own.
	for _, pair := range pairs {
		if pair.name != p.Name && d.supplied.has(rootName(pair.name), p.In) {
			return errSupplied(pair.name)
		}
	}
	if p.In == inCookie {
		d.cookies = append(d.cookies, pairs...)
	} else {
		d.query = append(d.query, pairs...)
	}
	return err
}

// rootName is the "a" of "a[b]".
func rootName(name string) string {
	name, _, _ = strings.Cut(name, "[")
	return name
}

func errSupplied(name string) error {
	return fmt.Errorf("%q comes from the configuration; leave it out", name)
}

func (d *draft) placeInPath(p parameter, value gjson.Result) error {
	// Many servers decode %2F before they route, so escaping alone would not keep a value in place.
	plain := p.text(value, verbatim)
	segments := strings.FieldsFunc(plain, func(r rune) bool { return r == '/' || r == '\\' })
	if plain == "." || slices.ContainsFunc(segments, func(s string) bool { return s == ".." || strings.HasPrefix(s, "..;") }) {
		return fmt.Errorf("%q would lead out of its place in the path", plain)
	}
	// Without its last value, a path to one item is the path to all of them.
	if (len(segments) == 0 || p.Slashes && strings.Trim(plain, "./") == "") && (!p.Slashes || !d.op.Tool.ReadOnly) {
		return errors.New("it is part of the path, and cannot be empty")
	}
	text := p.text(value, escapeSegment)
	if p.Slashes {
		text = strings.ReplaceAll(text, "%2F", "/")
	}
	d.path[p.Name] = text
	return nil
}

// escapeSegment leaves "@", which a path may hold and some routers do not decode.
func escapeSegment(text string) string { return strings.ReplaceAll(escape(text), "%40", "@") }

// locate adds the path and the query to the base address.
func (d *draft) locate(address *url.URL) error {
	template, fixedQuery := splitTemplate(d.op.Tool.Operation.Path)
	path := strings.TrimRight(address.EscapedPath(), "/")
	for template != "" {
		literal, rest, _ := strings.Cut(template, "{")
		name, rest, _ := strings.Cut(rest, "}")
		name, _ = variable(name)
		if decoded, err := url.PathUnescape(literal); err == nil {
			literal = decoded
		}
		path += (&url.URL{Path: literal}).EscapedPath() + d.path[name]
		template = rest
	}
	if slices.Contains(strings.Split(path, "/"), "..") {
		return errors.New("the arguments would lead out of the operation's path")
	}
	var err error
	address.RawPath = path
	address.Path, err = url.PathUnescape(path)
	var fixed []pair
	for text := range strings.SplitSeq(fixedQuery, "&") {
		if name, value, _ := strings.Cut(text, "="); name != "" && !strings.Contains(text, "{") {
			fixed = append(fixed, pair{name, escape(value)})
		}
	}
	address.RawQuery = strings.Trim(address.RawQuery+"&"+joinPairs(append(fixed, d.query...), "&"), "&")
	address.RawQuery = strings.Trim(d.queryString+"&"+address.RawQuery, "&")
	return err
}
