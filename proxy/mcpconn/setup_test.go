package mcpconn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

const (
	legacy = "2025-11-25"
	modern = "2026-07-28"

	quirksVariable = "FAKE_QUIRKS"
	parentVariable = "FAKE_PARENT"
)

func TestMain(m *testing.M) {
	if quirks, ok := os.LookupEnv(quirksVariable); ok {
		newFake(quirks).serveStdio()
	} else if os.Getenv(parentVariable) != "" {
		playParent()
	} else {
		testkit.Main(m)
	}
}

// playParent starts a stubborn child with a child of its own, prints both ids and waits to be killed.
func playParent() {
	c := New(fakeChild("stubborn"), downstream.Host{})
	for _, tool := range []string{"pid", "spawn"} {
		result, err := c.Call(context.Background(), downstream.Call{Tool: tool})
		if err != nil {
			panic(err)
		}
		fmt.Println(string(result.Text()))
	}
	time.Sleep(testkit.Patience)
}

func fakeChild(quirks string) downstream.Spec {
	self, _ := os.Executable()
	return downstream.Spec{Name: "fake", Command: self, Env: map[string]string{quirksVariable: quirks, "GORACE": "atexit_sleep_ms=0"}}
}

func transports() []string { return []string{"stdio", "json", "stream", "sse"} }

// fakeOn gives the spec of a fake on one of the transports.
func fakeOn(t testing.TB, transport, quirks string) downstream.Spec {
	if transport == "stdio" {
		return fakeChild(quirks)
	}
	server := newFake(quirks)
	server.over = t.Context().Done()
	return downstream.Spec{Name: "fake", URL: testkit.Serve(t, server) + "/" + transport, SSE: transport == "sse"}
}

func onEachTransport(t *testing.T, quirks string, test func(*testing.T, downstream.Spec)) {
	for _, transport := range transports() {
		t.Run(transport, func(t *testing.T) { test(t, fakeOn(t, transport, quirks)) })
	}
}

func dial(t testing.TB, spec downstream.Spec, host downstream.Host) *Conn {
	c := New(spec, host)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func try(t testing.TB, c *Conn, tool, args string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	result, err := c.Call(ctx, downstream.Call{Tool: tool, Args: []byte(args)})
	if err != nil {
		return "", err
	}
	return string(result.Text()), nil
}

func call(t testing.TB, c *Conn, tool, args string) string {
	t.Helper()
	text, err := try(t, c, tool, args)
	if err != nil {
		t.Fatalf("%s: %v", tool, err)
	}
	return text
}

func list(t testing.TB, c *Conn) *downstream.Listing {
	t.Helper()
	listing, err := c.List(t.Context())
	expect.NoError(t, err)
	return listing
}

func names(listing *downstream.Listing) string {
	var all []string
	for _, tool := range listing.Tools {
		all = append(all, tool.Name)
	}
	return strings.Join(all, " ")
}

// expectFailure checks an error's words, and whether it claims that the call was not sent.
func expectFailure(t *testing.T, err error, sent bool, words ...string) {
	t.Helper()
	if err == nil || errors.Is(err, downstream.ErrNotSent) == sent {
		t.Fatalf("got %v, want a failure with sent=%v", err, sent)
	}
	expect.Contains(t, err.Error(), words...)
}

// arrived waits until a fake has seen a method or tool.
func arrived(t *testing.T, c *Conn, what string) {
	t.Helper()
	testkit.Eventually(t, what+" arrives", func() bool { return strings.Contains(call(t, c, "history", ""), what) })
}
