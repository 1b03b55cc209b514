package console

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"codemode/internal/store"
	"codemode/proxy"
)

const (
	maxBudget = 10_000_000
	// auditedNames is how many tools of a bulk switch the audit log names.
	auditedNames = 20
)

// change is one setting to save.
type change struct {
	Server string
	Kind   store.SwitchKind
	Tool   string
	// Reset removes the console's setting, which for a switch means on.
	Reset  bool
	Budget proxy.Budget
}

// saveSwitches saves all of the changes or none. The page then reads back what is in force.
func (c *Console) saveSwitches(r *request) (any, error) {
	tenant, err := c.tenant(r)
	if err != nil {
		return nil, err
	}
	var changes []change
	if err := r.read(&changes); err != nil {
		return nil, err
	}
	servers := map[string]proxy.ServerState{}
	for _, state := range c.app.Hub.Inspect(tenant) {
		servers[state.Name] = state
	}
	var set, remove []store.Switch
	for _, one := range changes {
		server, known := servers[one.Server]
		if !known {
			return nil, refuse(http.StatusConflict, "that server has left the configuration; refresh the page")
		}
		if err := one.check(); err != nil {
			return nil, err
		}
		row := store.Switch{Tenant: ownerOf(server), Server: server.Name, Kind: one.Kind, Tool: one.Tool, Value: int(one.Budget)}
		if one.Reset {
			remove = append(remove, row)
		} else {
			set = append(set, row)
		}
	}
	// A change that is saved must be audited, also when the browser has gone.
	r.Request = r.WithContext(context.WithoutCancel(r.Context()))
	if err := c.app.SaveSwitches(r.Context(), set, remove); err != nil {
		return nil, err
	}
	return done{}, c.auditChanges(r, changes, servers)
}

func (one change) check() error {
	switch {
	case one.Kind != store.ServerOff && one.Kind != store.ToolOff && one.Kind != store.ToolBudget:
		return refuse(http.StatusBadRequest, "%.40q is no kind of setting; use server, tool or budget", one.Kind)
	case (one.Kind == store.ServerOff) != (one.Tool == ""):
		return refuse(http.StatusBadRequest, "a tool's setting names the tool, and a server's names none")
	case one.Kind == store.ToolBudget && !one.Reset && one.Budget != proxy.NoBudget && (one.Budget < 1 || one.Budget > maxBudget):
		return refuse(http.StatusBadRequest, "%d is not a budget; give from 1 to %d tokens", one.Budget, maxBudget)
	}
	return nil
}

// action is how the audit log calls the change, with its detail.
func (one change) action() (action, detail string) {
	switch {
	case one.Kind == store.ToolBudget && one.Reset:
		return "budget.reset", ""
	case one.Kind == store.ToolBudget:
		return "budget.set", budgetText(one.Budget)
	case one.Reset:
		return string(one.Kind) + ".on", ""
	}
	return string(one.Kind) + ".off", ""
}

// auditChanges writes one entry for each action, however many tools a bulk switch has reached.
func (c *Console) auditChanges(r *request, changes []change, servers map[string]proxy.ServerState) error {
	type group struct{ owner, action, detail string }
	var order []group
	subjects := map[group][]string{}
	for _, one := range changes {
		server := servers[one.Server]
		g := group{owner: ownerOf(server)}
		g.action, g.detail = one.action()
		if subjects[g] == nil {
			order = append(order, g)
		}
		subjects[g] = append(subjects[g], strings.TrimSuffix(server.Name+"/"+one.Tool, "/"))
	}
	for _, g := range order {
		names := subjects[g]
		subject := strings.Join(names[:min(len(names), auditedNames)], ", ")
		if len(names) > auditedNames {
			subject += fmt.Sprintf(" and %d more", len(names)-auditedNames)
		}
		if err := c.audit(r, g.action, g.owner, subject, g.detail); err != nil {
			return err
		}
	}
	return nil
}
