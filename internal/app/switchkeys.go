package app

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"codemode/internal/store"
	"codemode/proxy"
	"codemode/proxy/pool"
)

// switchKey matches a proxy.Server.SwitchKey, which is a hash of a server's name and address.
var switchKey = regexp.MustCompile(`^[0-9a-f]{32}$`)

func (id overlayID) isKey() bool { return switchKey.MatchString(id.server) }

// nameSwitches moves the switches that 0.1.0 stored under keys to their servers' names. No migration
// of the store could, since for some keys only the configuration tells which server they mean.
func (a *App) nameSwitches(policy proxy.Config, known switches) (switches, error) {
	if !slices.ContainsFunc(slices.Collect(maps.Keys(known.overlays)), overlayID.isKey) {
		return known, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), pool.StoreTimeout)
	defer cancel()
	if err := a.moveSwitches(ctx, policy, known); err != nil {
		return known, fmt.Errorf("cannot carry over the console's switches in the store: %w", err)
	}
	return a.readSwitches(ctx, known)
}

func (a *App) moveSwitches(ctx context.Context, policy proxy.Config, known switches) error {
	present, earlier := keysOf(policy)
	for id := range known.overlays {
		if !id.isKey() || present[id] != "" || earlier[id] != "" {
			continue
		}
		// If the address held no secret, the cached tools are under the same key, and they name their server.
		listing, err := a.Store.Listing(ctx, id.owner, id.server)
		if err != nil {
			return err
		}
		if listing != nil {
			earlier[id] = gjson.GetBytes(listing.JSON, "tools.0.server").Str
		}
	}
	rows, err := a.Store.Switches(ctx)
	var named, keyed []store.Switch
	// Of two budgets for one tool, the one that was in force comes last, and so stays.
	for _, names := range []map[overlayID]string{earlier, present} {
		for _, row := range rows {
			if name := names[overlayID{row.Tenant, row.Server}]; name != "" {
				keyed = append(keyed, row)
				row.Server = name
				named = append(named, row)
			}
		}
	}
	if err != nil || len(named) == 0 {
		return err
	}
	return a.Store.SaveSwitches(ctx, named, keyed)
}

// keysOf returns the servers' names by their keys, and by those that they had if arguments have since been added at the end.
func keysOf(policy proxy.Config) (present, earlier map[overlayID]string) {
	present, earlier = map[overlayID]string{}, map[overlayID]string{}
	mapServers(policy, func(owner string, server proxy.Server) proxy.Server {
		present[overlayID{owner, server.SwitchKey()}] = server.Name
		for count := range len(server.Args) {
			shorter := server
			shorter.Args = server.Args[:count]
			earlier[overlayID{owner, shorter.SwitchKey()}] = server.Name
		}
		return server
	})
	return present, earlier
}
