package app

import (
	"context"
	"fmt"
	"maps"

	"codemode/internal/store"
	"codemode/proxy"
)

// Overlay is what the console has set on one server. It is shared: do not change it.
type Overlay struct {
	Off      bool
	ToolsOff map[string]bool
	Budgets  map[string]proxy.Budget
}

type overlayID struct{ owner, server string }

// switches are the store's, as of one revision.
type switches struct {
	revision int64
	overlays map[overlayID]Overlay
}

// Policy returns what was last given to the Hub: the file with its skills and the console's switches.
func (a *App) Policy() proxy.Config { return a.current.Load().policy }

// Overlay returns the switches in force on a server. owner is the tenant that brought it, or empty.
func (a *App) Overlay(owner, server string) Overlay {
	return a.current.Load().switches.overlays[overlayID{owner, server}]
}

// SaveSwitches sets some switches and removes others, here at once and elsewhere within a second.
func (a *App) SaveSwitches(ctx context.Context, set, remove []store.Switch) error {
	if err := a.Store.SaveSwitches(ctx, set, remove); err != nil {
		return err
	}
	a.announceSwitches()
	return a.SyncSwitches(ctx)
}

// SyncSwitches puts the store's switches in force now, without waiting for the next poll.
func (a *App) SyncSwitches(ctx context.Context) error {
	known := a.current.Load().switches
	latest, err := a.readSwitches(ctx, known)
	if err != nil || latest.revision == known.revision {
		return err
	}
	a.applying.Lock()
	defer a.applying.Unlock()
	next := *a.current.Load()
	if err := a.background.Err(); err != nil {
		return err
	}
	// Another call may have read a later revision meanwhile.
	if next.switches.revision != known.revision && next.switches.revision >= latest.revision {
		return nil
	}
	next.switches = latest
	return a.enforce(&next)
}

// readSwitches returns known if the store has nothing newer.
func (a *App) readSwitches(ctx context.Context, known switches) (switches, error) {
	// The revision is read first: rows that are newer than it only cause one more read.
	revision, err := a.Store.SwitchRevision(ctx)
	var rows []store.Switch
	if err == nil && revision != known.revision {
		rows, err = a.Store.Switches(ctx)
	}
	if err != nil {
		return known, fmt.Errorf("cannot read the console's switches from the store: %w", err)
	}
	if revision == known.revision {
		return known, nil
	}
	overlays := map[overlayID]Overlay{}
	for _, row := range rows {
		id := overlayID{row.Tenant, row.Server}
		overlay, seen := overlays[id]
		if !seen {
			overlay = Overlay{ToolsOff: map[string]bool{}, Budgets: map[string]proxy.Budget{}}
		}
		switch row.Kind {
		case store.ServerOff:
			overlay.Off = true
		case store.ToolOff:
			overlay.ToolsOff[row.Tool] = true
		case store.ToolBudget:
			overlay.Budgets[row.Tool] = proxy.Budget(row.Value)
		}
		overlays[id] = overlay
	}
	return switches{revision, overlays}, nil
}

// over lays the switches over a policy. They only ever add to what is disabled.
func (s switches) over(policy proxy.Config) proxy.Config {
	if len(s.overlays) == 0 {
		return policy
	}
	return mapServers(policy, func(owner string, server proxy.Server) proxy.Server {
		overlay := s.overlays[overlayID{owner, server.Name}]
		server.Disabled = server.Disabled || overlay.Off
		server.SwitchedOff = overlay.ToolsOff
		if len(overlay.Budgets) > 0 {
			budgets := map[string]proxy.Budget{}
			maps.Copy(budgets, server.Budgets)
			maps.Copy(budgets, overlay.Budgets)
			server.Budgets = budgets
		}
		return server
	})
}
