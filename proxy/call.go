package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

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
	// Read asks for the resource that Args names as "uri". The call is then to ReadTool, whatever Tool says.
	Read bool
	// Approvals are those that people have given for this call.
	Approvals []Approval
	Ask       downstream.Asker
	// Account is charged for the call. Nil means that nobody is.
	Account Account
	// BeforeSend, if set, is called at most once, when the call has passed every check. It may
	// block. An error stops the call.
	BeforeSend func(context.Context, Outgoing) error
}

// Outgoing is a call that is about to be sent.
type Outgoing struct {
	Tool *catalog.Tool
	// Args are what the server will get.
	Args json.RawMessage
	// MayWrite is set unless the tool declares that it only reads.
	MayWrite bool
}

// Approval is a person's answer to a NeedsApproval.
type Approval struct {
	Fingerprint string
	// ByCaller says that it was the person at the client, which not every gate accepts.
	ByCaller bool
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
	// Reserved is the memory that Result holds in the call's Account. The caller releases it.
	Reserved int64
}

// route is all that the policy says about calls to one tool, worked out once.
type route struct {
	slot      *slot
	listing   *listing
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
// *NeedsApproval, *Stopped or *Failure; Sent tells whether the server may have acted. Whenever the tool was
// found, the Reply is not nil and has Tool and Budget, even with an error.
func (v *View) Call(ctx context.Context, call Call) (*Reply, error) {
	if len(call.Args) == 0 {
		call.Args = json.RawMessage("{}")
	}
	if call.Account == nil {
		call.Account = freeAccount{}
	}
	return underPolicy(v, func(s *scope) (*Reply, error) {
		r, err := s.route(ctx, call)
		if err != nil {
			return nil, err
		}
		reply := &Reply{Tool: r.tool, Budget: r.budget, BudgetSet: r.budgetSet}
		var applying []*rule
		err = compute(ctx, call.Account, func(ctx context.Context) error {
			if err := r.schema().Check(call.Args); err != nil {
				return &BadArguments{Tool: r.id, Problem: s.hub.Redact(err.Error()), Signature: s.current().catalog.Signature(r.tool)}
			}
			if call.Read {
				if err := r.slot.mayRead(r.listing, call.Args); err != nil {
					return err
				}
			}
			applying, err = r.applying(ctx, call)
			return err
		})
		if err != nil {
			return reply, err
		}
		spent, err := v.pass(ctx, r, applying, call)
		if err != nil {
			return reply, err
		}
		reading, reservation := downstream.WithReservation(ctx, call.Account)
		reply.Result, err = r.send(reading, call, v.caller)
		reserved := reservation.Close()
		if err != nil {
			if reserved > 0 {
				call.Account.Release(reserved)
			}
			if !Sent(err) {
				v.refund(ctx, spent)
			}
			return reply, err
		}
		reply.Reserved = reserved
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
	if call.BeforeSend != nil {
		if err := call.BeforeSend(ctx, Outgoing{Tool: r.tool, Args: call.Args, MayWrite: !r.tool.ReadOnly}); err != nil {
			return nil, &Stopped{err}
		}
	}
	if call.Read {
		resource, err := conn.Read(ctx, gjson.GetBytes(call.Args, "uri").Str)
		if err != nil {
			return nil, r.slot.failure(err)
		}
		return &downstream.Result{Raw: resource}, nil
	}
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

func (s *scope) route(ctx context.Context, call Call) (*route, error) {
	server, tool := call.Server, call.Tool
	slot, offer, err := s.live(ctx, server, anyAge)
	if err != nil {
		return nil, err
	}
	if call.Read {
		return slot.newRoute(offer, slot.reader()), nil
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
	return nil, compute(ctx, call.Account, func(context.Context) error {
		return &UnknownName{Server: slot.Name, Tool: tool, Nearest: texts.Nearest(tool, toolNames(offer.tools))}
	})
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
	r := s.newRoute(o, o.byName()[name])
	o.routes.Store(spelling, r)
	return r
}

func (s *slot) newRoute(o *offer, tool *catalog.Tool) *route {
	p, name := s.scope.policy, tool.Name
	r := &route{slot: s, listing: o.listing, tool: tool, id: tool.ID(), shape: s.scope.state.shapes.entry(shapeKey{s.identity, name})}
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
