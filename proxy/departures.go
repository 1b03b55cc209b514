package proxy

import (
	"time"

	"codemode/proxy/internal/remote"
	"codemode/proxy/policy"
)

// forgetAfterDays is long, since a user who is forgotten is not told that a server's state is gone.
const forgetAfterDays = 7

// sweepUsers frees, once a day, the memory of users who have stayed away. What is stored of them stays.
func (h *Hub) sweepUsers() {
	for remote.Pause(h.ctx, 24*time.Hour) == nil {
		away := map[Owner]bool{}
		for key, found := range h.histories.Range {
			if owner := policy.ParseOwner(key.(string)); owner.User != "" && found.(*history).daysAway.Add(1) > forgetAfterDays {
				away[owner] = true
			}
		}
		if len(away) > 0 {
			h.forget(away)
		}
	}
}

// forget begins a new generation of the same policy, so that a user who returns at this very moment
// meets it as they would a reload.
func (h *Hub) forget(users map[Owner]bool) {
	h.applying.Lock()
	defer h.applying.Unlock()
	last := h.current.Load()
	last.replaced.Store(true)
	for user := range h.pool.Forget(users) {
		h.histories.Delete(user.Key())
	}
	h.current.Store(&generation{policy: last.policy})
	h.changes.Add()
}

// DeleteFolders deletes the home and working folders that a user has on this machine, and reports whether there were any.
func (h *Hub) DeleteFolders(user Owner) (found bool, err error) { return h.pool.DeleteFolders(user) }
