package console

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"codemode/proxy"
)

// userView is a person, or with no User the holder of a tenant's or the top level's own sign-ins.
type userView struct {
	Tenant string `json:"tenant"`
	User   string `json:"user"`
	// Shown is the name or email in the user's token.
	Shown   string    `json:"shown,omitempty"`
	LastRun time.Time `json:"lastRun,omitzero"`
	// Keys counts those that work.
	Keys    int            `json:"keys"`
	SignIns []proxy.SignIn `json:"signIns,omitempty"`
}

// listUsers shows whoever has a working key, a sign-in or a run in the history.
func (c *Console) listUsers(r *request) (any, error) {
	keys, err := c.app.Store.Keys(r.Context())
	if err != nil {
		return nil, err
	}
	signIns, err := c.app.Hub.SignIns(r.Context())
	if err != nil {
		return nil, err
	}
	seen, err := c.app.Store.UsersSeen(r.Context())
	if err != nil {
		return nil, err
	}
	users := map[proxy.Owner]*userView{}
	user := func(tenant, name string) *userView {
		owner := proxy.Owner{Tenant: tenant, User: name}
		if users[owner] == nil {
			users[owner] = &userView{Tenant: tenant, User: name}
		}
		return users[owner]
	}
	for _, key := range keys {
		if key.User != "" && key.End() == "" {
			user(key.Tenant, key.User).Keys++
		}
	}
	for _, signIn := range signIns {
		view := user(signIn.Tenant, signIn.User)
		view.SignIns = append(view.SignIns, signIn)
	}
	for _, latest := range seen {
		view := user(latest.Tenant, latest.User)
		view.Shown, view.LastRun = latest.Name, latest.At.Truncate(time.Minute)
	}
	if tenant := r.query("tenant"); tenant != "" {
		maps.DeleteFunc(users, func(owner proxy.Owner, _ *userView) bool { return owner.Tenant != tenant })
	}
	views := slices.AppendSeq([]*userView{}, maps.Values(users))
	slices.SortFunc(views, func(a, b *userView) int { return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.User, b.User)) })
	return views, nil
}
