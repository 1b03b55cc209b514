package proxy_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"codemode/catalog"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

func pingAPI(t *testing.T, origin string) proxy.Server {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"api.json": `{"openapi":"3.0.3","paths":{"/ping":{"get":{"operationId":"ping"}}}}`})
	return proxy.Server{Spec: downstream.Spec{Name: "api", OpenAPI: filepath.Join(dir, "api.json"), BaseURL: origin}}
}

func TestAServersTimeoutEndsItsCalls(t *testing.T) {
	slow := remote("slow", testkit.NewMock(t).URL)
	api := pingAPI(t, testkit.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })))
	slow.Timeout, api.Timeout = 50*time.Millisecond, 50*time.Millisecond
	view := open(t, proxy.Options{}, serving(slow, api)).View(local)
	for _, call := range []proxy.Call{callOf("slow/sleep", `{"ms":60000}`), callOf("api/ping", "")} {
		_, err := view.Call(t.Context(), call)
		holds(t, fmt.Sprint(err), "no answer within 50ms", "timeout")
		expect.Equal(t, errors.Is(err, context.DeadlineExceeded), false)
	}
}

func TestAPrivateAuthorityAndAClientCertificate(t *testing.T) {
	routes := http.NewServeMux()
	secure := httptest.NewUnstartedServer(routes)
	secure.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	t.Cleanup(secure.Close)
	mock := server.NewStreamableHTTPServer(testkit.NewMock(t).MCP)
	routes.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer granted" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		mock.ServeHTTP(w, r)
	})
	for path, document := range map[string]string{
		"/ping": `"pong"`, "/token": `{"access_token":"granted"}`,
		"/.well-known/oauth-authorization-server": `{"token_endpoint":"` + secure.URL + `/token"}`,
	} {
		routes.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, document)
		})
	}

	dir := t.TempDir()
	keyBytes, err := x509.MarshalPKCS8PrivateKey(secure.TLS.Certificates[0].PrivateKey)
	expect.NoError(t, err)
	certPEM := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))
	keyPEM := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes}))
	testkit.WriteFiles(t, dir, map[string]string{"cert": "\uFEFF" + certPEM, "key": keyPEM, "both": certPEM + keyPEM})
	cert, key, both := filepath.Join(dir, "cert"), filepath.Join(dir, "key"), filepath.Join(dir, "both")

	for files, complaint := range map[downstream.TLS]string{
		{CA: cert, Cert: cert, Key: key}: "",
		{CA: cert, Cert: both}:           "",
		{}:                               "set the server's tlsCa",
		{CA: key}:                        "holds no certificate",
		{CA: cert + ".gone"}:             "cannot read tlsCa",
		{CA: cert, Cert: cert}:           "a certificate and its key",
	} {
		tools, api := remote("tools", secure.URL+"/mcp"), pingAPI(t, secure.URL)
		tools.OAuth = downstream.OAuth{ClientCredentials: true, ClientID: "us", ClientSecret: "hush"}
		tools.TLS, api.TLS = files, files
		view := open(t, proxy.Options{}, serving(tools, api)).View(local)
		if complaint == "" {
			holds(t, text(t, view, "tools/say", `{"text":"hello"}`)+text(t, view, "api/ping", ""), "hello", "pong")
			continue
		}
		fails[*proxy.Failure](t, view, callOf("tools/say", `{"text":"hello"}`), complaint)
		fails[*proxy.Failure](t, view, callOf("api/ping", ""), complaint)
	}
}

func TestSearchListsOnlyResourcesThatMayBeRead(t *testing.T) {
	listed := func(view *proxy.View, name string) string {
		return discovered(t, view).Search(catalog.Query{Server: name}).Text
	}
	url := testkit.NewMock(t).URL
	closed := remote("closed", url)
	closed.DisabledTools = []string{"write"}
	view := open(t, proxy.Options{}, serving(remote("open", url), closed)).View(local)
	holds(t, listed(view, "open"), `codemode.read("open", URI)`, "mock://notes")
	holds(t, listed(view, "closed"), "echo", "!mock://notes")

	// A tenant sees those of its own connection, and not those of the one that lists tools for all.
	hub := open(t, proxy.Options{}, proxy.Config{Servers: []proxy.Server{remote("s", url)}, Tenants: tenants("a")})
	view = hub.View(proxy.Caller{Tenant: "a", ID: "key"})
	holds(t, listed(view, "s"), "echo", "!mock://notes")
	text(t, view, "s/echo", "")
	holds(t, listed(view, "s"), "mock://notes")
}

func TestASecretInAResourceIsNotListed(t *testing.T) {
	const secret = "s3cret-of-the-database"
	mock := testkit.NewMock(t)
	mock.MCP.AddResource(mcp.NewResource("db://tables?key="+secret, "Opened with "+secret), nil)
	config := serving(remote("s", mock.URL))
	config.Secrets = []string{secret}
	view := open(t, proxy.Options{}, config).View(local)
	holds(t, discovered(t, view).Search(catalog.Query{Server: "s"}).Text, "db://tables", "!"+secret)
}
