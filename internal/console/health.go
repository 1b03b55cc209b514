package console

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"codemode/proxy"
	"codemode/proxy/downstream"
)

// checkWait is how long a request waits for the servers that it checks. Slower ones show as being checked.
const checkWait = 10 * time.Second

// healthView is what is known of whether a server works.
type healthView struct {
	State         downstream.State         `json:"state"`
	Authorization downstream.Authorization `json:"authorization"`
	Error         string                   `json:"error,omitempty"`
	Stderr        string                   `json:"stderr,omitempty"`
	Checking      bool                     `json:"checking,omitempty"`
	// Checked is when the server last listed its tools to this process.
	Checked time.Time `json:"checked,omitzero"`
	// Per is "tenant" or "user" when only their own Connections serve calls.
	Per         string           `json:"per,omitempty"`
	Connections []connectionView `json:"connections,omitempty"`
}

// connectionView is a connection that belongs to a tenant or a user within the chosen view.
type connectionView struct {
	Tenant        string                   `json:"tenant,omitempty"`
	User          string                   `json:"user,omitempty"`
	State         downstream.State         `json:"state"`
	Authorization downstream.Authorization `json:"authorization"`
	Error         string                   `json:"error,omitempty"`
}

func describeHealth(state proxy.ServerState, connections []proxy.Connection) healthView {
	status := state.Status
	view := healthView{State: status.State, Authorization: status.Authorization, Error: status.Error, Checking: status.Checking, Checked: status.Checked}
	if view.Error != "" {
		// The card has room of its own for the output, which the error quotes for those that have not.
		// While the server is tried again, only that quotation is left.
		cause, quoted, _ := strings.Cut(view.Error, "; its last output:")
		view.Error, view.Stderr = cause, cmp.Or(status.Stderr, strings.TrimSpace(quoted))
	}
	refused := status.Authorization == downstream.AuthMissing
	switch {
	case state.NamesUser || state.Forwards && refused:
		view.Per = "user"
	case state.Isolated && state.Tenant == "":
		view.Per = "tenant"
	}
	// A connection in nobody's name cannot sign in, and that is no fault of the server.
	if view.Per != "" && (refused || state.NamesUser) {
		view.State, view.Error = downstream.NotStarted, ""
	}
	for _, c := range connections {
		view.Checking = view.Checking || c.Status.Checking
		if c.Tenant == state.Tenant {
			c.Tenant = ""
		}
		if c.Tenant != "" || c.User != "" {
			view.Connections = append(view.Connections, connectionView{c.Tenant, c.User, c.Status.State, c.Status.Authorization, c.Status.Error})
		}
	}
	return view
}

// refresh reads the file again, and checks each server that is on.
func (c *Console) refresh(r *request) (any, error) {
	tenant, err := c.tenant(r)
	if err != nil {
		return nil, err
	}
	_ = c.app.Reload() // the list shows App.Stale
	c.check(r, proxy.Checks{Tenant: tenant, Restart: true})
	return done{}, nil
}

func (c *Console) check(r *request, wanted proxy.Checks) {
	ctx, cancel := context.WithTimeout(r.Context(), checkWait)
	defer cancel()
	c.app.Hub.Recheck(ctx, wanted)
}

// connect starts one server and lists its tools.
func (c *Console) connect(r *request) (any, error) {
	if err := c.app.Hub.Refresh(r.Context(), r.query("tenant"), r.query("server")); err != nil {
		return nil, refuse(http.StatusBadGateway, "%v", err)
	}
	return done{}, nil
}
