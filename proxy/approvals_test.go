package proxy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

// approved returns the call with the approval that it asks for.
func approved(t *testing.T, view *proxy.View, call proxy.Call) proxy.Call {
	t.Helper()
	asked := failure[*proxy.NeedsApproval](t, view, call)
	expect.Equal(t, asked.Changed, false)
	call.Approvals = []proxy.Approval{{Fingerprint: asked.Fingerprint}}
	return call
}

func TestAnApprovalIsForOneServerAndTheGatesThatAsked(t *testing.T) {
	first := proxy.Gate{Tools: []string{"s/*"}, Action: proxy.Approve}
	second := proxy.Gate{Tools: []string{"s/echo"}, Action: proxy.Approve, Code: "second"}
	staging := func() proxy.Config {
		config := serving(command("s"))
		config.Servers[0].Env = map[string]string{"DATABASE": "staging"}
		config.Gates = []proxy.Gate{first, second}
		return config
	}
	var servers fleet
	call := approved(t, open(t, servers.options(), staging()).View(local), callOf("s/echo", `{"n":1}`))

	for name, c := range map[string]struct {
		edit  func(*proxy.Config)
		holds bool
	}{
		"nothing":         {func(*proxy.Config) {}, true},
		"a description":   {func(c *proxy.Config) { c.Servers[0].Description = "The database" }, true},
		"a gate removed":  {func(c *proxy.Config) { c.Gates = c.Gates[1:] }, true},
		"another's gate":  {func(c *proxy.Config) { c.Gates = append(c.Gates, proxy.Gate{Tools: []string{"s/other"}}) }, true},
		"the environment": {func(c *proxy.Config) { c.Servers[0].Env["DATABASE"] = "production" }, false},
		"the arguments":   {func(c *proxy.Config) { c.Servers[0].Args = []string{"--production"} }, false},
		"a gate added": {func(c *proxy.Config) {
			c.Gates = append(c.Gates, proxy.Gate{Tools: []string{"*"}, Action: proxy.Approve})
		}, false},
		"a gate's reason": {func(c *proxy.Config) { c.Gates[1].Reason = "It is live now" }, false},
	} {
		t.Run(name, func(t *testing.T) {
			config := staging()
			c.edit(&config)
			view := open(t, servers.options(), config).View(local)
			if c.holds {
				passes(t, view, call)
			} else {
				expect.Equal(t, failure[*proxy.NeedsApproval](t, view, call).Changed, true)
			}
		})
	}
}

func TestAnApprovalIsForOneToolWithAnyArguments(t *testing.T) {
	config, _ := gated(t, proxy.Gate{Tools: []string{"mock/*"}, Action: proxy.Approve})
	view := open(t, proxy.Options{}, config).View(local)
	call := approved(t, view, pushMain("1"))
	call.Args = []byte(`{"branch":"other"}`)
	passes(t, view, call)
	call.Tool = "echo"
	expect.Equal(t, failure[*proxy.NeedsApproval](t, view, call).Changed, false)
}

func TestAnApprovalIsForTheAddressInAnOpenAPIFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "api.json")
	write := func(address string) {
		document := `{"openapi":"3.0.3","info":{"title":"Shop","version":"1"},"servers":[{"url":%q}],"paths":{"/":{"post":{"operationId":"wipe"}}}}`
		expect.NoError(t, os.WriteFile(path, fmt.Appendf(nil, document, address), 0o600))
	}
	config := serving(proxy.Server{Spec: downstream.Spec{Name: "shop", OpenAPI: path}})
	config.Gates = []proxy.Gate{{Tools: []string{"*"}, Action: proxy.Approve}}
	address := testkit.NewMock(t).URL
	write(address + "/staging")
	hub := open(t, proxy.Options{}, config)
	call := approved(t, hub.View(local), callOf("shop/wipe", ""))

	expect.NoError(t, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
	apply(t, hub, config)
	passes(t, hub.View(local), call)
	write(address + "/production")
	apply(t, hub, config)
	fails[*proxy.NeedsApproval](t, hub.View(local), call)
}
