package console

import (
	"context"
	"errors"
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

type keyView struct {
	store.Key
	// State is "active", "revoked", "expired", or "no_tenant" while its tenant is not configured.
	State string `json:"state"`
}

func (c *Console) describeKey(key store.Key) keyView {
	_, configured := c.app.Config().Proxy.Tenants[key.Tenant]
	switch {
	case !key.Revoked.IsZero():
		return keyView{key, "revoked"}
	case key.End() != "":
		return keyView{key, "expired"}
	case key.Role != store.RoleAdmin && !configured:
		return keyView{key, "no_tenant"}
	}
	return keyView{key, "active"}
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
	keyViews := make([]keyView, len(keys))
	for i, key := range keys {
		keyViews[i] = c.describeKey(key)
	}
	return map[string]any{"tenants": views, "keys": keyViews}, err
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
	lasting := context.WithoutCancel(r.Context())
	token, key, err := c.app.Auth.Create(lasting, wanted, r.actor)
	if key.ID != "" && (err != nil || r.Context().Err() != nil) {
		// Nobody will see this key.
		_, revoking := c.app.Auth.Revoke(lasting, key.ID, r.actor)
		return nil, errors.Join(err, r.Context().Err(), revoking)
	}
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
