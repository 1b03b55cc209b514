package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/proxy/downstream"
	"codemode/proxy/validate"
)

// Call is one request to a tool.
type Call struct {
	// Run is the id of the run that makes the call, and Started is when that run began. Only what
	// was earned before then opens a gate. A zero Started means now.
	Run     string
	Started time.Time
	// Server and Tool may have any spelling that works in a script.
	Server string
	Tool   string
	// Args is a JSON object. Empty means {}.
	Args json.RawMessage
	// Approved says that a person agreed to exactly this call, and ByCaller that it was the person
	// at the client, which not every gate accepts.
	Approved bool
	ByCaller bool
	Ask      downstream.Asker
}

// Reply is a tool's answer, which may be its own error.
type Reply struct {
	Result *downstream.Result
	Tool   *catalog.Tool
	Budget Budget
	// BudgetSet is set when the user chose Budget, and it is no default.
	BudgetSet bool
	// Skill names a skill whose description mentions a code in the tool's error. See SkillAdvice.
	Skill string
	// Opens is set when the call succeeded and some gate's after names the tool. See Finished.
	Opens bool
}

// route is all that the policy says about calls to one tool, worked out once.
type route struct {
	slot      *slot
	tool      *catalog.Tool
	id        string
	budget    Budget
	budgetSet bool
	gates     []*rule
	opens     bool
	schema    func() *validate.Schema
	shape     *shapeEntry
}

// Call is the one path to a tool. The error is an *UnknownName, *BadArguments, *Refusal,
// *NeedsApproval or *Failure; Sent tells whether the server may have acted. Whenever the tool was
// found, the Reply is not nil and has Tool and Budget, even with an error.
func (v *View) Call(ctx context.Context, call Call) (*Reply, error) {
	if len(call.Args) == 0 {
		call.Args = json.RawMessage("{}")
	}
	return underPolicy(v, func(s *scope) (*Reply, error) {
		r, err := s.route(ctx, call.Server, call.Tool)
		if err != nil {
			return nil, err
		}
		reply := &Reply{Tool: r.tool, Budget: r.budget, BudgetSet: r.budgetSet}
		if err := r.schema().Check(call.Args); err != nil {
			return reply, &BadArguments{Tool: r.id, Problem: s.hub.Redact(err.Error()), Signature: s.current().catalog.Signature(r.tool)}
		}
		spent, err := v.pass(ctx, r, call)
		if err != nil {
			return reply, err
		}
		if reply.Result, err = r.send(ctx, call, v.caller); err != nil {
			if !Sent(err) {
				v.refund(ctx, spent)
			}
			return reply, err
		}
		r.received(reply)
		return reply, nil
	})
}

// underPolicy does work in the caller's scope, and again if the policy changed before anything was sent.
func underPolicy[T any](v *View, work func(*scope) (T, error)) (T, error) {
	for {
		s := v.scope()
		result, err := work(s)
		if err == nil || !errors.Is(err, errRetired) || !s.outdated() {
			return result, err
		}
	}
}

func (s *scope) outdated() bool { return s.hub.policy.Load() != s.policy }

// use returns the slot's connection, which the caller releases, if the scope's policy still holds.
func (s *slot) use(ctx context.Context) (downstream.Conn, error) {
	if ctx.Err() != nil {
		return nil, s.unsent(context.Cause(ctx))
	}
	conn, err := s.source().acquire(false)
	if err == nil && s.scope.outdated() {
		s.source().release()
		err = errRetired
	}
	if err != nil {
		return nil, s.unsent(err)
	}
	return conn, nil
}

func (r *route) send(ctx context.Context, call Call, caller Caller) (*downstream.Result, error) {
	conn, err := r.slot.use(ctx)
	if err != nil {
		return nil, err
	}
	defer r.slot.source().release()
	result, err := conn.Call(ctx, downstream.Call{Tool: r.tool.Name, Args: call.Args, Ask: call.Ask, Caller: caller.Tenant + "/" + caller.ID})
	if err != nil {
		return nil, r.slot.failure(err)
	}
	return result, nil
}

