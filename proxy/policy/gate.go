package policy

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"codemode/catalog"
	"codemode/proxy/gate"
)

// The defaults of a gate.
const (
	defaultWithin     = time.Hour
	codeRefused       = "call_refused"
	codeNeedsApproval = "needs_approval"
)

// Gate is a configured gate with its defaults filled in.
type Gate struct {
	GateConfig
	// condition compiles When on first use. It is nil without one.
	condition func() (*gate.Condition, error)
	// openingKeys has one key for each of After. They outlive a reload that leaves the gate as it is.
	openingKeys []string
}

func newGate(config GateConfig, compiler *gate.Compiler) *Gate {
	g := &Gate{GateConfig: config}
	g.Action = cmp.Or(g.Action, Deny)
	g.Within = cmp.Or(g.Within, defaultWithin)
	if g.Action == Approve {
		g.Code = cmp.Or(g.Code, codeNeedsApproval)
	}
	g.Code = cmp.Or(g.Code, codeRefused)
	if g.When != "" {
		g.condition = sync.OnceValues(func() (*gate.Condition, error) { return compiler.Compile(g.When) })
	}
	for _, prerequisite := range g.After {
		g.openingKeys = append(g.openingKeys, Hash(g.Tools, g.When, g.Code, prerequisite))
	}
	return g
}

// GatesOn returns the gates on a tool, and reports whether some gate's after names it.
func (p *Policy) GatesOn(tool *catalog.Tool) (gates []*Gate, opens bool) {
	for _, g := range p.Gates {
		if Forbidding.matchesAny(g.Tools, tool) {
			gates = append(gates, g)
		}
		opens = opens || Allowing.matchesAny(g.After, tool)
	}
	return gates, opens
}

// Applying returns those of a tool's gates whose condition holds for a call. The error is a *Refusal.
func (r *Rights) Applying(ctx context.Context, caller Caller, gates []*Gate, tool *catalog.Tool, args []byte) (applying []*Gate, err error) {
	if len(gates) == 0 {
		return nil, nil
	}
	input := r.input(tool)
	input.Args, input.User, input.Groups = args, caller.User, caller.Groups
	for _, g := range gates {
		holds, err := g.holds(ctx, input)
		if err != nil {
			return nil, r.undecided(g, input.Tool, err)
		}
		if holds {
			applying = append(applying, g)
		}
	}
	return applying, nil
}

// RefuseUnchecked says why a call past the tool's schema cannot pass its gates, or returns nil. Only
// the schema keeps "true" from slipping past a rule on true.
func (r *Rights) RefuseUnchecked(gates []*Gate, tool *catalog.Tool) *Refusal {
	for _, g := range gates {
		if g.readsArgs() && !r.spares(g, tool) {
			const reason = "a rule on this tool reads the arguments, so they must pass its schema. Call it without .unchecked."
			return &Refusal{Tool: tool.ID(), Code: g.Code, Reason: reason, Skill: r.skillOf(g)}
		}
	}
	return nil
}

func (g *Gate) readsArgs() bool {
	if g.condition == nil {
		return false
	}
	condition, err := g.condition()
	return err == nil && condition.ReadsArgs()
}

func (g *Gate) readsUser() bool {
	if !strings.Contains(g.When, "user") {
		return false
	}
	condition, err := g.condition()
	return err == nil && condition.ReadsUser()
}

func (r *Rights) input(tool *catalog.Tool) *gate.Input {
	return &gate.Input{Tool: tool.ID(), Tenant: r.Tenant, ReadOnly: tool.ReadOnly, Destructive: tool.Destructive}
}

func (g *Gate) holds(ctx context.Context, input *gate.Input) (bool, error) {
	if g.condition == nil {
		return true, nil
	}
	condition, err := g.condition()
	if err != nil {
		return false, err
	}
	return condition.Holds(ctx, input)
}

// Opening records that a caller met one prerequisite of one gate.
type Opening struct {
	// Key names the gate and the prerequisite.
	Key string
	// Run is the run that earned it.
	Run     string
	Granted time.Time
	Expires time.Time
}

// Earned returns the openings that a run gets for the tools that it called successfully, given by id.
func (p *Policy) Earned(run string, succeeded []string, now time.Time) (earned []Opening) {
	for _, g := range p.Gates {
		for i, prerequisite := range g.After {
			meets := func(id string) bool {
				server, name, _ := strings.Cut(id, "/")
				return Allowing.Matches(prerequisite, &catalog.Tool{Server: server, Name: name})
			}
			if slices.ContainsFunc(succeeded, meets) {
				earned = append(earned, Opening{Key: g.openingKeys[i], Run: run, Granted: now, Expires: now.Add(g.Within)})
			}
		}
	}
	return earned
}

// Approval is a person's answer to a NeedsApproval.
type Approval struct {
	Fingerprint string
	// ByCaller says that it was the person at the client, which not every gate accepts.
	ByCaller bool
}

// Case is a call before the gates that apply to it.
type Case struct {
	// Tool is the tool's id.
	Tool string
	// Destination returns a hash of where the call would go.
	Destination func() string
	// Servers returns the caller's catalog, of which a refusal may speak.
	Servers   func() []*catalog.Server
	Gates     []*Gate
	Openings  []Opening
	Approvals []Approval
}

// Judge returns the openings that a call uses up, or a *Refusal or *NeedsApproval. Nobody is asked
// to approve a call that another gate refuses.
func (r *Rights) Judge(c Case) ([]Opening, error) {
	var used []Opening
	var asking []*Gate
	for _, g := range c.Gates {
		held, missing := g.prerequisites(c.Openings)
		switch {
		case len(g.After) > 0 && len(missing) == 0:
			for _, opening := range held {
				if !slices.Contains(used, opening) {
					used = append(used, opening)
				}
			}
		case g.Action == Deny:
			return nil, r.refusal(g, c.Tool, missing, c.Servers)
		default:
			asking = append(asking, g)
		}
	}
	unanswered := slices.DeleteFunc(slices.Clone(asking), c.approved)
	if len(unanswered) == 0 {
		return used, nil
	}
	needs := r.needsApproval(unanswered[0], c.Tool)
	// A fingerprint is the tool's hash and then one for each gate, so that it still holds when a gate is removed.
	parts := []string{Hash(c.Tool)}
	for _, g := range asking {
		parts = append(parts, c.fingerprint(g))
	}
	needs.Fingerprint = strings.Join(parts, ".")
	needs.CallerMayApprove = !slices.ContainsFunc(asking, func(g *Gate) bool { return !g.CallerMayApprove })
	needs.Changed = slices.ContainsFunc(c.Approvals, func(a Approval) bool { return strings.HasPrefix(a.Fingerprint, parts[0]) })
	return nil, needs
}

// prerequisites returns the gate's among the openings, and the entries of After that have none.
func (g *Gate) prerequisites(openings []Opening) (held []Opening, missing []string) {
	for i, key := range g.openingKeys {
		if at := slices.IndexFunc(openings, func(o Opening) bool { return o.Key == key }); at >= 0 {
			held = append(held, openings[at])
		} else {
			missing = append(missing, g.After[i])
		}
	}
	return held, missing
}

func (c Case) fingerprint(g *Gate) string { return Hash(c.Destination(), c.Tool, g.GateConfig) }

func (c Case) approved(g *Gate) bool {
	fingerprint := c.fingerprint(g)
	return slices.ContainsFunc(c.Approvals, func(a Approval) bool {
		return strings.Contains(a.Fingerprint, fingerprint) && (g.CallerMayApprove || !a.ByCaller)
	})
}
