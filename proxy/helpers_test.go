package proxy_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"codemode/catalog"
	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var local = proxy.Caller{Tenant: proxy.DefaultTenant, ID: proxy.LocalUser}

func open(t testing.TB, options proxy.Options, config proxy.Config) *proxy.Hub {
	t.Helper()
	if options.DataDir == "" {
		options.DataDir = t.TempDir()
	}
	if options.Store == nil {
		options.Store = storetest.Open(t, store.Options{})
	}
	hub := proxy.New(options)
	t.Cleanup(func() { _ = hub.Close() })
	apply(t, hub, config)
	return hub
}

func apply(t testing.TB, hub *proxy.Hub, config proxy.Config) {
	t.Helper()
	expect.NoError(t, errors.Join(proxy.Validate(config), hub.Apply(config)))
}

func remote(name, url string) proxy.Server {
	return proxy.Server{Spec: downstream.Spec{Name: name, URL: url}}
}

func child(t testing.TB, name string) proxy.Server {
	command, env := testkit.StdioMock(t)
	return proxy.Server{Spec: downstream.Spec{Name: name, Command: command, Env: env}}
}

func serving(servers ...proxy.Server) proxy.Config { return proxy.Config{Servers: servers} }

func callOf(id, args string) proxy.Call {
	server, tool, _ := strings.Cut(id, "/")
	return proxy.Call{Server: server, Tool: tool, Args: json.RawMessage(args)}
}

// text makes a call that must succeed.
func text(t testing.TB, view *proxy.View, id, args string) string {
	t.Helper()
	reply, err := view.Call(t.Context(), callOf(id, args))
	if err != nil {
		t.Fatalf("%s: %v", id, err)
	}
	return string(reply.Result.Text())
}

// fails makes a call that must fail with an E before it is sent, and whose text holds the words.
func fails[E error](t testing.TB, view *proxy.View, call proxy.Call, words ...string) {
	t.Helper()
	_ = failure[E](t, view, call, words...)
}

// failure is fails with the error returned.
func failure[E error](t testing.TB, view *proxy.View, call proxy.Call, words ...string) E {
	t.Helper()
	_, err := view.Call(t.Context(), call)
	typed, ok := errors.AsType[E](err)
	if !ok || proxy.Sent(err) {
		t.Fatalf("%s/%s gave %T, want an unsent %T: %v", call.Server, call.Tool, err, typed, err)
	}
	holds(t, err.Error(), words...)
	return typed
}

// holds checks that text has each word, and none of those that start with "!".
func holds(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if absent, ok := strings.CutPrefix(word, "!"); strings.Contains(text, absent) == ok {
			t.Errorf("want %q in: %s", word, text)
		}
	}
}

func discovered(t testing.TB, view *proxy.View) *catalog.Catalog {
	t.Helper()
	return view.Catalog(t.Context(), testkit.Patience)
}

func ids(tools []*catalog.Tool) string {
	var all []string
	for _, tool := range tools {
		all = append(all, tool.ID())
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

type process struct {
	Pid int
	Cwd string
	Env map[string]string
}

func processOf(t testing.TB, view *proxy.View, server string) (p process) {
	t.Helper()
	expect.NoError(t, json.Unmarshal([]byte(text(t, view, server+"/process", "")), &p))
	return p
}

// fleet stands in for servers where a test needs hundreds, or must decide when each one answers.
type fleet struct {
	// list answers for one server. When nil, each has the tool "echo".
	list func(ctx context.Context, spec downstream.Spec) (*downstream.Listing, error)
	// call, when set, runs before a call is answered.
	call                  func(ctx context.Context) error
	dialled, open, listed atomic.Int32
	hosts                 sync.Map
}

func (f *fleet) options() proxy.Options { return proxy.Options{Dial: f.dial} }

func (f *fleet) dial(spec downstream.Spec, host downstream.Host) downstream.Conn {
	f.dialled.Add(1)
	f.open.Add(1)
	f.hosts.Store(spec.Name, host)
	return &fleetConn{f, spec}
}

func listingOf(names ...string) *downstream.Listing {
	listing := &downstream.Listing{}
	for _, name := range names {
		listing.Tools = append(listing.Tools, &catalog.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)})
	}
	return listing
}

func numbered(prefix string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i)
	}
	return names
}

func command(name string) proxy.Server {
	return proxy.Server{Spec: downstream.Spec{Name: name, Command: "server"}}
}

type fleetConn struct {
	*fleet
	spec downstream.Spec
}

func (c *fleetConn) List(ctx context.Context) (*downstream.Listing, error) {
	c.listed.Add(1)
	if c.list == nil {
		return listingOf("echo"), nil
	}
	return c.list(ctx, c.spec)
}

func (c *fleetConn) Call(ctx context.Context, call downstream.Call) (*downstream.Result, error) {
	if c.call != nil {
		if err := c.call(ctx); err != nil {
			return nil, err
		}
	}
	return downstream.ParseResult(fmt.Appendf(nil, `{"content":[],"structuredContent":%s}`, call.Args))
}

func (c *fleetConn) Read(context.Context, string) (json.RawMessage, error) {
	return nil, errors.ErrUnsupported
}

func (c *fleetConn) Status() downstream.Status { return downstream.Status{State: downstream.Connected} }

func (c *fleetConn) Close() error {
	c.open.Add(-1)
	return nil
}
