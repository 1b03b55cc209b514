package e2e

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

const (
	callersTrace  = "4bf92f3577b34da6a3ce929d0e0e4736"
	callersSpan   = "00f067aa0ba902b7"
	callersParent = "00-" + callersTrace + "-" + callersSpan + "-01"
)

// collector receives OTLP over HTTP.
type collector struct {
	url string

	mu    sync.Mutex
	spans []*otlp.Span
	// received is every byte, and key the last request's header of that name.
	received, key string
}

func newCollector(t *testing.T) *collector {
	c := &collector{}
	c.url = testkit.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var data otlp.TracesData
		if err := proto.Unmarshal(body, &data); err != nil || r.URL.Path != "/v1/traces" {
			t.Errorf("the collector got %s: %v", r.URL.Path, err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.received, c.key = c.received+string(body), r.Header.Get("Key")
		for _, resource := range data.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				c.spans = append(c.spans, scope.Spans...)
			}
		}
	}))
	return c
}

// tree lists the spans of the caller's trace under a parent, with the attributes that tell how each went.
func (c *collector) tree(parent, indent string) string {
	var branches []string
	for _, span := range c.spans {
		if hex.EncodeToString(span.TraceId) != callersTrace || hex.EncodeToString(span.ParentSpanId) != parent {
			continue
		}
		line := indent + strings.TrimPrefix(span.Kind.String(), "SPAN_KIND_") + " " + span.Name
		for _, attribute := range span.Attributes {
			if attribute.Key == "codemode.server" || attribute.Key == "error.type" && span.Status.Code == otlp.Status_STATUS_CODE_ERROR {
				line += " " + attribute.Value.GetStringValue()
			}
		}
		branches = append(branches, line+"\n"+c.tree(hex.EncodeToString(span.SpanId), indent+"  "))
	}
	slices.Sort(branches)
	return strings.Join(branches, "")
}

// parentOf is the traceparent that a server must get from the span of that name.
func (c *collector) parentOf(name string) string {
	at := slices.IndexFunc(c.spans, func(span *otlp.Span) bool { return span.Name == name })
	return fmt.Sprintf("00-%s-%x-01", callersTrace, c.spans[at].SpanId)
}

// tracedServers are an MCP server and an OpenAPI service, and the trace that each last got.
type tracedServers struct {
	home *testkit.Home
	mock *testkit.Mock
	seen sync.Map
}

func newTracedServers(t *testing.T) *tracedServers {
	s := &tracedServers{mock: testkit.NewMock(t)}
	s.mock.MCP.AddTool(mcp.NewTool("meta"), func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		fields := call.Params.Meta.AdditionalFields
		s.seen.Store("_meta", fmt.Sprint(fields["traceparent"], " ", fields["tracestate"]))
		s.seen.Store("header", call.Header.Get("Traceparent")+" "+call.Header.Get("Tracestate"))
		return mcp.NewToolResultText("private result"), nil
	})
	api := testkit.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		s.seen.Store("api", r.Header.Get("Traceparent")+" "+r.Header.Get("Tracestate"))
	}))
	s.home = testkit.NewHome(t, fmt.Sprintf(`
mcpServers:
  mock: {url: %q, headers: {Key: private-key}}
  api: {openapi: api.yaml, baseUrl: %q}
gates: [{tools: [mock/push], code: no_push}]`, s.mock.URL, api))
	testkit.WriteFiles(t, s.home.Dir, map[string]string{
		"api.yaml": "{openapi: 3.0.0, info: {title: A, version: '1'}, paths: {/a: {get: {operationId: list}}}}",
	})
	return s
}

func (s *tracedServers) expect(t *testing.T, place, want string) {
	t.Helper()
	if got, _ := s.seen.Load(place); got != want {
		t.Errorf("%s had %q, and not %q", place, got, want)
	}
}

func tracedCall(t *testing.T, agent testkit.Agent, tool string, args object) testkit.Reply {
	return agent.Request(t, "tools/call", object{"name": tool, "arguments": args, "_meta": object{
		mcp.MetaKeyProtocolVersion: mcp.ProtocolVersion20260728, mcp.MetaKeyClientCapabilities: object{},
		"traceparent": callersParent, "tracestate": "vendor=1",
	}})
}

