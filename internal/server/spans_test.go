package server_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"codemode/internal/app"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// BenchmarkTracing times the cheapest request that has all three spans: a run with one call to a
// saved script, with no transport. With no exporter, tracing costs too little to show in the time, so
// docs/tracing.md reads its share from a CPU profile.
func BenchmarkTracing(b *testing.B) {
	collector := testkit.Serve(b, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	const parent = `"traceparent": "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"`
	for _, variant := range []struct{ name, meta, collector string }{{"off", "", ""}, {"passed_on", parent, ""}, {"exported", parent, collector}} {
		b.Run(variant.name, func(b *testing.B) {
			b.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", variant.collector)
			f := open(b, "mcpServers: {team: {scripts: scripts}}", map[string]string{
				"scripts/one.js": "/**\n * Gives one.\n * @readOnly\n */\nexport default async function () { return 1 }",
			}, app.Options{})
			caller, err := f.app.Local("")
			expect.NoError(b, err)
			server := f.server.MCP(caller)
			run := func(i int) {
				reply := server.HandleMessage(b.Context(), fmt.Appendf(nil, `{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
					"params": {"name": "execute", "arguments": {"code": "return team.one() // %d"}, "_meta": {%s}}}`, i, variant.meta))
				if result := reply.(mcp.JSONRPCResponse).Result.(*mcp.CallToolResult); result.IsError {
					b.Fatal(result.Content)
				}
			}
			run(-1)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				run(i)
			}
		})
	}
}
