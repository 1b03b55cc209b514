package openapi

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

const header = "openapi: 3.0.3\ninfo: {title: Shop, version: 1.10}\n"

// fixture is a source with an API behind it that records the last request.
type fixture struct {
	*testing.T
	downstream.Conn
	spec    downstream.Spec
	request *http.Request
	body    []byte
	answer  http.HandlerFunc
}

func open(t *testing.T, document string, spec downstream.Spec) *fixture {
	f := &fixture{T: t, answer: func(http.ResponseWriter, *http.Request) {}}
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		f.request = r.Clone(t.Context())
		f.body, _ = io.ReadAll(r.Body)
		f.answer(w, r)
	})
	spec.Name, spec.OpenAPI, spec.BaseURL = "shop", filepath.Join(t.TempDir(), "api"), api.URL+spec.BaseURL
	expect.NoError(t, os.WriteFile(spec.OpenAPI, []byte(document), 0o600))
	f.spec, f.Conn = spec, connect(t, spec, downstream.Host{})
	return f
}

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func connect(t testing.TB, spec downstream.Spec, host downstream.Host) downstream.Conn {
	conn := New(spec, host)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func (f *fixture) try(tool, args string) (*downstream.Result, error) {
	f.request = nil
	return f.Call(f.Context(), downstream.Call{Tool: tool, Args: json.RawMessage(args)})
}

func (f *fixture) call(tool, args string) *downstream.Result {
	f.Helper()
	result, err := f.try(tool, args)
	expect.NoError(f, err)
	return result
}

func (f *fixture) refuses(tool, args, reason string) {
	f.Helper()
	if _, err := f.try(tool, args); !isNotSent(err) || f.request != nil || !strings.Contains(err.Error(), reason) {
		f.Errorf("%s: got %v, want a refusal with %q", args, err, reason)
	}
}

func list(t testing.TB, conn downstream.Conn) *downstream.Listing {
	t.Helper()
	listing, err := conn.List(t.Context())
	expect.NoError(t, err)
	return listing
}

func Example() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/openapi.yaml" {
			fmt.Fprint(w, `{openapi: 3.1.0, paths: {"/items/{id}": {get: {operationId: getItem}}}}`)
		} else {
			fmt.Fprintf(w, `{"path":%q}`, r.URL.EscapedPath())
		}
	}))
	defer api.Close()

	shop := New(downstream.Spec{Name: "shop", OpenAPI: api.URL + "/openapi.yaml"}, downstream.Host{})
	defer shop.Close()
	result, err := shop.Call(context.Background(), downstream.Call{Tool: "getItem", Args: []byte(`{"id":"a/b"}`)})
	fmt.Println(string(result.Text()), err)
	// Output: {"path":"/items/a%2Fb"} <nil>
}

func TestCacheFollowsTheDocumentAndTheConfiguration(t *testing.T) {
	const document = header + "paths: {/a: {get: {operationId: %s, parameters: [{name: token, in: query}]}}}"
	f := open(t, fmt.Sprintf(document, "first"), downstream.Spec{Parameters: map[string]string{"token": "first-secret"}})
	host := downstream.Host{CacheDir: t.TempDir()}
	start := func() (tool string, cache os.FileInfo) {
		f.Conn = connect(t, f.spec, host)
		tool = list(t, f).Tools[0].Name
		cache, err := os.Stat(f.Conn.(*conn).cache().path)
		expect.NoError(t, err)
		return tool, cache
	}
	_, written := start()
	f.spec.Parameters = map[string]string{"token": "second-secret"}
	_, reused := start()
	expect.Equal(t, os.SameFile(written, reused), true)
	f.call("first", "{}")
	expect.Equal(t, f.request.RequestURI, "/a?token=second-secret")

	expect.NoError(t, os.Truncate(filepath.Join(host.CacheDir, written.Name()), written.Size()-1))
	tool, _ := start()
	expect.Equal(t, tool, "first")

	start()
	expect.NoError(t, os.WriteFile(f.spec.OpenAPI, fmt.Appendf(nil, document, "edited"), 0o600))
	expect.Equal(t, list(t, f).Tools[0].Name, "edited")
}

func TestDocumentAtAURL(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, "\ufeff"+header+"servers: [{url: '/{v}', variables: {v: {default: v2}}}]\npaths: {/a: {get: {}}}")
	expect.NoError(t, packer.Close())
	var seen []string
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if seen = append(seen, r.URL.Path+" "+r.Header.Get("X-Key")); r.Header.Get("X-Key") == "" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = w.Write(packed.Bytes())
	})
	spec := downstream.Spec{OpenAPI: server.URL + "/doc?key=hidden", Headers: map[string]string{"X-Key": "k"}}
	_, err := connect(t, spec, downstream.Host{}).Call(t.Context(), downstream.Call{Tool: "get_a"})
	expect.NoError(t, err)
	expect.Equal(t, strings.Join(seen, ","), "/doc ,/doc k,/v2/a k")

	spec.BaseURL = serve(t, http.NotFound).URL
	elsewhere := connect(t, spec, downstream.Host{})
	if _, err = elsewhere.List(t.Context()); err == nil || !strings.Contains(err.Error(), "401") || strings.Contains(err.Error(), "hidden") {
		t.Errorf("got %v", err)
	}
	expect.Equal(t, elsewhere.Status().State, downstream.Failed)
}

func TestUnusableDocuments(t *testing.T) {
	laughs := header + "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for document, want := range map[string]string{
		"":                      "empty",
		"<html></html>":         "point to the document itself",
		`{"openapi": "3.0.0", `: "neither JSON nor YAML",
		laughs:                  "aliases",
		"a: &a {<<: *a}":        "nested deeper",
	} {
		if _, err := open(t, document, downstream.Spec{}).List(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// BenchmarkStart lists 3,000 operations over one graph of schemas.
func BenchmarkStart(b *testing.B) {
	spec := downstream.Spec{OpenAPI: filepath.Join(b.TempDir(), "api.json")}
	expect.NoError(b, os.WriteFile(spec.OpenAPI, []byte(graph(3000)), 0o600))
	for name, host := range map[string]downstream.Host{"first": {}, "second": {CacheDir: b.TempDir()}} {
		b.Run(name, func(b *testing.B) {
			list(b, connect(b, spec, host))
			for b.Loop() {
				list(b, New(spec, host))
			}
		})
	}
}
