package mcpconn

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

// rpc is a request to a fake, with the means to answer in the fake's place.
type rpc struct {
	gjson.Result
	http.ResponseWriter
	request *http.Request
	method  string
}

func (r rpc) send(status int, body string) bool {
	r.Header().Set("Content-Type", "application/json")
	r.WriteHeader(status)
	_, _ = io.WriteString(r, strings.ReplaceAll(body, "$ID", r.Get("id").Raw))
	return true
}

func (r rpc) answer(result string) bool {
	return r.send(http.StatusOK, `{"jsonrpc":"2.0","id":$ID,"result":`+result+`}`)
}

func fault(code int, message string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":$ID,"error":{"code":%d,"message":%q}}`, code, message)
}

// fronted serves a fake behind front, which reports whether it has answered a request itself.
func fronted(t *testing.T, server *fake, front func(rpc) bool) downstream.Spec {
	return downstream.Spec{URL: testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		message := gjson.ParseBytes(body)
		if !front(rpc{message, w, r, message.Get("method").Str}) {
			server.ServeHTTP(w, r)
		}
	})) + "/json"}
}

func TestALostSessionIsRenewedHoweverTheServerSaysSo(t *testing.T) {
	for _, test := range []struct {
		status   int
		body     string
		repeated bool
	}{
		{401, "Unauthorized: Session not found", true},
		{401, "", true},
		{403, "Forbidden", true},
		{400, "Bad Request", true},
		{409, "", true},
		{422, "Unexpected message, expect initialize request", true},
		{500, "Cannot read properties of undefined", false},
		{400, fault(-32000, "Bad Request: No valid session ID provided"), false},
		{200, fault(-32001, "Sitzung abgelaufen"), false},
		{200, fault(-32602, "Invalid request parameters"), false},
	} {
		t.Run(fmt.Sprint(test.status, test.body), func(t *testing.T) {
			server := newFake("")
			c := dial(t, fronted(t, server, func(r rpc) (lost bool) {
				session := r.request.Header.Get("Mcp-Session-Id")
				server.locked(func() { lost = session != "" && server.sessions[session] == nil })
				return lost && r.send(test.status, test.body)
			}), downstream.Host{})
			sessions := map[uint64]bool{}
			write := func() error {
				_, err := c.Call(t.Context(), downstream.Call{Tool: "echo", OnSession: func(n uint64) { sessions[n] = true }})
				return err
			}
			expect.NoError(t, write())
			server.locked(func() { clear(server.sessions) })
			want := 3
			if err := write(); test.repeated {
				expect.NoError(t, err)
			} else {
				expectFailure(t, err, true, "lost its session")
				want = 2
			}
			expect.NoError(t, write())
			expect.Equal(t, strings.Count(server.history(), "echo"), want)
			expect.Equal(t, len(sessions), 2)
			expect.Equal(t, c.Status().Authorization, downstream.AuthNotNeeded)
		})
	}
}

func TestASessionOutlivesAnOutageAndAToolsOwnError(t *testing.T) {
	var status atomic.Int32
	server := newFake("")
	c := dial(t, fronted(t, server, func(r rpc) bool { return status.Load() != 0 && r.send(int(status.Load()), "down") }), downstream.Host{})
	call(t, c, "echo", "")
	for _, code := range []int32{403, 429, 500, 503} {
		status.Store(code)
		_, err := try(t, c, "echo", "")
		expectFailure(t, err, code >= 500, "down")
		status.Store(0)
		call(t, c, "echo", "")
	}
	_, err := try(t, c, "refuse", "")
	expectFailure(t, err, true, "the browser session is closed")
	expect.Equal(t, strings.Count(server.history(), "initialize "), 1)
	expect.Equal(t, strings.Count(server.history(), "refuse"), 1)
}

func TestCookiesGoBackOnTheirOwnConnection(t *testing.T) {
	var nodes atomic.Int32
	spec := fronted(t, newFake(""), func(r rpc) bool {
		if r.method == "initialize" {
			r.Header().Add("Set-Cookie", fmt.Sprintf("node=%d; Path=/", nodes.Add(1)))
			r.Header().Add("Set-Cookie", "key=theirs")
			r.Header().Add("Set-Cookie", "huge="+strings.Repeat("x", 5000))
		}
		return r.method == "tools/call" && r.answer(`{"content":[{"type":"text","text":"`+r.request.Header.Get("Cookie")+`"}]}`)
	})
	spec.Headers = map[string]string{"Cookie": "key=ours"}
	first, second := dial(t, spec, downstream.Host{}), dial(t, spec, downstream.Host{})
	for range 2 {
		expect.Equal(t, call(t, first, "cookies", ""), "key=ours; node=1")
		expect.Equal(t, call(t, second, "cookies", ""), "key=ours; node=2")
	}
}

