//go:build linux

package soak

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// limitFiles stands in for a disk that fills up or is cleared: past the size, every write fails.
func (p *process) limitFiles(t *testing.T, size uint64) {
	t.Helper()
	expect.NoError(t, unix.Prlimit(p.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func onFullDisk(t *testing.T, command *exec.Cmd) *exec.Cmd {
	return exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -S -f 0; exec "$@"`, "sh"}, command.Args...)...)
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	ctx, effects := t.Context(), newEffects(t)
	home := testkit.NewHome(t, toJSON(object{
		"mcpServers": object{steady: newRemote(t, "http", effects).settings()}, "gates": gates(),
		"tenants": object{"acme": object{"tools": []string{"*"}}}, "limits": object{"reply": "1s"},
	}))
	check := func(what string, err error) {
		t.Helper()
		if err != nil {
			t.Errorf("%s: %v", what, err)
		}
	}
	refused := func(words ...string) {
		t.Helper()
		if output, err := runCommand(ctx, onFullDisk(t, home.Command(words...))); err == nil || !strings.Contains(err.Error(), "disk is full") {
			t.Errorf("codemode %s should name the full disk: %s %v", words[:2], output, err)
		}
	}
	refused("serve", "--http", "127.0.0.1:0")

	p := launch(t, home).awaitReady(t)
	newAgent := func() client { return p.client(home.Output("keys", "create", "--tenant", "acme")) }
	agent, reviewer, revoked := newAgent(), newAgent(), newAgent()
	adminKey := home.Output("keys", "create", "--admin")
	home.Output("keys", "revoke", revoked.Key)
	check("a review", ending("done")(reviewer.run(ctx, "steady.review({token: ''})")))
	approved, _ := agent.run(ctx, pushScript("approved"))
	undecided, _ := agent.run(ctx, pushScript("undecided"))
	home.Output("approvals", "approve", approved.Run("id"))

	p.limitFiles(t, 0)
	refused("keys", "create", "--admin")
	refused("keys", "revoke", agent.Key)
	refused("approvals", "approve", undecided.Run("id"))
	for _, key := range []string{"", "cm_aaaaaaaaaa_guess", revoked.Key} {
		if reply, _ := p.client(key).run(ctx, "1"); reply.Status != http.StatusUnauthorized {
			t.Errorf("the key %q got HTTP %d: %s", key, reply.Status, reply.Body)
		}
	}
	check("a run that needs no store", returns("plain")(agent.run(ctx, "return (await steady.echo({token: 'plain'})).token")))
	unrecorded, err := agent.call(ctx, "execute", object{"code": "return (await steady.write({token: 'unrecorded'})).token"})
	check("a write that cannot be audited", ending("running")(unrecorded, err))
	check("parking", ending("busy", "was not sent", "cannot store")(agent.run(ctx, "steady.push({token: 'unparked'})")))
	check("using an approval", ending("busy", "store")(agent.resume(ctx, approved.Run("id"))))
	check("an approval that was not stored", ending("awaiting_approval")(agent.resume(ctx, undecided.Run("id"))))
	check("opening a gate", ending("done", "stay shut")(agent.run(ctx, "steady.review({token: ''})")))
	check("the gate that did not open", ending("review_first")(agent.run(ctx, deployScript("unopened"))))
	check("using an opened gate", ending("exception", "stays shut")(reviewer.run(ctx, deployScript("unspent"))))
	check("a cut value", ending("done", "is not kept")(agent.run(ctx, "return steady.rows({token: '', n: 3000})")))
	long, err := agent.call(ctx, "execute", object{"code": "await steady.echo({token: '', ms: 600000})"})
	check("a long run", ending("running", "only this server knows")(long, err))
	check("cancelling it", ending("cancelled")(agent.follow(ctx, object{"cancel": long.Run("id")})))
	testkit.Eventually(t, "the metrics show the failed writes", func() bool {
		return sum(t, p.metrics(t, adminKey), "codemode_history_write_errors_total") > 0
	})
	if !strings.Contains(p.log(), "disk is full") {
		t.Errorf("the log should name the full disk:\n%s", p.log())
	}
	for _, effect := range [][2]string{{"write", "unrecorded"}, {"push", "approved"}, {"push", "undecided"}, {"push", "unparked"}, {"deploy", "unopened"}, {"deploy", "unspent"}} {
		effects.expect(effect[0], effect[1], false)
	}
	effects.check(t)

	// With room again, the same process serves what it held back, and logs the runs of the meantime.
	p.limitFiles(t, unix.RLIM_INFINITY)
	check("the write, later", returns("unrecorded")(agent.resume(ctx, unrecorded.Run("id"))))
	effects.expect("write", "unrecorded", true)
	check("the approval, later", returns("approved")(agent.resume(ctx, approved.Run("id"))))
	check("the opened gate, later", returns("spent")(reviewer.run(ctx, deployScript("spent"))))
	testkit.Eventually(t, "the audit log catches up", func() bool { return strings.Contains(home.Output("audit"), long.Run("id")) })
	effects.expect("push", "approved", true)
	effects.check(t)
}
