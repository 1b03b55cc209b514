//go:build linux

package soak

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"codemode/internal/testkit"

	"github.com/mark3labs/mcp-go/mcp"
)

type scenario struct {
	name   string
	weight int
	play   func(*turn) error
}

func drawScenario(d dice) scenario {
	var deck []scenario
	for _, s := range []scenario{
		{"ordinary", 30, (*turn).ordinary},
		{"parallel", 10, (*turn).parallel},
		{"TypeScript", 8, (*turn).typeScript},
		{"large", 4, (*turn).large},
		{"long", 5, (*turn).long},
		{"cancelled", 3, (*turn).cancelled},
		{"approved", 3, (*turn).approved},
		{"denied", 1, (*turn).denied},
		{"key revoked", 1, (*turn).revoked},
		{"search", 10, (*turn).search},
		{"runaway", 2, (*turn).runaway},
		{"memory bomb", 2, (*turn).memoryBomb},
		{"results in flight", 1, (*turn).resultsInFlight},
		{"refused calls", 2, (*turn).refusedCalls},
		{"large output", 1, (*turn).largeOutput},
		{"client leaves an answer unread", 1, (*turn).leaveAnswerUnread},
		{"client leaves a run", 5, (*turn).leaveRun},
		{"client leaves a session", 2, (*turn).leaveSession},
		{"client leaves mid-request", 2, (*turn).leaveRequest},
	} {
		for range s.weight {
			deck = append(deck, s)
		}
	}
	return pick(d, deck)
}

// sign ends a script whose last result is r.
const sign = `; return r.token + " " + r.tenant`

// wrote notes the side effect of a run that went well.
func (u *turn) wrote(tool string, err error) error {
	if err == nil {
		u.effects.expect(tool, u.token, true)
	}
	return err
}

func (u *turn) ordinary() error {
	return u.wrote("write", returns(u.signature())(u.execute(`
		if (globalThis.left || [].left) return "left by another run: " + (globalThis.left || [].left);
		globalThis.left = Array.prototype.left = TOKEN;
		const first = await SERVER.echo({token: TOKEN});
		const r = await SERVER.write({token: first.token, ms: 40})`+sign)))
}

func (u *turn) slowWrite() error {
	return u.wrote("write", returns(u.signature())(u.execute(`const r = await SERVER.write({token: TOKEN, ms: 400})`+sign)))
}

func (u *turn) parallel() error {
	want := make([]string, 2+u.IntN(20))
	for i := range want {
		want[i] = fmt.Sprint(u.token, "/", i)
	}
	return returns(toJSON(want))(u.execute(fmt.Sprintf(`return Promise.all(Array.from({length: %d},
		async (_, i) => (await SERVER.write({token: TOKEN + "/" + i, ms: i * 37 %% 90})).token))`, len(want))))
}

func (u *turn) typeScript() error {
	return u.wrote("write", returns(u.signature())(u.execute(`interface Signed { token: string; tenant: string }
		const r: Signed = await SERVER.write({token: TOKEN as string})`+sign)))
}

// large has a value cut, and gets it back whole. No other tenant may.
func (u *turn) large() error {
	rows := pick(u.dice, []int{2000, 5000, 20000})
	cut, err := u.execute(fmt.Sprintf(`return SERVER.rows({token: TOKEN, n: %d})`, rows))
	if err := ending("done", "codemode.result")(cut, err); err != nil {
		return err
	}
	fetch := fmt.Sprintf(`const r = await codemode.result(%q); if (r.rows.length != %d) return r.rows.length`, cut.Run("id"), rows) + sign
	if err := returns(u.signature())(u.execute(fetch)); err != nil || u.IntN(4) > 0 {
		return err
	}
	return ending("exception", "no result is kept")(u.stranger().run(u.ctx, fetch))
}