func TestAWholeTraceArrivesByOTLP(t *testing.T) {
	got, servers := newCollector(t), newTracedServers(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", got.url)
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "key=of-the-collector")
	t.Setenv("OTEL_SERVICE_NAME", "our-tools")
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "3600000") // so that only the end of the process sends them
	server := servers.home.Listen()
	agent := testkit.Agent{URL: server.URL}
	tracedCall(t, agent, "search", object{"query": "private query"})
	reply := tracedCall(t, agent, "execute", object{"code": `
		const text = await mock.meta()
		await api.list()
		await codemode.read("mock", "mock://notes")
		await Promise.allSettled([mock.fail({message: "private error"}), mock.push({branch: "private"}), codemode.call("mock/" + text, {})])
		throw new Error(text)`})
	expect.Contains(t, reply.Text(), "private result")
	server.Stop()

	got.mu.Lock()
	defer got.mu.Unlock()
	const want = `SERVER tools/call execute tool_error
  INTERNAL run exception
    CLIENT resources/read mock
    CLIENT tools/call fail mock tool_error
    CLIENT tools/call list api
    CLIENT tools/call meta mock
    CLIENT tools/call mock invalid
    CLIENT tools/call push mock no_push
SERVER tools/call search
  INTERNAL search
`
	if tree := got.tree(callersSpan, ""); tree != want || strings.Count(want, "\n") != len(got.spans) {
		t.Fatalf("of %d spans, the trace is:\n%s", len(got.spans), tree)
	}
	servers.expect(t, "_meta", got.parentOf("tools/call meta")+" vendor=1")
	servers.expect(t, "header", got.parentOf("tools/call meta")+" vendor=1")
	servers.expect(t, "api", got.parentOf("tools/call list")+" vendor=1")
	expect.Contains(t, got.received+got.key, "our-tools", "of-the-collector", "mcp.method.name", "gen_ai.tool.name", "2026-07-28", reply.Run("id"))
	expect.Lacks(t, got.received, "private", "notes")
}

func TestATraceIsPassedOnWithNoExporter(t *testing.T) {
	t.Parallel()
	servers := newTracedServers(t)
	agent := testkit.Agent{URL: servers.home.Listen().URL}
	args := object{"code": "await mock.meta(); await api.list()"}
	withHeader := func(parent string) {
		_, err := agent.HTTP(t.Context(), http.MethodPost, "/mcp", object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{
			"name": "execute", "arguments": args,
			"_meta": object{mcp.MetaKeyProtocolVersion: mcp.ProtocolVersion20260728, mcp.MetaKeyClientCapabilities: object{}},
		}}, map[string]string{mcp.HeaderProtocolVersion: mcp.ProtocolVersion20260728, "Mcp-Method": "tools/call", "Mcp-Name": "execute", "Traceparent": parent})
		expect.NoError(t, err)
	}
	tracedCall(t, agent, "execute", args)
	for _, place := range []string{"_meta", "header", "api"} {
		servers.expect(t, place, callersParent+" vendor=1")
	}
	withHeader(callersParent)
	servers.expect(t, "api", callersParent+" ")
	withHeader("00-not-a-trace")
	servers.expect(t, "api", " ")
}

func TestExecSendsItsSpansBeforeItEnds(t *testing.T) {
	t.Parallel()
	got, servers := newCollector(t), newTracedServers(t)
	exec := func(variables ...string) string {
		command := servers.home.Command("exec", "-e", "return mock.meta()")
		command.Env = slices.Concat(os.Environ(), []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + got.url, "TRACEPARENT=" + callersParent}, variables)
		output, err := command.CombinedOutput()
		expect.NoError(t, err)
		return string(output)
	}
	exec()
	exec("OTEL_SDK_DISABLED=true")
	exec("OTEL_TRACES_EXPORTER=none")
	expect.Contains(t, exec("OTEL_EXPORTER_OTLP_PROTOCOL=grpc"), "private result", "http/protobuf")
	expect.Contains(t, exec("OTEL_EXPORTER_OTLP_ENDPOINT=http://"+testkit.FreeAddress(t)), "private result", "cannot export traces")
	got.mu.Lock()
	defer got.mu.Unlock()
	if tree := got.tree(callersSpan, ""); tree != "INTERNAL run\n  CLIENT tools/call meta mock\n" {
		t.Errorf("the trace is:\n%s", tree)
	}
}
