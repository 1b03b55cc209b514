package proxy_test

import (
	"fmt"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
)

func TestAReadIsACallToTheReadTool(t *testing.T) {
	const allowed, off, unlinked = "Some notes.", "resources are switched off", "no tool has linked"
	mock := testkit.NewMock(t)
	reads := []string{"mock/" + proxy.ReadTool}
	for name, c := range map[string]struct {
		server proxy.Server
		gate   *proxy.Gate
		tenant []string
		want   string
	}{
		"nothing is off":              {want: allowed},
		"a disabled tool":             {server: proxy.Server{DisabledTools: []string{"echo"}}, want: off},
		"a switch":                    {server: proxy.Server{SwitchedOff: map[string]bool{"echo": true}}, want: off},
		"an allow-list":               {server: proxy.Server{EnabledTools: []string{"echo"}}, want: off},
		"matched by chance":           {server: proxy.Server{EnabledTools: []string{"echo", "*read*"}}, want: off},
		"disabled by name":            {server: proxy.Server{DisabledTools: []string{proxy.ReadTool}}, want: off},
		"a disabled tool that's gone": {server: proxy.Server{DisabledTools: []string{"retired"}}, want: allowed},
		"enabled by name":             {server: proxy.Server{DisabledTools: []string{"echo"}, EnabledTools: []string{"*", proxy.ReadTool}}, want: allowed},
		"only reads":                  {server: proxy.Server{EnabledTools: []string{proxy.ReadTool}}, want: allowed},
		"a gate on the server":        {gate: &proxy.Gate{Tools: []string{"mock/*"}, Code: "shut"}, want: "mock/resources/read was refused (shut)"},
		"a gate on the uri":           {gate: &proxy.Gate{Tools: reads, When: `args.uri.endsWith("notes")`, Action: proxy.Approve}, want: "needs a person's approval"},
		"a gate on another uri":       {gate: &proxy.Gate{Tools: reads, When: `args.uri.endsWith(".env")`}, want: allowed},
		"a gate on writes":            {gate: &proxy.Gate{Tools: []string{"*"}, When: "!readOnly"}, want: allowed},
		"a tenant with some tools":    {tenant: []string{"mock/echo", "*read"}, want: unlinked},
		"a tenant with only reads":    {tenant: reads, want: allowed},
	} {
		t.Run(name, func(t *testing.T) {
			c.server.Spec = remote("mock", mock.URL).Spec
			config := serving(c.server)
			if c.gate != nil {
				config.Gates = []proxy.Gate{*c.gate}
			}
			if c.tenant != nil {
				config.Tenants = map[string]proxy.Tenant{"a": {Tools: c.tenant}}
			}
			hub := open(t, proxy.Options{}, config)
			reply, err := as(hub, "a").Call(t.Context(), proxy.Call{Server: "mock", Read: true, Args: []byte(`{"uri":"mock://notes"}`)})
			got := fmt.Sprint(err)
			if err == nil {
				got = string(reply.Result.Raw)
			}
			holds(t, got, c.want)
			expect.Equal(t, reply.Tool.ID(), reads[0])
			report := hub.Check(t.Context())
			holds(t, fmt.Sprint(report.Problems, report.Warnings), "!"+proxy.ReadTool)
		})
	}
}