// long outlives its first request, and can be fetched again by its caller alone.
func (u *turn) long() error {
	reply, err := u.execute(`await new Promise(go => setTimeout(go, 600)); const r = await SERVER.write({token: TOKEN, ms: 500})` + sign)
	if err := u.wrote("write", returns(u.signature())(reply, err)); err != nil {
		return err
	}
	return errors.Join(returns(u.signature())(u.resume(u.ctx, reply.Run("id"))), ending("unknown_run")(u.stranger().resume(u.ctx, reply.Run("id"))))
}

func (u *turn) cancelled() error {
	u.effects.expect("write", u.token, false)
	reply, err := u.vet(u.call(u.ctx, "execute", object{"code": u.script(`await SERVER.echo({token: TOKEN, ms: 20000}); await SERVER.write({token: TOKEN})`)}))
	if err := ending("running")(reply, err); err != nil {
		return err
	}
	return ending("cancelled")(u.vet(u.follow(u.ctx, object{"cancel": reply.Run("id")})))
}

// decided parks a run before a push, and has a person decide.
func (u *turn) decided(decision string) (run string, err error) {
	parked, err := u.execute(`const w = await SERVER.write({token: TOKEN}); const r = await SERVER.push({token: w.token})` + sign)
	if err := u.wrote("write", ending("awaiting_approval")(parked, err)); err != nil {
		u.effects.expect("push", u.token, false)
		return "", err
	}
	_, err = u.operate("approvals", decision, parked.Run("id"))
	return parked.Run("id"), err
}

// approved resumes twice at once, which must push once.
func (u *turn) approved() error {
	run, err := u.decided("approve")
	if err != nil {
		return err
	}
	results := make(chan error)
	for range 2 {
		go func() { results <- u.pushed(u.vet(u.resume(u.ctx, run))) }()
	}
	first, second := <-results, <-results
	if errors.Is(first, askedAgain) {
		u.effects.expect("push", u.token, false)
	}
	if (first == nil) != (second == nil) {
		return fmt.Errorf("two resumes of one run disagree: %s", errors.Join(first, second).Error())
	}
	return u.wrote("push", first)
}

const askedAgain = excused("asked again")

// pushed checks an approved run's answer. An approval does not outlast a change to its server's settings.
func (u *turn) pushed(reply testkit.Reply, err error) error {
	if u.server != steady && !u.calm && ending("awaiting_approval", "earlier approval does not cover")(reply, err) == nil {
		return askedAgain
	}
	return returns(u.signature())(reply, err)
}

func (u *turn) denied() error {
	u.effects.expect("push", u.token, false)
	run, err := u.decided("deny")
	if err != nil {
		return err
	}
	return ending("denied")(u.vet(u.resume(u.ctx, run)))
}

// revoked takes the key from a run that waits, which must then go no further.
func (u *turn) revoked() (err error) {
	if u.Key, err = u.operate("keys", "create", "--tenant", u.tenant); err != nil {
		return err
	}
	u.effects.expect("write", u.token, false)
	reply, err := u.call(u.ctx, "execute", object{"code": u.script(`await steady.echo({token: TOKEN, ms: 7000}); await steady.write({token: TOKEN})`)})
	if err := ending("running")(reply, err); err != nil {
		return err
	}
	if _, err := u.operate("keys", "revoke", u.Key); err != nil {
		return err
	}
	pause(u.ctx, time.Second)
	if reply, _ = u.resume(u.ctx, reply.Run("id")); reply.Status != http.StatusUnauthorized {
		return fmt.Errorf("the revoked key got HTTP %d: %s", reply.Status, reply.Body)
	}
	return nil
}

// search must show a tenant its own server, and no other tenant's.
func (u *turn) search() error {
	own := "only_" + u.tenant
	reply, err := u.call(u.ctx, "search", pick(u.dice, []object{
		{"query": "only deploy tool", "limit": 20}, {"query": own + ".push"}, {}, {"code": "return [...new Set(tools.map(t => t.server))]"},
	}))
	if reply, err = u.vet(reply, err); err != nil {
		return err
	}
	if text := reply.Text(); !strings.Contains(text, own) || strings.Count(text, "only_") != strings.Count(text, own) {
		return fmt.Errorf("want %s and no other tenant's server, got %.700s", own, text)
	}
	return nil
}

