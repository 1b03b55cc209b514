package openapi_test

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"codemode/internal/store"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
	"codemode/proxy/openapi"
)

const ownDocuments = "testdata/examples"

var documents = flag.String("documents", ownDocuments, "a folder of OpenAPI documents whose request examples are sent to a mock")

// TestRequestExamples sends each example along the whole path of a call, and logs those that are refused.
func TestRequestExamples(t *testing.T) {
	hub, received := start(t)
	entries, err := os.ReadDir(*documents)
	expect.NoError(t, err)
	total := 0
	for _, entry := range entries {
		path := filepath.Join(*documents, entry.Name())
		hub.serve(t, path)
		examples, before := openapi.RequestExamples(t, path), received.Load()
		for _, example := range examples {
			if err := hub.call(t, example.Tool, example.Args); err != nil {
				reason, _, _ := strings.Cut(err.Error(), "\n")
				t.Logf("%s, %s: %s", entry.Name(), example.Name, reason)
			}
		}
		t.Logf("%s: %d of %d sent", entry.Name(), received.Load()-before, len(examples))
		total += len(examples)
	}
	// Some examples in public documents are wrong, so only our own must all be sent.
	if sent := int(received.Load()); sent == 0 || *documents == ownDocuments && sent != total {
		t.Errorf("%d of %d examples were sent", sent, total)
	}
}

func TestWhatIsSurelyWrongIsRefused(t *testing.T) {
	hub, received := start(t)
	hub.serve(t, "testdata/examples/idioms.yaml")
	for body, reason := range map[string]string{
		`{}`:                                      "title",
		`{"title":"a","notify":"yes"}`:            "notify",
		`{"title":"a","Urgency":"low"}`:           "Urgency",
		`{"title":"a","owner":{"age":1}}`:         "owner.age",
		`{"title":"a","rules":[{"delay":{}}]}`:    "rules[0].delay",
		`{"title":"a","rules":[{"repeats":"x"}]}`: "rules[0].repeats",
		`{"title":null}`:                          "title",
		`{"title":"a","urgency":"soon"}`:          "urgency",
		`{"title":"a","order":["colour"]}`:        "order",
		`{"title":"a","priority":3}`:              "priority",
		`{"title":"a","service":{"id":["1"]}}`:    "service.id",
	} {
		if err := hub.call(t, "post_incidents", []byte(`{"body":`+body+`}`)); err == nil || !strings.Contains(err.Error(), "body."+reason) {
			t.Errorf("%s: got %v, want a refusal of %s", body, err, reason)
		}
	}
	expect.Equal(t, received.Load(), 0)
}

// gateway is a hub whose one source sends its requests to a mock.
type gateway struct {
	*proxy.Hub
	mock string
}

func start(t *testing.T) (_ gateway, received *atomic.Int64) {
	received = new(atomic.Int64)
	mock := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { received.Add(1) }))
	t.Cleanup(mock.Close)
	db, err := store.Open(t.Context(), store.Options{DataDir: t.TempDir()})
	expect.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	hub := proxy.New(proxy.Options{Store: db})
	t.Cleanup(func() { hub.Close() })
	return gateway{hub, mock.URL}, received
}

func (g gateway) serve(t *testing.T, document string) {
	path, err := filepath.Abs(document)
	expect.NoError(t, err)
	expect.NoError(t, g.Apply(proxy.Config{Servers: []proxy.Server{{Spec: downstream.Spec{Name: "api", OpenAPI: path, BaseURL: g.mock}}}}))
}

func (g gateway) call(t *testing.T, tool string, args []byte) error {
	_, err := g.View(proxy.Caller{}).Call(t.Context(), proxy.Call{Server: "api", Tool: tool, Args: args})
	return err
}
