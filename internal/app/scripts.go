package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/internal/store"
	"codemode/proxy"
	"codemode/proxy/scripts"
	"codemode/runtime/source"
)

// scriptServers returns the enabled servers of a tenant that are folders of saved scripts.
func (a *App) scriptServers(tenant string) []proxy.Server {
	policy := a.Config().Proxy
	return slices.DeleteFunc(slices.Concat(policy.Servers, policy.Tenants[tenant].Servers), func(server proxy.Server) bool {
		return server.Scripts == "" || server.Disabled
	})
}

// SaveScript makes a run's script a saved one, and returns its file. name is NAME or SERVER/NAME.
func (a *App) SaveScript(ctx context.Context, runID, name, actor string) (path string, err error) {
	run, err := a.Store.HistoryRun(ctx, runID)
	if errors.Is(err, store.ErrNotFound) {
		return "", fmt.Errorf("the history has no run %.40q; codemode audit --kind run lists them", runID)
	}
	if err != nil {
		return "", err
	}
	if strings.HasSuffix(run.Script, texts.Ellipsis) {
		return "", errors.New("the history holds only the first 32 KiB of that script; write the file by hand")
	}
	if run.Script == "" || gjson.Valid(run.Script) && gjson.Parse(run.Script).IsObject() {
		return "", errors.New("that run has no script, only the arguments of a direct call to a tool; choose a run of execute")
	}
	servers := a.scriptServers(run.Tenant)
	if server, rest, named := strings.Cut(name, "/"); named {
		servers, name = slices.DeleteFunc(servers, func(s proxy.Server) bool { return s.Name != server }), rest
	}
	switch {
	case len(servers) == 0:
		return "", fmt.Errorf("there is no such folder of saved scripts; add one to mcpServers in %s, as in team: {scripts: ./scripts}", a.Config().Path)
	case len(servers) > 1:
		return "", fmt.Errorf("%d servers hold saved scripts; name one, as in %s/%s", len(servers), servers[0].Name, name)
	}
	path, err = scripts.Create(servers[0].SpecFor(run.Tenant).Scripts, name, source.Unwrapped(run.Script))
	if err != nil {
		return "", err
	}
	return path, a.Store.Audit(ctx, store.AuditEntry{Actor: actor, Action: "script.save", Tenant: run.Tenant, Subject: servers[0].Name + "/" + name, Run: runID})
}

// CheckScripts finds the saved scripts that do not compile, or that name a tool which is gone. states
// come from Hub.Check.
func (a *App) CheckScripts(ctx context.Context, states []proxy.ServerState) (problems []string) {
	enabled, _ := serversOf(states)
	known := catalog.New(catalog.Source{Servers: enabled})
	checked := map[string]bool{}
	for _, state := range states {
		tenant := cmp.Or(state.Tenant, proxy.DefaultTenant)
		for _, server := range a.scriptServers(tenant) {
			dir := server.SpecFor(tenant).Scripts
			if server.Name != state.Name || checked[dir] {
				continue
			}
			checked[dir] = true
			files, _, _ := scripts.Read(dir) // The server's state has what is wrong with the folder.
			for _, file := range files {
				for _, problem := range a.checkScript(ctx, file, known) {
					problems = append(problems, fmt.Sprintf("%s/%s: %s", server.Name, file.Name, problem))
				}
			}
		}
	}
	return problems
}

// checkScript compiles outside any tenant, so that it takes none of a tenant's runs.
func (a *App) checkScript(ctx context.Context, file scripts.File, known *catalog.Catalog) []string {
	found := scripts.MissingTools(file.Source, known)
	sum := sha256.Sum256([]byte(file.Source))
	if _, compiles := a.compiled.Load(sum); compiles {
		return found
	}
	if err := a.Runtime.CheckSaved(ctx, proxy.Caller{Tenant: proxy.DefaultTenant, ID: proxy.LocalUser}, file.Source); err != nil {
		return append(found, err.Error())
	}
	a.compiled.Store(sum, true)
	return found
}

// ScriptFolder is a server of saved scripts, as its files stand now.
type ScriptFolder struct {
	Server   proxy.ServerState
	Dir      string
	Problems []string
	Scripts  []SavedScript
}

// SavedScript is a script with what CheckScripts would say of it.
type SavedScript struct {
	scripts.File
	Problems []string
}

// SavedScripts reads the scripts that a tenant or the top level has, or only those that are the tenant's own.
func (a *App) SavedScripts(ctx context.Context, tenant string, ownOnly bool) (folders []ScriptFolder) {
	owner := cmp.Or(tenant, proxy.DefaultTenant)
	allowed, limited := a.Config().Proxy.Tenants[tenant]
	servers := slices.DeleteFunc(a.scriptServers(owner), func(server proxy.Server) bool {
		brought := slices.ContainsFunc(allowed.Servers, func(own proxy.Server) bool { return own.Name == server.Name })
		return ownOnly && !brought && server.SpecFor(owner).Scripts == server.Scripts
	})
	if len(servers) == 0 {
		return nil
	}
	states := a.Hub.Inspect(tenant)
	known := sync.OnceValue(func() *catalog.Catalog {
		enabled, _ := serversOf(states)
		return catalog.New(catalog.Source{Servers: enabled})
	})
	for _, state := range states {
		at := slices.IndexFunc(servers, func(server proxy.Server) bool { return server.Name == state.Name })
		if at < 0 || tenant == "" && state.ByTenant && a.Config().HasTenants() {
			continue
		}
		folder := ScriptFolder{Server: state, Dir: servers[at].SpecFor(owner).Scripts}
		files, flaws, err := scripts.Read(folder.Dir)
		folder.Problems = flaws
		if err != nil {
			folder.Problems = []string{err.Error()}
		}
		for _, file := range files {
			// A file that is not listed yet has only the globs to go by.
			listed := slices.ContainsFunc(state.Tools, func(tool proxy.ToolState) bool { return tool.Tool.Name == file.Tool.Name })
			if !limited || listed || catalog.MatchAny(allowed.Tools, state.Name+"/"+file.Tool.Name) {
				folder.Scripts = append(folder.Scripts, SavedScript{file, a.checkScript(ctx, file, known())})
			}
		}
		folders = append(folders, folder)
	}
	return folders
}
