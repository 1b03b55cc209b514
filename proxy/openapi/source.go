package openapi

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"

	"codemode/proxy/internal/remote"
)

// maxDocument is the size of the largest document, unpacked.
const maxDocument = 128 << 20

type digest = [sha256.Size]byte

// open returns the operations of the document as it is now.
func (c *conn) open(ctx context.Context) (*api, error) {
	data, err := c.read(ctx)
	if err != nil {
		return nil, err
	}
	var parts parts
	if c.documentURL() == nil {
		parts = readParts(c.spec.OpenAPI, data, c.host.Private)
	}
	sum := parts.digest(data)
	if current := c.api.Load(); current != nil && current.digest == sum {
		return current, nil
	}
	key := apiKey{sum, fmt.Sprintf("%q", c.supplied.names()), c.cache().path}
	return share(key, func() (*api, error) { return c.derive(ctx, data, parts, sum) })
}

// derive returns a document's operations, from the cache if it has them.
func (c *conn) derive(ctx context.Context, data []byte, parts parts, sum digest) (*api, error) {
	cache := c.cache()
	if api := cache.load(sum); api != nil {
		return api, nil
	}
	deriver, err := newDeriver(data, parts, c.supplied)
	if err != nil {
		return nil, err
	}
	derived, err := deriver.derive(ctx)
	if err != nil {
		return nil, err
	}
	// The derived strings point into the document. Decoding copies them, and so lets it go.
	encoded, err := encodeAPI(derived)
	if err != nil {
		return nil, err
	}
	if err := cache.save(sum, encoded); err != nil {
		c.host.Logger.Warn("cannot cache the operations of an OpenAPI document", "server", c.spec.Name, "error", err)
	}
	return decodeAPI(sum, encoded)
}

// documentURL is nil for a document on disk.
func (c *conn) documentURL() *url.URL {
	if u, err := url.Parse(c.spec.OpenAPI); err == nil && remote.IsHTTP(u) {
		return u
	}
	return nil
}

// location names the document without the parts of a URL that may hold a credential.
func (c *conn) location() string {
	if u := c.documentURL(); u != nil {
		return u.Scheme + "://" + u.Host + u.Path
	}
	return c.spec.OpenAPI
}

func (c *conn) read(ctx context.Context) ([]byte, error) {
	address := c.documentURL()
	if address == nil {
		return readLocal(c.spec.OpenAPI)
	}
	// Documents are often hosted apart from their API, and that host has no claim to its headers.
	base, _ := url.Parse(c.spec.BaseURL)
	data, status, err := c.fetch(ctx, address, base != nil && remote.SameOrigin(base, address))
	if refused := status == http.StatusUnauthorized || status == http.StatusForbidden; refused && c.spec.BaseURL == "" && len(c.spec.Headers) > 0 {
		data, _, err = c.fetch(ctx, address, true)
	}
	return data, err
}

func (c *conn) fetch(ctx context.Context, address *url.URL, withHeaders bool) (data []byte, status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, 0, remote.Explain(err)
	}
	if withHeaders {
		c.addHeaders(request)
	}
	request.Header.Set("Accept", "application/json, application/yaml, */*;q=0.8")
	response, err := c.client.Do(request)
	if err != nil {
		return nil, 0, remote.Explain(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, response.StatusCode, fmt.Errorf("HTTP %s; check the address, or save the document to a file", response.Status)
	}
	data, err = readDocument(response.Body)
	return data, response.StatusCode, err
}

func readLocal(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	return readDocument(file)
}

func readDocument(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxDocument+1))
	if len(data) > maxDocument {
		return nil, fmt.Errorf("it is over the limit of %s", humanize.IBytes(maxDocument))
	}
	return data, err
}

func isPacked(data []byte) bool { return bytes.HasPrefix(data, []byte("\x1f\x8b")) }

func gunzip(data []byte) ([]byte, error) {
	if !isPacked(data) {
		return data, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return readDocument(reader)
}
