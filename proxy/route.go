package proxy

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/proxy/policy"
	"codemode/proxy/validate"
)

// route is all that the policy says about calls to one tool, worked out once.
type route struct {
	server *server
	tool   *catalog.Tool
	id     string
	schema func() *validate.Schema
	// closed is why no call may take the route, if that is so.
	closed *Refusal
	gates  []*policy.Gate
	// opens is set when some gate's after names the tool.
	opens     bool
	budget    Budget
	budgetSet bool
	order     Order
	// used is set once a call has succeeded.
	used atomic.Bool
	// shape is nil for reads.
	shape *shape
}

// readKey stands for the route of reads, which no spelling of a tool can reach.
type readKey struct{}

// recheckAge is the age from which a list is asked for again before a tool is called unknown, since
// not every server announces its changes.
const recheckAge = 2 * time.Second

// route finds the tool that a call names, and starts its server if need be.
func (s *scope) route(ctx context.Context, call Call) (*route, error) {
	srv, tools, err := s.live(ctx, call, anyAge)
	if err != nil {
		return nil, err
	}
	if call.Read {
		return s.readRoute(srv, tools), nil
	}
	if r := s.toolRoute(srv, tools, call.Tool); r != nil {
		return r, nil
	}
	srv, tools, err = s.live(ctx, call, recheckAge)
	if err != nil {
		return nil, err
	}
	if r := s.toolRoute(srv, tools, call.Tool); r != nil {
		return r, nil
	}
	return nil, call.compute(ctx, func(context.Context) error {
		if clash := tools.Spellings().Clash(call.Tool); len(clash) > 0 {
			return &UnknownName{Server: srv.Name, Tool: call.Tool, Nearest: clash, Clash: true}
		}
		return &UnknownName{Server: srv.Name, Tool: call.Tool, Nearest: texts.Nearest(call.Tool, tools.Names())}
	})
}

// toolRoute returns nil when the spelling reaches no tool.
func (s *scope) toolRoute(srv *server, tools *allowedTools, spelling string) *route {
	if known, ok := tools.routes.Load(spelling); ok {
		return known.(*route)
	}
	name, ok := tools.Spellings().Resolve(spelling)
	if !ok {
		return nil
	}
	if name != spelling && tools.listing.All.Tool(spelling) != nil {
		return nil // the exact name of a tool that is off must not fall through to one that is spelt alike
	}
	r := s.newRoute(srv, tools.Tool(name))
	r.schema = sync.OnceValue(func() *validate.Schema {
		gateReadsArgs := s.rights.RefuseUnchecked(r.gates, r.tool) != nil
		return tools.listing.Schema(r.tool, gateReadsArgs)
	})
	r.shape = s.history.shapes.of(srv.Identity, name)
	tools.routes.Store(spelling, r)
	return r
}

var readSchema = sync.OnceValue(func() *validate.Schema { return validate.Compile(policy.NewReadTool("").InputSchema) })

func (s *scope) readRoute(srv *server, tools *allowedTools) *route {
	if known, ok := tools.routes.Load(readKey{}); ok {
		return known.(*route)
	}
	r := s.newRoute(srv, policy.NewReadTool(srv.Name))
	r.schema = readSchema
	r.closed = srv.RefuseReads(tools.listing.Tools)
	tools.routes.Store(readKey{}, r)
	return r
}

func (s *scope) newRoute(srv *server, tool *catalog.Tool) *route {
	r := &route{server: srv, tool: tool, id: tool.ID(), order: srv.OrderOf(tool)}
	r.gates, r.opens = s.generation.policy.GatesOn(tool)
	r.budget, r.budgetSet = s.generation.policy.Budget(srv.Server, tool)
	return r
}
