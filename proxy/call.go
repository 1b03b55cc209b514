package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"codemode/catalog"
	"codemode/proxy/downstream"
	"codemode/proxy/policy"
	"codemode/proxy/pool"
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
	// Unchecked sends Args as they are, past the tool's schema. A gate whose condition reads the
	// arguments then refuses the call.
	Unchecked bool
	// Read asks for the resource that Args names as "uri". The call is then to ReadTool, whatever Tool says.
	Read bool
	// Approvals are those that people have given for this call.
	Approvals []Approval
	Ask       downstream.Asker
	// Account is charged for the call. Nil means that nobody is.
	Account Account
	// BeforeSend, if set, is called when the call has passed every check, and again if a reload
	// meanwhile has made it pass them anew. It may block. An error stops the call.
	BeforeSend func(context.Context, Outgoing) error
	// Restarted, if set, is told when the call goes to another process or session than the caller's last one did.
	Restarted func(server string)
}

// Outgoing is a call that is about to be sent.
type Outgoing struct {
	Tool *catalog.Tool
	// Args are what the server will get.
	Args json.RawMessage
	// MayWrite is set unless the tool declares that it only reads.
	MayWrite bool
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
	// Untyped is set on the first result of a tool whose type was neither declared nor learned.
	Untyped bool
	// Reserved is the memory that Result holds in the call's Account. The caller releases it.
	Reserved int64
}

// Call is the one path to a tool. The error is an *UnknownName, *BadArguments, *Refusal,
// *NeedsApproval, *Stopped or *Failure; Sent tells whether the server may have acted. Whenever the
// tool was found, the Reply is not nil and has Tool and Budget, even with an error.
func (v *View) Call(ctx context.Context, call Call) (*Reply, error) {
	if len(call.Args) == 0 {
		call.Args = json.RawMessage("{}")
	}
	return underPolicy(v, func(s *scope) (*Reply, error) { return s.call(ctx, v.currentCaller(), call) })
}

// underPolicy does work in the caller's scope, and again if the policy changed before anything was sent.
func underPolicy[T any](v *View, work func(*scope) (T, error)) (T, error) {
	for {
		s := v.scope()
		result, err := work(s)
		if !errors.Is(err, pool.ErrRetired) || !s.outdated() {
			return result, err
		}
	}
}

func (s *scope) call(ctx context.Context, caller Caller, call Call) (*Reply, error) {
	r, err := s.route(ctx, call)
	if err != nil {
		return nil, err
	}
	reply := &Reply{Tool: r.tool, Budget: r.budget, BudgetSet: r.budgetSet}
	gates, err := s.check(ctx, caller, r, &call)
	if err != nil {
		return reply, err
	}
	used, err := s.passGates(ctx, caller, r, gates, call)
	if err != nil {
		return reply, err
	}
	result, reserved, err := s.send(ctx, caller, r, call)
	if err != nil {
		if !Sent(err) {
			s.giveBack(ctx, caller, used)
		}
		return reply, err
	}
	if result.Script != nil {
		reply.Opens = r.opens
	} else if result.IsError {
		result, reply.Skill, err = s.explainError(ctx, call, result)
		if err != nil {
			call.release(reserved)
			return reply, err
		}
	} else {
		reply.Opens = r.opens
		reply.Untyped = !r.used.Swap(true) && len(r.tool.OutputSchema) == 0 && s.observed(r.id) == nil
		s.learn(ctx, r, call, result)
	}
	reply.Result, reply.Reserved = result, reserved
	return reply, nil
}

