//go:build linux

package soak

import (
	"context"
	"fmt"
	"net/http"
)

// promise is something that codemode has acknowledged, and that must therefore outlive it.
type promise struct {
	kind string
	// holds checks it in a later process.
	holds func(context.Context, *process) error
	// once says that the check uses it up, and slow that the check waits for a lease to lapse.
	once, slow bool
}

// A promiser does one thing that codemode must remember. It notes each promise as soon as that is
// made, and returns an error if it was cut short.
type promiser func(k *killing, ctx context.Context, token string) error

func promisers() []promiser {
	return []promiser{
		(*killing).keepResult, (*killing).park, (*killing).openGate, (*killing).finishLongRun, (*killing).startEndlessRun,
		(*killing).passGate, (*killing).useApproval, (*killing).approve, (*killing).deny, (*killing).createKey, (*killing).revokeKey,
	}
}

func (k *killing) newKey(ctx context.Context) (string, error) {
	return runCommand(ctx, k.home.Command("keys", "create", "--tenant", "acme"))
}

func (k *killing) createKey(ctx context.Context, _ string) error {
	key, err := k.newKey(ctx)
	return k.note(err, promise{kind: "key", holds: func(ctx context.Context, p *process) error {
		return returns("1")(p.client(key).run(ctx, "1"))
	}})
}

func (k *killing) revokeKey(ctx context.Context, _ string) error {
	key, err := k.newKey(ctx)
	if err == nil {
		_, err = runCommand(ctx, k.home.Command("keys", "revoke", key))
	}
	return k.note(err, promise{kind: "revocation", holds: func(ctx context.Context, p *process) error {
		if reply, _ := p.client(key).run(ctx, "1"); reply.Status != http.StatusUnauthorized {
			return fmt.Errorf("HTTP %d: %s", reply.Status, reply.Body)
		}
		return nil
	}})
}

func (k *killing) keepResult(ctx context.Context, token string) error {
	cut, err := k.agent.run(ctx, fmt.Sprintf("return steady.rows({token: %q, n: 3000})", token))
	return k.note(ending("done", "codemode.result")(cut, err), promise{kind: "kept result", holds: func(ctx context.Context, p *process) error {
		return returns(token + " 3000")(p.client(k.key).run(ctx, fmt.Sprintf("const r = await codemode.result(%q); return r.token + ' ' + r.rows.length", cut.Run("id"))))
	}})
}

func (k *killing) finishLongRun(ctx context.Context, token string) error {
	started, err := k.agent.call(ctx, "execute", object{"code": fmt.Sprintf("return (await steady.write({token: %q, ms: 400})).token", token)})
	if err != nil || outcome(started) == "done" { // on a stalled machine, it may never have been long
		return err
	}
	run := started.Run("id")
	return k.note(returns(token)(k.agent.resume(ctx, run)), promise{kind: "finished long run", holds: func(ctx context.Context, p *process) error {
		k.effects.expect("write", token, true)
		return returns(token)(p.client(k.key).resume(ctx, run))
	}})
}

func (k *killing) startEndlessRun(ctx context.Context, token string) error {
	started, err := k.agent.call(ctx, "execute", object{"code": fmt.Sprintf("await steady.write({token: %q, ms: 600000})", token)})
	return k.note(ending("running")(started, err), promise{kind: "run under way", slow: true, holds: func(ctx context.Context, p *process) error {
		return ending("interrupted", token)(p.client(k.key).resume(ctx, started.Run("id")))
	}})
}

// pushScript returns its token if it may push, and else "denied".
func pushScript(token string) string {
	return fmt.Sprintf("const {token} = await steady.write({token: %q}); return steady.push({token, ms: 30}).then(r => r.token, e => e.code)", token)
}

func (k *killing) parked(ctx context.Context, token string) (run string, err error) {
	reply, err := k.agent.run(ctx, pushScript(token))
	k.effects.expect("push", token, false)
	return reply.Run("id"), ending("awaiting_approval")(reply, err)
}

func (k *killing) park(ctx context.Context, token string) error {
	run, err := k.parked(ctx, token)
	return k.note(err, promise{kind: "parked run", once: true, holds: func(ctx context.Context, p *process) error {
		if _, err := runCommand(ctx, k.home.Command("approvals", "approve", run)); err != nil {
			return err
		}
		k.effects.expect("push", token, true)
		return returns(token)(p.client(k.key).resume(ctx, run))
	}})
}

func (k *killing) approve(ctx context.Context, token string) error {
	return k.decide(ctx, token, "approve", token)
}

func (k *killing) deny(ctx context.Context, token string) error {
	return k.decide(ctx, token, "deny", "denied")
}

func (k *killing) decide(ctx context.Context, token, decision, want string) error {
	run, err := k.parked(ctx, token)
	if err == nil {
		_, err = runCommand(ctx, k.home.Command("approvals", decision, run))
	}
	return k.note(err, promise{kind: "decision to " + decision, holds: func(ctx context.Context, p *process) error {
		k.effects.expect("push", token, decision == "approve")
		return returns(want)(p.client(k.key).resume(ctx, run))
	}})
}

// useApproval resumes an approved run. A kill may cut that short at any point, but the run must stay
// known, and push at most once.
func (k *killing) useApproval(ctx context.Context, token string) error {
	run, err := k.parked(ctx, token)
	if err == nil {
		_, err = runCommand(ctx, k.home.Command("approvals", "approve", run))
	}
	k.effects.told.Delete("push " + token)
	err = k.note(err, promise{kind: "approval in use", slow: true, holds: func(ctx context.Context, p *process) error {
		reply, err := p.client(k.key).resume(ctx, run)
		if outcome(reply) == "interrupted" {
			k.effects.expectRecap(reply.Text())
			return nil
		}
		k.effects.expect("push", token, true)
		return returns(token)(reply, err)
	}})
	if err != nil {
		return err
	}
	return returns(token)(k.agent.resume(ctx, run))
}

// opened returns a new caller who has reviewed, and so may deploy once.
func (k *killing) opened(ctx context.Context) (client, error) {
	caller := k.agent
	key, err := k.newKey(ctx)
	if caller.Key = key; err != nil {
		return caller, err
	}
	return caller, ending("done")(caller.run(ctx, "steady.review({token: ''})"))
}

func deployScript(token string) string {
	return fmt.Sprintf("return (await steady.deploy({token: %q})).token", token)
}

func (k *killing) openGate(ctx context.Context, token string) error {
	caller, err := k.opened(ctx)
	return k.note(err, promise{kind: "opened gate", once: true, holds: func(ctx context.Context, p *process) error {
		return returns(token)(p.client(caller.Key).run(ctx, deployScript(token)))
	}})
}

func (k *killing) passGate(ctx context.Context, token string) error {
	caller, err := k.opened(ctx)
	if err == nil {
		err = returns(token)(caller.run(ctx, deployScript(token)))
	}
	return k.note(err, promise{kind: "used-up gate", holds: func(ctx context.Context, p *process) error {
		return ending("review_first")(p.client(caller.Key).run(ctx, deployScript(token)))
	}})
}
