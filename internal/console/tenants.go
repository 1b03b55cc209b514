package console

import (
	"net/http"
	"time"

	"codemode/internal/auth"
	"codemode/internal/config"
	"codemode/internal/store"
	"codemode/metrics"
)

const maxLabel = 200

type tenantView struct {
	Name    string   `json:"name"`
	Tools   []string `json:"tools,omitempty"`
	Skills  []string `json:"skills,omitempty"`
	Servers []string `json:"servers,omitempty"`
	// Totals cover the last 30 days.
	Totals metrics.Totals `json:"totals"`
}

func (c *Console) listTenants(r *request) (any, error) {
	sums, err := c.app.Store.TotalsByTenant(r.Context(), store.TotalsQuery{Since: time.Now().AddDate(0, 0, -30)})
	if err != nil {
		return nil, err
	}
	totals := map[string]metrics.Totals{}
	for _, sum := range sums {
		totals[sum.Tenant] = sum.Totals
	}
	settings := c.app.Config()
	views := []tenantView{}
	for _, name := range settings.TenantNames() {
		tenant := settings.Proxy.Tenants[name]
		view := tenantView{Name: name, Tools: tenant.Tools, Skills: tenant.Skills, Totals: totals[name]}
		for _, server := range tenant.Servers {
			view.Servers = append(view.Servers, server.Name)
		}
		views = append(views, view)
	}
	keys, err := c.app.Store.Keys(r.Context())
	return map[string]any{"tenants": views, "keys": append([]store.Key{}, keys...)}, err
}

func (c *Console) createKey(r *request) (any, error) {
	var given struct {
		Tenant, User, Label, Expires string
		Role                         store.Role
	}
	if err := r.read(&given); err != nil {
		return nil, err
	}
	// Without this, a link's session could leave itself a key for the day that tenants arrive.
	if !c.app.Config().HasTenants() {
		return nil, refuse(http.StatusConflict, "keys are for a configuration with tenants; add tenants to the file first")
	}
	if len(given.Label) > maxLabel {
		return nil, refuse(http.StatusBadRequest, "the label has %d bytes, and the limit is %d", len(given.Label), maxLabel)
	}
	wanted := auth.NewKey{Tenant: given.Tenant, User: given.User, Role: given.Role, Label: given.Label}
	var err error
	if given.Expires != "" {
		if wanted.Lifetime, err = config.ParseDuration(given.Expires); err != nil {
			return nil, refuse(http.StatusBadRequest, "%v", err)
		}
	}
	token, key, err := c.app.Auth.Create(r.Context(), wanted, r.actor)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	return map[string]string{"id": key.ID, "token": token}, nil
}

func (c *Console) revokeKey(r *request) (any, error) {
	if _, err := c.app.Auth.Revoke(r.Context(), r.PathValue("id"), r.actor); err != nil {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	return done{}, nil
}