// check makes the call's arguments those that will be sent, on the call's account, and returns the
// gates that apply to them.
func (s *scope) check(ctx context.Context, caller Caller, r *route, call *Call) (gates []*policy.Gate, err error) {
	if r.closed != nil {
		return nil, r.closed
	}
	if err := s.refuseFallback(r.server, caller); err != nil {
		return nil, err
	}
	err = call.compute(ctx, func(ctx context.Context) error {
		args, err := s.prepare(r, *call)
		if err != nil {
			return err
		}
		call.Args = args
		// Resources would otherwise be a way round the list of a tenant that has only some tools.
		if call.Read && !r.server.ReadsAnyResource() && !s.history.links.has(r.server.Identity, call.uri()) {
			return r.server.RefuseUnlinked(call.uri())
		}
		gates, err = s.rights.Applying(ctx, caller, r.gates, r.tool, call.Args)
		if err != nil && ctx.Err() != nil {
			return &Stopped{context.Cause(ctx)}
		}
		return err
	})
	return gates, err
}

func (c Call) uri() string { return gjson.GetBytes(c.Args, "uri").Str }

// send makes the call, if the scope's policy still holds. reserved is the memory that the result holds.
func (s *scope) send(ctx context.Context, caller Caller, r *route, call Call) (result *downstream.Result, reserved int64, err error) {
	running := r.server.running()
	conn, err := running.Acquire(ctx)
	if err != nil {
		return nil, 0, s.unsent(r.server, err)
	}
	defer running.Release()
	if s.outdated() {
		return nil, 0, s.unsent(r.server, pool.ErrRetired)
	}
	if call.BeforeSend != nil {
		if err := call.BeforeSend(ctx, Outgoing{Tool: r.tool, Args: call.Args, MayWrite: !r.tool.ReadOnly}); err != nil {
			return nil, 0, &Stopped{err}
		}
		if s.outdated() { // BeforeSend may have waited for as long as the store was down
			return nil, 0, s.unsent(r.server, pool.ErrRetired)
		}
	}

	ctx, cancel := r.server.withTimeout(ctx)
	defer cancel()
	var reservation *downstream.Reservation
	if call.Account != nil {
		ctx, reservation = downstream.WithReservation(ctx, call.Account)
	}
	request := downstream.Call{Tool: r.tool.Name, Args: call.Args, Ask: call.Ask, Caller: caller.Tenant + "/" + caller.ID,
		OnSession: s.watchRestarts(caller, r, call)}
	switch {
	case call.Read:
		result = new(downstream.Result)
		result.Raw, err = conn.Read(ctx, call.uri())
		result.Raw = s.forwardedSecrets.JSON(result.Raw)
	case r.server.ForwardHeaders != nil:
		result, err = s.forward(ctx, r.server, conn, request)
	default:
		result, err = conn.Call(ctx, request)
	}
	reserved = reservation.Close()
	if err != nil {
		call.release(reserved)
		return nil, 0, s.callFailure(r.server, explainTimeout(ctx, err))
	}
	return result, reserved, nil
}

// explainError takes the secrets out of a tool's own error, and finds the skill for it.
func (s *scope) explainError(ctx context.Context, call Call, result *downstream.Result) (clean *downstream.Result, skill string, err error) {
	explain := func(context.Context) error {
		clean = redactResult(result, s.redactor)
		skill = s.rights.SkillFor(string(clean.Text()) + " " + string(clean.Structured))
		return nil
	}
	if len(result.Raw) <= downstream.SmallAnswer {
		call.Account = nil // a run that has used up its CPU still learns what became of the call
	}
	if err := call.compute(ctx, explain); err != nil {
		return nil, "", &Failure{message: "the tool answered with an error, which was not read: " + err.Error(), cause: downstream.ErrRejected}
	}
	return clean, skill, nil
}

// learn notes a result's links and shape, unless the call's account is spent.
func (s *scope) learn(ctx context.Context, r *route, call Call, result *downstream.Result) {
	noteLinks := !r.server.ReadsAnyResource() && slices.ContainsFunc(result.Blocks, isLink)
	study := r.shape != nil && r.shape.wantsResult() && s.history.shapes.await(ctx, shapesPatience)
	if !noteLinks && !study {
		return
	}
	_ = call.compute(ctx, func(context.Context) error {
		if noteLinks {
			s.history.links.note(r.server.Identity, result)
		}
		if study {
			s.history.shapes.study(r.shape, r.tool, call.Args, result)
		}
		return nil
	})
}
