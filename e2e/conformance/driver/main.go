// Driver is the client under test for the MCP conformance suite. It uses mcpconn as the proxy does,
// and plays the user: it visits sign-in URLs and answers questions.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"sync"

	"github.com/tidwall/gjson"

	"codemode/catalog"
	"codemode/proxy/downstream"
	"codemode/proxy/mcpconn"
)

func main() {
	if err := run(context.Background(), os.Args[len(os.Args)-1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, url string) error {
	given := gjson.Parse(os.Getenv("MCP_CONFORMANCE_CONTEXT"))
	spec := downstream.Spec{Name: "suite", URL: url}
	spec.OAuth.ClientID, spec.OAuth.ClientSecret = given.Get("client_id").Str, given.Get("client_secret").Str
	if os.Getenv("MCP_CONFORMANCE_SCENARIO") == "auth/basic-cimd" {
		spec.OAuth.ClientID = "https://conformance-test.local/client-metadata.json"
	}
	spec.OAuth.ClientCredentials = os.Getenv("MCP_CONFORMANCE_SCENARIO") == "auth/client-credentials-basic"
	conn := mcpconn.New(spec, downstream.Host{})
	defer conn.Close()

	// The suite wants to see that a client does not ask its user to sign in without end.
	for logins := 0; ; logins++ {
		err := exercise(ctx, conn, given.Get("toolCalls"))
		if !errors.Is(err, downstream.ErrLogin) || logins == 3 {
			return err
		}
		if err := conn.Login(ctx, visit); err != nil {
			return err
		}
	}
}

func visit(url string) {
	resp, err := http.Get(url)
	if err != nil {
		log.Fatal(err)
	}
	_ = resp.Body.Close()
}

// exercise makes the calls that the scenario gives, or else calls every tool, all at once.
func exercise(ctx context.Context, conn *mcpconn.Conn, given gjson.Result) error {
	listing, err := conn.List(ctx)
	if err != nil {
		return err
	}
	var calls []downstream.Call
	for _, call := range given.Array() {
		calls = append(calls, downstream.Call{Tool: call.Get("name").Str, Args: []byte(call.Get("arguments").Raw)})
	}
	if calls == nil && os.Getenv("MCP_CONFORMANCE_SCENARIO") != "json-schema-ref-no-deref" { // it only lists
		for _, tool := range listing.Tools {
			calls = append(calls, downstream.Call{Tool: tool.Name, Args: arguments(tool, listing.Tools[0]), Ask: accept})
		}
	}
	var group sync.WaitGroup
	errs := make([]error, len(calls))
	for i, call := range calls {
		group.Go(func() { _, errs[i] = conn.Call(ctx, call) })
	}
	group.Wait()
	if listing.Resources > 0 {
		_, err = conn.Read(ctx, "file:///test.txt")
	}
	return errors.Join(append(errs, err)...)
}

// arguments fills in what a tool requires. The one scenario with an object parameter wants the
// first tool's schema back.
func arguments(tool, first *catalog.Tool) json.RawMessage {
	schema, args := gjson.ParseBytes(tool.InputSchema), map[string]any{}
	samples := map[string]any{"string": "text", "number": 2, "integer": 2, "boolean": true, "object": first.InputSchema}
	for _, name := range schema.Get("required").Array() {
		args[name.Str] = samples[schema.Get("properties").Map()[name.Str].Get("type").Str]
	}
	encoded, _ := json.Marshal(args)
	return encoded
}

// accept answers as the agent's client would for a user who leaves a form as it is.
func accept(_ context.Context, params json.RawMessage) (json.RawMessage, error) {
	content := map[string]any{}
	for name, field := range gjson.GetBytes(params, "requestedSchema.properties").Map() {
		if preset := field.Get("default"); preset.Exists() {
			content[name] = preset.Value()
		} else if field.Get("type").Str == "boolean" {
			content[name] = true
		}
	}
	encoded, err := json.Marshal(content)
	return fmt.Appendf(nil, `{"action":"accept","content":%s}`, encoded), err
}
