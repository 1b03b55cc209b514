package proxy_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"codemode/catalog"
	"codemode/internal/store"
	"codemode/internal/store/storetest"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

func TestSecretsInSchemasAreHiddenAndCallsStillChecked(t *testing.T) {
	long := "hunter" + strings.Repeat("0", 500) // more than an error quotes
	servers := fleet{list: func(context.Context, downstream.Spec) (*downstream.Listing, error) {
		return &downstream.Listing{Version: "hunter/2000", Tools: []*catalog.Tool{{
			Name: "use", Title: "As hunter/2000",
			InputSchema: json.RawMessage(`{"type":"object", "required":["key"], "properties":{
				"key": {"enum":["hunter\/2000", "other"], "description":"say \u0068unter/2000"},
				"jwt": {"const":"` + long + `"},
				"pin": {"type":"integer", "default": 48151623, "maximum":9007199248151623001}}}`),
			OutputSchema: json.RawMessage(`{"type":"object","properties":{"hunter/2000":{"type":"string"}}}`),
		}}}, nil
	}}
	kept := storetest.Open(t, store.Options{})
	config := serving(command("s"))
	config.Secrets = []string{"hunter/2000", "48151623", long}
	for _, start := range []string{"first", "cached"} {
		t.Run(start, func(t *testing.T) {
			hub := open(t, proxy.Options{Store: kept, Dial: servers.dial}, config)
			view := hub.View(local)
			tools := discovered(t, view)
			tool := tools.Tools()[0]
			shown, err := json.Marshal(tool)
			expect.NoError(t, err)
			holds(t, string(shown), "!unter", `"enum":["[redacted]","other"]`, `"default":"[redacted]"`, "9007199248151623001")
			holds(t, tools.Signature(tool), "!unter", "[redacted]")

			text(t, view, "s/use", `{"key":"hunter/2000"}`)
			fails[*proxy.BadArguments](t, view, callOf("s/use", `{"key":"wrong"}`), "!unter", "other")
			fails[*proxy.BadArguments](t, view, callOf("s/use", `{}`), "key")
			fails[*proxy.BadArguments](t, view, callOf("s/use", `{"key":"other","jwt":""}`), "!unter", "jwt")
			_ = hub.Close()
			stored, err := kept.Listing(t.Context(), "", config.Servers[0].Identity())
			expect.NoError(t, err)
			holds(t, string(stored.JSON), "!unter")
		})
	}
}
