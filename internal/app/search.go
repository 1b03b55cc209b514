package app

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"codemode/catalog"
	"codemode/catalog/meaning"
	"codemode/internal/config"
	"codemode/proxy"
)

// ErrModelOff says that the configuration wants no search model.
var ErrModelOff = errors.New("searchModel is off")

// ModelDir is the folder in which a configuration expects the search model.
func ModelDir(c *config.Config) (string, error) {
	switch c.SearchModel {
	case config.ModelOff:
		return "", ErrModelOff
	case "":
		return meaning.DefaultDir()
	}
	return c.SearchModel, nil
}

// OpenModel opens the search model that a configuration names, with its cache in the data folder.
func OpenModel(c *config.Config, options meaning.Options) (*meaning.Model, error) {
	dir, err := ModelDir(c)
	if err != nil {
		return nil, err
	}
	options.Dir, options.Cache = dir, filepath.Join(c.DataDir, "cache", "search-vectors")
	return meaning.Open(options), nil
}

// searching is what the App keeps for the search tool.
type searching struct {
	// model is nil when there is none to look for, and noModel then says why.
	model   *meaning.Model
	noModel error

	mu sync.Mutex
	// used holds the tools of the callers who have searched since usedSince.
	used      map[proxy.Caller][]string
	usedSince time.Time
}

func (s *searching) close() {
	if s.model != nil {
		s.model.Close()
	}
}

// CheckModel returns nil when search ranks by meaning, and else why it does not: ErrModelOff,
// meaning.ErrMissing or what is wrong with the model's files.
func (a *App) CheckModel() error {
	if a.search.model == nil {
		return a.search.noModel
	}
	return a.search.model.Check()
}

// EmbedTools embeds the known tools of every tenant now, which serve would do in the background.
func (a *App) EmbedTools(ctx context.Context) error {
	tenants := slices.Sorted(maps.Keys(a.Config().Proxy.Tenants))
	if len(tenants) == 0 {
		tenants = []string{proxy.DefaultTenant}
	}
	for _, tenant := range tenants {
		if err := a.Hub.View(proxy.Caller{Tenant: tenant, ID: proxy.LocalUser}).Catalog(ctx, 0).Embed(ctx); err != nil {
			return err
		}
	}
	return nil
}

// tailorQuery adds what is known of a caller and of the servers to a query.
func (a *App) tailorQuery(ctx context.Context, caller proxy.Caller, query *catalog.Query) {
	if query.Text == "" {
		return
	}
	query.Used = a.usedTools(ctx, caller)
	// A tenant is not told where the operator's servers live.
	if !a.Config().HasTenants() {
		query.Places = a.placesOf
	}
}

// usedTools asks the store once a minute, since that takes longer than a search.
func (a *App) usedTools(ctx context.Context, caller proxy.Caller) []string {
	const most, freshFor = 30, time.Minute
	s := &a.search
	s.mu.Lock()
	if time.Since(s.usedSince) > freshFor {
		s.used, s.usedSince = map[proxy.Caller][]string{}, time.Now()
	}
	ids, ok := s.used[caller]
	s.mu.Unlock()
	if ok {
		return ids
	}
	uses, err := a.Store.MostUsedTools(ctx, caller, time.Now(), most)
	if err != nil {
		a.Logger.Debug("search ranks without the caller's history", "error", err)
	}
	for _, use := range uses {
		ids = append(ids, use.Tool)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used[caller] = ids
	return ids
}

// placesOf returns the paths and hosts in a server's configuration.
func (a *App) placesOf(name string) []string {
	servers := a.Config().Proxy.Servers
	at := slices.IndexFunc(servers, func(server proxy.Server) bool { return server.Name == name })
	if at < 0 {
		return nil
	}
	var places []string
	for _, setting := range append([]string{servers[at].URL, servers[at].BaseURL, servers[at].Dir}, servers[at].Args...) {
		place := placeIn(setting)
		isSecret := !strings.Contains(a.Redactor.Text(setting), place)
		if place != "" && !isSecret && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}

// placeIn keeps only what holds no credential. A web address may have one in its path, while the
// path of a database's address is the database.
func placeIn(setting string) string {
	if strings.HasPrefix(setting, "-") {
		_, setting, _ = strings.Cut(setting, "=")
	}
	if filepath.IsAbs(setting) {
		if _, err := os.Stat(setting); err != nil {
			return "" // A token may start with a slash too.
		}
		return setting
	}
	address, err := url.Parse(setting)
	switch {
	// Some drivers take a password after a semicolon, and one with a slash in it is read as a host and a path.
	case err != nil || address.Host == "" || strings.ContainsAny(address.Host+address.Path, ";=&@"):
		return ""
	case strings.Contains(address.RawQuery+address.Fragment, "@"):
		return ""
	case slices.Contains([]string{"http", "https", "ws", "wss"}, address.Scheme):
		return address.Host
	}
	return address.Host + address.Path
}