func TestAServerThatRefusesNewerRevisions(t *testing.T) {
	for _, test := range []struct {
		speaks  string
		status  int
		refusal string
	}{
		{"2025-06-18", 200, `{"jsonrpc":"2.0","id":$ID,"error":{"code":-32602,"message":"No","data":{"supported":["2024-11-05","2025-06-18"]}}}`},
		{"2025-03-26", 200, fault(-32603, "protocolVersion must be 2025-03-26")},
		{"2024-11-05", 400, "Unsupported protocol version"},
	} {
		spec := fronted(t, newFake(""), func(r rpc) bool {
			if r.method == "initialize" && r.Get("params.protocolVersion").Str == test.speaks {
				return r.answer(`{"protocolVersion":"` + test.speaks + `"}`)
			}
			return (r.method == "initialize" || r.method == "server/discover") && r.send(test.status, test.refusal)
		})
		expect.Equal(t, list(t, dial(t, spec, downstream.Host{})).Protocol, test.speaks)
	}
}

func TestLooseGreetings(t *testing.T) {
	for _, test := range [][3]string{
		{"initialize", `{"protocolVersion":"2025-06-18","capabilities":[],"serverInfo":[],"_meta":[]}`, "2025-06-18"},
		{"initialize", `{"protocolVersion":"2025-03-26","capabilities":{"tools":[],"logging":true,"experimental":[]},"serverInfo":{"version":1}}`, "2025-03-26"},
		{"initialize", `{"protocolVersion":"2024-10-07","instructions":null}`, "2024-11-05"},
		{"initialize", `{"protocolVersion":"2025-07-01"}`, "2025-06-18"},
		{"initialize", `[]`, "2024-11-05"},
		{"server/discover", `{"supportedVersions":["2026-07-28"],"capabilities":[],"_meta":[]}`, modern},
		{"server/discover", `{"supportedVersions":["2025-11-25"],"capabilities":{}}`, legacy},
	} {
		c := dial(t, fronted(t, newFake(""), func(r rpc) bool { return r.method == test[0] && r.answer(test[1]) }), downstream.Host{})
		expect.Equal(t, list(t, c).Protocol, test[2])
		expect.Equal(t, call(t, c, "echo", ""), "{}")
	}
}

func TestAClientWithNoRootsFailsNoCall(t *testing.T) {
	c := dial(t, fakeChild(""), downstream.Host{Roots: func(context.Context) (json.RawMessage, error) { return nil, errors.New("no client") }})
	expect.Equal(t, call(t, c, "ask", `{"method":"roots/list"}`), `{"roots":[]}`)
}

func TestToolsForAppsAreHiddenAndTheTTLIsKept(t *testing.T) {
	listing := list(t, dial(t, fronted(t, newFake(""), func(r rpc) bool {
		return r.method == "tools/list" && r.answer(`{"ttlMs":1500,"tools":[
			{"name":"click","_meta":{"ui":{"visibility":["app"]}}}, {"name":"both","_meta":{"ui":{"visibility":["app","model"]}}},
			{"name":"widget","_meta":{"openai/visibility":"private"}}, {"name":"plain","_meta":[]}]}`)
	}), downstream.Host{}))
	expect.Equal(t, names(listing), "both plain")
	expect.Equal(t, len(listing.Flaws), 0)
	expect.Equal(t, *listing.TTLMs, 1500)
}

func TestDockerGetsItsAddressButNoPassword(t *testing.T) {
	t.Setenv("DOCKER_CONTEXT", "colima")
	t.Setenv("DOCKER_AUTH_CONFIG", "hush")
	cmd, err := command(downstream.Spec{Command: "docker"})
	expect.NoError(t, err)
	expect.Contains(t, strings.Join(cmd.Env, " "), "DOCKER_CONTEXT=colima")
	expect.Lacks(t, strings.Join(cmd.Env, " "), "hush")
}
