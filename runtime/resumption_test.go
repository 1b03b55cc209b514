package runtime_test

import (
	"net/http"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/proxy/gate"
	"codemode/runtime"
)

func TestARunUnderWayHearsOfAResumeInAnotherProcess(t *testing.T) {
	// The script calls until it is refused, and then until a call passes again.
	const script = `const attempt = async () => { await new Promise(go => setTimeout(go, 50)); return mock.echo().then(() => "", e => e.message) }
		let refusal; while (!(refusal = await attempt())); console.log(refusal)
		while (await attempt()); return "passed again"`
	member := proxy.Caller{Tenant: "eng", ID: "oidc:ada", User: "ada", Groups: gate.GroupsOf([]string{"staff"})}
	former := proxy.Caller{Tenant: "eng", ID: "oidc:ada", User: "ada"}
	onEachStore(t, func(t *testing.T, w *world) {
		w.config.Servers[0].ForwardHeaders = []string{"X-Token"}
		w.config.Tenants = map[string]proxy.Tenant{"eng": {Tools: []string{"*"}}}
		w.config.Gates = []proxy.Gate{{Tools: []string{"mock/echo"}, When: `!("staff" in groups)`, Code: "staff_only"}}
		owner, other := w.start(), w.start()
		whole := runtime.Request{Caller: member, Forwarded: owner.hub.Forwarded(http.Header{"X-Token": {"token-of-ada"}})}
		for refusal, lesser := range map[string]runtime.Request{"X-Token": {Caller: member}, "staff_only": {Caller: former, Forwarded: whole.Forwarded}} {
			first := whole
			first.Code = script
			id := owner.send(first).has(runtime.Running).Run.ID
			testkit.Eventually(t, "a call is refused", func() bool {
				return strings.Contains(other.Resume(t.Context(), lesser, id).Text(), "last log")
			})
			last := whole
			last.Wait = true
			other.got(other.Resume(t.Context(), last, id)).says("passed again", refusal)
		}
		for _, call := range w.mock.Calls() {
			expect.Equal(t, call.Header.Get("X-Token"), "token-of-ada")
		}
	})
}
