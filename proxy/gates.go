package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"codemode/catalog"
	"codemode/proxy/gate"
)

// defaultWithin is how long a prerequisite counts when its gate does not say.
const defaultWithin = time.Hour

// rule is a Gate with its defaults filled in.
type rule struct {
	Gate
	// condition compiles When on first use. It is nil without one.
	condition func() (*gate.Condition, error)
	// creditKeys has one key for each of After. They outlive a reload that leaves the gate as it is.
	creditKeys []string
}

func newRule(g Gate, compiler *gate.Compiler) *rule {
	g.Action, g.Within = cmp.Or(g.Action, Deny), cmp.Or(g.Within, defaultWithin)
	if g.Action == Approve {
		g.Code = cmp.Or(g.Code, "needs_approval")
	}
	g.Code = cmp.Or(g.Code, "call_refused")
	r := &rule{Gate: g}
	if g.When != "" {
		r.condition = sync.OnceValues(func() (*gate.Condition, error) { return compiler.Compile(g.When) })
	}
	for _, prerequisite := range g.After {
		r.creditKeys = append(r.creditKeys, hashOf(g.Tools, g.When, g.Code, prerequisite))
	}
	return r
}

// applies reports whether the gate has a say on a call.
func (r *rule) applies(ctx context.Context, input *gate.Input) (bool, error) {
	if r.condition == nil {
		return true, nil
	}
	condition, err := r.condition()
	if err != nil {
		return false, err
	}
	return condition.Holds(ctx, input)
}

// applying returns the gates that have a say on a call.
func (r *route) applying(ctx context.Context, call Call) (applying []*rule, err error) {
	s := r.slot.scope
	input := &gate.Input{Args: call.Args, Tool: r.id, Tenant: s.tenant, ReadOnly: r.tool.ReadOnly, Destructive: r.tool.Destructive}
	for _, g := range r.gates {
		applies, err := g.applies(ctx, input)
		if err != nil {
			return nil, s.undecided(g, r.id, err)
		}
		if applies {
			applying = append(applying, g)
		}
	}
	return applying, nil
}

func (r *route) fingerprint(g *rule) string { return hashOf(r.slot.Spec, r.id, g.Gate) }

// pass takes a call through its gates, and returns the credits that it used up. None is used unless
// every gate lets the call through, and nobody is asked to approve a call that another gate refuses.
func (v *View) pass(ctx context.Context, r *route, applying []*rule, call Call) ([]Credit, error) {
	s := r.slot.scope
	// A lost race means that another call has just used a credit, so the next round finds fewer.
	for {
		held, err := v.credits(ctx, applying, call)
		if err != nil {
			return nil, r.storeLost(err)
		}
		spend, err := s.judge(applying, held, r, call)
		if err != nil || len(spend) == 0 {
			return nil, err
		}
		if spent, err := v.spend(ctx, spend); err != nil {
			return nil, r.storeLost(err)
		} else if spent {
			return spend, nil
		}
	}
}

// judge returns the credits that the call needs, or why it may not go ahead.
func (s *scope) judge(gates []*rule, held map[string]Credit, r *route, call Call) ([]Credit, error) {
	tool := r.id
	var fingerprints []string
	var spend []Credit
	var asking []*rule
	for _, g := range gates {
		var missing []string
		for i, key := range g.creditKeys {
			if _, ok := held[key]; !ok {
				missing = append(missing, g.After[i])
			}
		}
		switch {
		case len(g.After) > 0 && len(missing) == 0:
			for _, key := range g.creditKeys {
				if !slices.Contains(spend, held[key]) {
					spend = append(spend, held[key])
				}
			}
		case g.Action == Deny:
			return nil, s.refusal(g, tool, missing)
		default:
			fingerprint := r.fingerprint(g)
			fingerprints = append(fingerprints, fingerprint)
			if !slices.ContainsFunc(call.Approvals, func(a Approval) bool {
				return strings.Contains(a.Fingerprint, fingerprint) && (!a.ByCaller || g.CallerMayApprove)
			}) {
				asking = append(asking, g)
			}
		}
	}
	if len(asking) > 0 {
		needs := s.needsApproval(asking, tool)
		needs.Fingerprint, needs.Changed = strings.Join(fingerprints, "."), len(call.Approvals) > 0
		return nil, needs
	}
	return spend, nil
}

// credits returns those that were earned before the call's run began: only then can the model have
// seen the result. It asks the store only if one of the gates has an after.
func (v *View) credits(ctx context.Context, gates []*rule, call Call) (map[string]Credit, error) {
	if !slices.ContainsFunc(gates, func(g *rule) bool { return len(g.After) > 0 }) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	credits, err := v.hub.store.Credits(ctx, v.holder())
	held := map[string]Credit{}
	for _, credit := range credits {
		sameRun := call.Run != "" && credit.Run == call.Run
		if !sameRun && (call.Started.IsZero() || credit.Granted.UnixMilli() <= call.Started.UnixMilli()) {
			held[credit.Key] = credit
		}
	}
	return held, err
}

// holder is the caller as the store knows it.
func (v *View) holder() Caller {
	return Caller{Tenant: cmp.Or(v.caller.Tenant, DefaultTenant), ID: v.caller.ID}
}

func (v *View) spend(ctx context.Context, credits []Credit) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return v.hub.store.SpendCredits(ctx, v.holder(), credits)
}

func (v *View) grant(ctx context.Context, credits []Credit) error {
	if len(credits) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	return v.hub.store.GrantCredits(ctx, v.holder(), credits)
}

// refund gives back the credits of a call that never left.
func (v *View) refund(ctx context.Context, credits []Credit) {
	if err := v.grant(ctx, credits); err != nil {
		v.hub.log.Warn("cannot reopen a gate after a call that was not sent", "error", err)
	}
}

// Finished opens the gates whose after names a tool that the run called successfully, given by id.
// Call it before the run's answer leaves. It does not touch the store when no gate is concerned.
func (v *View) Finished(ctx context.Context, run string, succeeded []string) error {
	var earned []Credit
	for _, g := range v.hub.policy.Load().gates {
		for i, prerequisite := range g.After {
			if slices.ContainsFunc(succeeded, func(id string) bool { return catalog.Match(prerequisite, id) }) {
				now := time.Now()
				earned = append(earned, Credit{Key: g.creditKeys[i], Run: run, Granted: now, Expires: now.Add(g.Within)})
			}
		}
	}
	if err := v.grant(ctx, earned); err != nil {
		v.hub.log.Error("cannot record a gate's prerequisite", "run", run, "error", err)
		return errors.New("the store could not record this run's calls, so the gates that they open stay shut; make them again later")
	}
	return nil
}

// storeLost refuses a call whose gate cannot be checked. The cause may name hosts, so only the log has it.
func (r *route) storeLost(cause error) error {
	r.slot.scope.hub.log.Error("cannot check a gate", "tool", r.id, "error", cause)
	return r.slot.unsent(fmt.Errorf("the store did not answer, so the gate on %s stays shut; try again later", r.id))
}
