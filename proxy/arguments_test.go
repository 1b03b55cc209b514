package proxy_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

func unchecked(id, args string) proxy.Call {
	call := callOf(id, args)
	call.Unchecked = true
	return call
}

func TestUncheckedPassesTheSchemaButNoGate(t *testing.T) {
	mock := testkit.NewMock(t)
	config := serving(remote("mock", mock.URL))
	config.Gates = []proxy.Gate{
		{Tools: []string{"mock/push"}, Code: "frozen"},
		{Tools: []string{"mock/echo"}, When: "args.all == true"},
		{Tools: []string{"mock/write"}, When: `tenant == "other" && args.item == "x"`},
	}
	view := open(t, proxy.Options{}, config).View(local)
	fails[*proxy.Refusal](t, view, unchecked("mock/push", `{}`), "frozen")
	fails[*proxy.Refusal](t, view, unchecked("mock/echo", `{"all":"true"}`), "without .unchecked")
	fails[*proxy.BadArguments](t, view, unchecked("mock/write", `[]`), "one object")
	expect.Equal(t, len(mock.Calls()), 0)

	_, err := view.Call(t.Context(), unchecked("mock/write", `{"item":1,"extra":null}`))
	expect.NoError(t, err)
	expect.Equal(t, len(mock.Calls()), 1)
}

func TestGatesAndTheAuditLogSeeMendedArguments(t *testing.T) {
	config := serving(remote("mock", testkit.NewMock(t).URL))
	config.Gates = []proxy.Gate{{Tools: []string{"mock/push"}, When: `args.branch == "13"`, Code: "unlucky"}}
	view := open(t, proxy.Options{}, config).View(local)
	fails[*proxy.Refusal](t, view, callOf("mock/push", `{"branch":13}`), "unlucky")
	fails[*proxy.BadArguments](t, view, callOf("mock/push", `{"Branch":"13"}`), "did you mean branch?", "!unchecked")

	call, logged := callOf("mock/push", `{"branch":14}`), ""
	call.BeforeSend = func(_ context.Context, out proxy.Outgoing) error {
		logged = string(out.Args)
		return nil
	}
	_, err := view.Call(t.Context(), call)
	expect.NoError(t, err)
	expect.Equal(t, logged, `{"branch":"14"}`)
}

func TestNoOtherTypePassesAGateOnAnOpenAPIBody(t *testing.T) {
	const document = `{"openapi": "3.0.0", "paths": {"/a": {"post": {"operationId": "make", "requestBody": {"content": {"application/json": {
		"schema": {"type": "object", "properties": {"repo": {"type": "object", "properties": {"private": {"type": "boolean"}}}}}}}}}}}}`
	api := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer api.Close()
	path := filepath.Join(t.TempDir(), "api.json")
	expect.NoError(t, os.WriteFile(path, []byte(document), 0o600))
	source := func(name string) proxy.Server {
		return proxy.Server{Spec: downstream.Spec{Name: name, OpenAPI: path, BaseURL: api.URL}}
	}
	config := serving(source("gated"), source("free"))
	config.Gates = []proxy.Gate{{Tools: []string{"gated/make"}, Code: "public",
		When: `args.body.?repo.?private.orValue(true) == false || args.body.?force.orValue(false) == true`}}
	view := open(t, proxy.Options{}, config).View(local)
	for _, args := range []string{`{"body":{"repo":"private=false"}}`, `{"body":{"repo":{"private":null}}}`} {
		fails[*proxy.BadArguments](t, view, callOf("gated/make", args), "body.repo")
		_, err := view.Call(t.Context(), callOf("free/make", args))
		expect.NoError(t, err)
	}
	fails[*proxy.Refusal](t, view, callOf("gated/make", `{"body":{"repo":{"private":"false"}}}`), "public")
	fails[*proxy.Refusal](t, view, callOf("gated/make", `{"body":{"force":"true"}}`), "could not be decided")
	_, err := view.Call(t.Context(), callOf("gated/make", `{"body":{"repo":{"private":true}}}`))
	expect.NoError(t, err)
}
