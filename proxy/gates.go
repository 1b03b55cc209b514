package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"codemode/catalog"
	"codemode/proxy/policy"
	"codemode/proxy/pool"
)

// OpeningStore keeps the openings of gates.
type OpeningStore interface {
	// Openings returns those of the caller that have not expired.
	Openings(ctx context.Context, caller Caller) ([]policy.Opening, error)
	// GrantOpenings adds openings. One that the caller still holds only gets the new expiry.
	GrantOpenings(ctx context.Context, caller Caller, openings []policy.Opening) error
	// UseOpenings removes all of the openings, or none and reports false if one is gone.
	UseOpenings(ctx context.Context, caller Caller, openings []policy.Opening) (bool, error)
}

// ResumeAs makes a run's later calls meet their gates with the groups of the request that resumes it.
func (v *View) ResumeAs(caller Caller) { v.groups.Store(&caller.Groups) }

func (v *View) currentCaller() Caller {
	caller := v.caller
	if groups := v.groups.Load(); groups != nil {
		caller.Groups = *groups
	}
	return caller
}

// passGates takes a call through the gates that apply to it, and returns the openings that it used
// up. None is used unless every gate lets the call through.
func (s *scope) passGates(ctx context.Context, caller Caller, r *route, gates []*policy.Gate, call Call) ([]policy.Opening, error) {
	if len(gates) == 0 {
		return nil, nil
	}
	bounded, cancel := context.WithTimeout(ctx, pool.StoreTimeout)
	defer cancel()
	servers := func() []*catalog.Server { return s.catalog().Servers() }
	c := policy.Case{Tool: r.id, Destination: r.server.running().Fingerprint, Servers: servers, Gates: gates, Approvals: call.Approvals}
	hasPrerequisites := slices.ContainsFunc(gates, func(g *policy.Gate) bool { return len(g.After) > 0 })
	// A lost race means that another call has just used an opening, so the next round finds fewer.
	for {
		if hasPrerequisites {
			openings, err := s.store.Openings(bounded, holder(caller))
			if err != nil {
				return nil, s.storeLost(r, err)
			}
			c.Openings = slices.DeleteFunc(openings, call.tooRecent)
		}
		var needed []policy.Opening
		err := call.compute(ctx, func(context.Context) (err error) {
			needed, err = s.rights.Judge(c)
			return err
		})
		if needs, ok := errors.AsType[*NeedsApproval](err); ok {
			needs.Args = call.Args
		}
		if err != nil || len(needed) == 0 {
			return nil, err
		}
		won, err := s.store.UseOpenings(bounded, holder(caller), needed)
		if err != nil {
			return nil, s.storeLost(r, err)
		}
		if won {
			return needed, nil
		}
	}
}

// tooRecent reports whether an opening was earned after the call's run began, so that the model
// cannot have seen the result.
func (c Call) tooRecent(opening policy.Opening) bool {
	sameRun := c.Run != "" && opening.Run == c.Run
	return sameRun || !c.Started.IsZero() && opening.Granted.UnixMilli() > c.Started.UnixMilli()
}

// holder is the caller as the store knows it.
func holder(caller Caller) Caller {
	return Caller{Tenant: cmp.Or(caller.Tenant, DefaultTenant), ID: caller.ID}
}

// storeLost refuses a call whose gate cannot be checked. The cause may name hosts, so only the log has it.
func (s *scope) storeLost(r *route, cause error) error {
	s.log.Error("cannot check a gate", "tool", r.id, "error", cause)
	return s.unsent(r.server, fmt.Errorf("the store did not answer, so the gate on %s stays shut; try again later", r.id))
}

// giveBack returns the openings of a call that was not sent.
func (s *services) giveBack(ctx context.Context, caller Caller, openings []policy.Opening) {
	if err := s.grant(ctx, caller, openings); err != nil {
		s.log.Warn("cannot reopen a gate after a call that was not sent", "error", err)
	}
}

// Finished opens the gates whose after names a tool that the run called successfully, given by id.
// Call it before the run's answer leaves. It does not touch the store when no gate is concerned.
func (v *View) Finished(ctx context.Context, run string, succeeded []string) error {
	if len(succeeded) == 0 {
		return nil
	}
	earned := v.hub.generation().policy.Earned(run, succeeded, time.Now())
	if err := v.hub.grant(ctx, v.caller, earned); err != nil {
		v.hub.log.Error("cannot record a gate's prerequisite", "run", run, "error", err)
		return errors.New("the store could not record this run's calls, so the gates that they open stay shut; make them again later")
	}
	return nil
}

func (s *services) grant(ctx context.Context, caller Caller, openings []policy.Opening) error {
	if len(openings) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pool.StoreTimeout)
	defer cancel()
	return s.store.GrantOpenings(ctx, holder(caller), openings)
}
