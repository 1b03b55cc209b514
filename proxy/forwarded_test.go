package proxy_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

const tokenHeader = "X-Wiki-Token"

func withToken(hub *proxy.Hub, view *proxy.View, token string) *proxy.View {
	return view.Forwarding(hub.Forwarded(http.Header{tokenHeader: {token}, "X-Other": {"no"}, "Authorization": {"Bearer key-for-codemode"}}))
}

func forwarding(server proxy.Server) proxy.Server {
	server.ForwardHeaders = []string{tokenHeader}
	return server
}

func TestASessionBelongsToTheHeadersThatOpenedIt(t *testing.T) {
	mock, plain := testkit.NewMock(t), testkit.NewMock(t)
	address := inFrontOf(t, mock, func(w http.ResponseWriter, r *http.Request) bool {
		token := r.Header.Get(tokenHeader)
		if token == "" {
			http.Error(w, "no token", http.StatusUnauthorized)
		} else if r.Header.Get("Cookie") == "" {
			http.SetCookie(w, &http.Cookie{Name: "of", Value: token})
		}
		return token != ""
	})
	hub := open(t, proxy.Options{}, forEng(forwarding(remote("wiki", address)), remote("plain", plain.URL)))
	// One key of the tenant passes on the tokens of several people.
	for i, token := range []string{"token-of-ada", "token-of-bob", "token-of-ada"} {
		view := withToken(hub, as(hub, "eng"), token)
		holds(t, ids(discovered(t, view).Tools()), "wiki/echo")
		text(t, view, "wiki/echo", "")
		text(t, view, "plain/echo", "")
		got := mock.Calls()[i].Header
		expect.Equal(t, [4]string{got.Get(tokenHeader), got.Get("Cookie"), got.Get("X-Other"), got.Get("Authorization")}, [4]string{token, "of=" + token})
		expect.Equal(t, plain.Calls()[i].Header.Get(tokenHeader), "")
	}
	holds(t, ids(discovered(t, as(hub, "eng")).Tools()), "!wiki/echo")
	fails[*proxy.Failure](t, as(hub, "eng"), callOf("wiki/echo", ""), "401", "!sign-in", "no header X-Wiki-Token")
	fails[*proxy.Failure](t, withToken(hub, as(hub, "eng"), "key-for-codemode"), callOf("wiki/echo", ""), "401")

	report := hub.Check(t.Context())
	holds(t, strings.Join(report.Warnings, "\n"), "wiki was not checked")
	for _, server := range slices.Concat(report.Servers, hub.Inspect("eng")) {
		expect.Equal(t, server.Status.Error, "")
	}
}

func TestForwardedValuesAreTakenOutOfAllThatAServerSays(t *testing.T) {
	// It is longer than the part of an error that is quoted.
	token := "Bearer se/cret+of-ada" + strings.Repeat("0", 9000)
	mock := testkit.NewMock(t)
	mock.MCP.AddTool(mcp.NewTool("whoami", mcp.WithDescription("Acts as "+token)), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if r.GetBool("fail", false) {
			return nil, fmt.Errorf("%s is not allowed", r.Header.Get(tokenHeader))
		}
		return mcp.NewToolResultStructured(map[string]string{r.Header.Get(tokenHeader): "you"}, strings.ReplaceAll(token[7:], "/", `\/`)), nil
	})
	mock.MCP.AddResource(mcp.NewResource("mock://me", "me"), func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: "mock://me", Text: token}}, nil
	})
	refusing := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "bad token "+r.Header.Get(tokenHeader), http.StatusForbidden)
	}))
	var log bytes.Buffer
	options := proxy.Options{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))}
	hub := open(t, options, forEng(forwarding(remote("wiki", mock.URL)), forwarding(remote("refusing", refusing))))
	view := withToken(hub, asUser(hub, "ada"), token)
	known := discovered(t, view)
	texts := []string{known.Tool("wiki", "whoami").Description, known.Server("refusing").Unavailable}
	for _, call := range []proxy.Call{
		callOf("wiki/whoami", ""), callOf("wiki/whoami", `{"fail":true}`), callOf("refusing/echo", ""),
		{Server: "wiki", Read: true, Args: json.RawMessage(`{"uri":"mock://me"}`)},
	} {
		if reply, err := view.Call(t.Context(), call); err != nil {
			texts = append(texts, err.Error())
		} else {
			texts = append(texts, string(reply.Result.Raw))
		}
	}
	expect.NoError(t, hub.Close())
	for _, text := range append(texts, log.String()) {
		holds(t, text, "[redacted]", "!of-ada")
	}
	holds(t, fmt.Sprintf("%+v", proxy.Owner{Forwarded: hub.Forwarded(http.Header{tokenHeader: {token}})}), "!of-ada")
}