func (r *route) received(reply *Reply) {
	s := r.slot.scope
	if reply.Result.IsError {
		reply.Result = s.hub.redactResult(reply.Result)
		reply.Skill = s.skillFor(string(reply.Result.Text()) + " " + string(reply.Result.Structured))
		return
	}
	reply.Opens = r.opens
	s.hub.learner.offer(r.shape, reply.Result)
	if !r.slot.whole {
		s.state.links.note(r.slot.identity, reply.Result)
	}
}

// Tools returns the caller's tools on one server's live list, starting the server if need be.
func (v *View) Tools(ctx context.Context, server string) ([]*catalog.Tool, error) {
	return underPolicy(v, func(s *scope) ([]*catalog.Tool, error) {
		_, offer, err := s.live(ctx, server, anyAge)
		if err != nil {
			return nil, err
		}
		return offer.tools, nil
	})
}

const (
	anyAge time.Duration = math.MaxInt64
	// recheckAge is the age from which a list is asked for again before a tool is called unknown,
	// since not every server announces its changes.
	recheckAge = 2 * time.Second
)

// live returns what the audience may use of a server's live list.
func (s *scope) live(ctx context.Context, spelling string, maxAge time.Duration) (*slot, *offer, error) {
	name, ok := s.names.Resolve(spelling)
	if !ok {
		return nil, nil, s.unknownServer(spelling)
	}
	slot := s.byName[name]
	listing, err := slot.source().current(ctx, maxAge)
	if err != nil && !errors.Is(err, errRetired) && !slices.Contains(s.current().names, name) {
		return nil, nil, s.unknownServer(spelling)
	}
	if err != nil {
		return nil, nil, slot.unsent(err)
	}
	if s.outdated() {
		return nil, nil, slot.unsent(errRetired)
	}
	offer := slot.offer(listing, &slot.called)
	if slot.hides(offer) {
		return nil, nil, s.unknownServer(spelling)
	}
	return slot, offer, nil
}

func (s *scope) route(ctx context.Context, server, tool string) (*route, error) {
	slot, offer, err := s.live(ctx, server, anyAge)
	if err != nil {
		return nil, err
	}
	if r := slot.route(offer, tool); r != nil {
		return r, nil
	}
	if slot, offer, err = s.live(ctx, server, recheckAge); err != nil {
		return nil, err
	}
	if r := slot.route(offer, tool); r != nil {
		return r, nil
	}
	if clash := offer.names().Clash(tool); len(clash) > 0 {
		return nil, &UnknownName{Server: slot.Name, Tool: tool, Nearest: clash, Clash: true}
	}
	return nil, &UnknownName{Server: slot.Name, Tool: tool, Nearest: texts.Nearest(tool, toolNames(offer.tools))}
}

// route returns nil when the spelling reaches no tool.
func (s *slot) route(o *offer, spelling string) *route {
	if known, ok := o.routes.Load(spelling); ok {
		return known.(*route)
	}
	name, ok := o.names().Resolve(spelling)
	// The exact name of a tool that is off must not fall through to another that is spelt alike.
	if !ok || name != spelling && o.listing.all.byName()[spelling] != nil {
		return nil
	}
	tool, p := o.byName()[name], s.scope.policy
	r := &route{slot: s, tool: tool, id: tool.ID(), shape: s.scope.state.shapes.entry(shapeKey{s.identity, name})}
	if r.budget, r.budgetSet = s.chosenBudget(tool); !r.budgetSet {
		r.budget = p.defaultBudget(tool)
	}
	r.schema = sync.OnceValue(func() *validate.Schema { return o.listing.schema(tool, s.scope.hub.Redact) })
	for _, gate := range p.gates {
		if catalog.MatchAny(gate.Tools, r.id) {
			r.gates = append(r.gates, gate)
		}
		r.opens = r.opens || catalog.MatchAny(gate.After, r.id)
	}
	o.routes.Store(spelling, r)
	return r
}

// unsent is a failure that came before the server could act.
func (s *slot) unsent(cause error) error {
	failure := s.failure(cause)
	failure.cause = errors.Join(cause, downstream.ErrNotSent)
	return failure
}

func (s *slot) failure(cause error) *Failure {
	failure := s.scope.hub.failure(s.Name, cause)
	failure.Skill = s.scope.skillFor(failure.message)
	return failure
}