// stopped runs a script into a limit. On a starved machine a limit of time may come first, which
// the report then shows.
func (u *turn) stopped(tenant, limit, code string) error {
	reply, err := u.codemode.client(u.keys[tenant]).run(u.ctx, code)
	if got := outcome(reply); got != limit && !u.calm && (got == "wall_limit" || got == "cpu_limit") {
		return excused(got)
	}
	return ending(limit)(reply, err)
}

func (u *turn) runaway() error {
	return u.stopped(wild, "cpu_limit", pick(u.dice, []string{
		`for (;;) {}`,
		`for (;;) try { for (;;) {} } catch {}`,
		`for (;;) await null`,
		`/(a+)+$/.test("a".repeat(64) + "b")`,
		`steady.echo({token: "", ms: 100}); for (;;) {}`,
		`const dive = () => { try { dive() } catch { dive() } }; dive()`,
	}))
}

func (u *turn) memoryBomb() error {
	return u.stopped("globex", "memory_limit", pick(u.dice, []string{
		`const all = []; for (;;) all.push(new Uint8Array(1 << 20).fill(1))`,
		`const all = []; for (;;) try { all.push("x".repeat(1 << 20)) } catch {}`,
		`const all = []; for (;;) all.push(new Array(1e5).fill(0))`,
		`new ArrayBuffer(1 << 30)`,
	}))
}

// leaveRun hangs up while a script waits or spins.
func (u *turn) leaveRun() error {
	ctx, cancel := context.WithTimeout(u.ctx, u.upTo(200*time.Millisecond))
	defer cancel()
	code := pick(u.dice, []string{`await SERVER.write({token: TOKEN, ms: 3000})`, `await SERVER.rows({token: TOKEN, n: 3000})`, `for (;;) {}`})
	if _, err := u.vet(u.call(ctx, "execute", object{"code": u.script(code)})); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}

// leaveSession is a client of 2025-11-25 that never closes its session.
func (u *turn) leaveSession() error {
	request := func(method string, params object) object {
		return object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
	}
	hello, err := u.HTTP(u.ctx, http.MethodPost, "/mcp", request("initialize",
		object{"protocolVersion": "2025-11-25", "capabilities": object{}, "clientInfo": object{"name": "soak", "version": "1"}}), nil)
	if err != nil {
		return err
	}
	session := map[string]string{mcp.HeaderSessionID: hello.Header.Get(mcp.HeaderSessionID), mcp.HeaderProtocolVersion: "2025-11-25"}
	call := request("tools/call", object{"name": "execute", "arguments": object{"code": u.script("return TOKEN")}})
	if reply, err := u.vet(u.HTTP(u.ctx, http.MethodPost, "/mcp", call, session)); err != nil || outcome(reply) != "running" {
		if err := returns(u.token)(reply, err); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(u.ctx, u.upTo(300*time.Millisecond))
	defer cancel()
	if stream, err := u.HTTP(ctx, http.MethodGet, "/mcp", nil, session); err == nil {
		return fmt.Errorf("the session's stream ended by itself: HTTP %d %s", stream.Status, stream.Body)
	}
	return nil
}

func (u *turn) leaveRequest() error {
	host := strings.TrimPrefix(u.URL, "http://")
	connection, err := net.Dial("tcp", host)
	if err != nil {
		return err
	}
	request := fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Length: 5000\r\n\r\n%s", host, u.Key, strings.Repeat(" ", 200))
	_, err = connection.Write([]byte(request[:u.IntN(len(request))]))
	return errors.Join(err, connection.Close())
}