func TestAnOpenAPICallCarriesItsOwnHeaders(t *testing.T) {
	elsewhere := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "got ", len(r.Header[tokenHeader])) }))
	service := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, elsewhere, http.StatusFound)
			return
		}
		fmt.Fprintf(w, "%s sent %q, %d bytes", r.Header.Get("X-User"), r.Header[tokenHeader], len(r.Header.Get(tokenHeader)))
	}))
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"api.yaml": `{openapi: 3.0.0, paths: {/away: {get: {operationId: away}},
		/me: {get: {operationId: me, parameters: [{name: x-wiki-token, in: header, required: true}]}}}}`})
	api := forwarding(proxy.Server{Spec: downstream.Spec{Name: "api", OpenAPI: filepath.Join(dir, "api.yaml"), BaseURL: service}})
	named := api
	named.Name, named.Headers = "named", map[string]string{"X-User": proxy.UserVariable}
	hub := open(t, proxy.Options{}, forEng(api, named))
	ada := withToken(hub, asUser(hub, "ada"), "token-of-ada")
	holds(t, string(discovered(t, ada).Tool("named", "me").InputSchema), "!token")
	holds(t, text(t, ada, "api/me", ""), `sent ["[redacted]"], 12 bytes`)
	holds(t, text(t, asUser(hub, "bob"), "api/me", ""), "sent [], 0 bytes")
	holds(t, text(t, ada, "named/me", ""), "ada sent", "12 bytes")
	holds(t, text(t, asUser(hub, "bob"), "named/me", ""), "bob sent []")
	holds(t, text(t, ada, "api/away", ""), "got 0")
}

func TestARunThatHasLostItsHeaderSendsNothing(t *testing.T) {
	mock := testkit.NewMock(t)
	hub := open(t, proxy.Options{}, forEng(forwarding(remote("wiki", mock.URL)), remote("plain", mock.URL)))
	run := withToken(hub, asUser(hub, "ada"), "first-token")
	run.Resume(hub.Forwarded(http.Header{}), []string{tokenHeader})
	fails[*proxy.Failure](t, run, callOf("wiki/echo", ""), "lacks the header X-Wiki-Token")
	text(t, run, "plain/echo", "")
	run.Resume(hub.Forwarded(http.Header{tokenHeader: {"second-token"}}), []string{tokenHeader})
	text(t, run, "wiki/echo", "")
	expect.Equal(t, mock.Calls()[1].Header.Get(tokenHeader), "second-token")
}

func TestEverNewValuesHoldABoundedNumberOfSessions(t *testing.T) {
	var servers fleet
	hub := open(t, servers.options(), forEng(forwarding(remote("wiki", "https://wiki.example"))))
	for _, token := range numbered("token-", 300) {
		text(t, withToken(hub, asUser(hub, "ada"), token), "wiki/echo", "")
	}
	testkit.Eventually(t, "the oldest sessions end", func() bool { return servers.open.Load() == 256 })
}

func TestACallWithoutItsHeaderNeverActsAsTheConfiguredAccount(t *testing.T) {
	mock := testkit.NewMock(t)
	wiki := forwarding(remote("wiki", mock.URL))
	wiki.Headers = map[string]string{strings.ToLower(tokenHeader): "token-of-the-bot"}
	hub := open(t, proxy.Options{}, forEng(wiki))
	for _, view := range []*proxy.View{asUser(hub, "bob"), hub.View(proxy.Caller{Tenant: "eng", ID: "key:k", Key: "k"})} {
		holds(t, ids(discovered(t, view).Tools()), "wiki/echo")
		fails[*proxy.Failure](t, view, callOf("wiki/echo", ""), "not sent", "no header X-Wiki-Token")
		fails[*proxy.Failure](t, view, proxy.Call{Server: "wiki", Read: true, Args: json.RawMessage(`{"uri":"mock://me"}`)}, "not sent")
	}
	text(t, withToken(hub, asUser(hub, "ada"), "token-of-ada"), "wiki/echo", "")
	text(t, hub.View(proxy.Caller{Tenant: "eng", ID: "local"}), "wiki/echo", "")
	var sent []string
	for _, call := range mock.Calls() {
		sent = append(sent, call.Header.Values(tokenHeader)...)
	}
	expect.Equal(t, fmt.Sprint(sent), "[token-of-ada token-of-the-bot]")
}
