package console

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/internal/app"
	"codemode/proxy"
	"codemode/runtime"
)

// summaryLength is how much of each description the list carries. The rest comes with the schema.
const summaryLength = 240

// origin says where a setting was made. It is empty for a default.
type origin string

const (
	fromFile    origin = "file"
	fromConsole origin = "console"
)

type serversView struct {
	Servers []serverView `json:"servers"`
	// Output is limits.output, which holds for a tool whose budget is zero.
	Output int `json:"output"`
	// Ceilings holds the tenants' own limits.output: the chosen tenant's, or at the top level all of them.
	Ceilings    map[string]int `json:"ceilings,omitempty"`
	LeastBudget int            `json:"leastBudget"`
	// Stale says why the file on disk is not the one in force.
	Stale    string   `json:"stale,omitempty"`
	Beside   bool     `json:"beside,omitempty"`
	Settings []string `json:"settings,omitempty"`
	// Unmatched describes the settings that have no effect.
	Unmatched []string `json:"unmatched,omitempty"`
}

// serverView leaves out command, URL, environment and headers, any of which may hold a secret.
type serverView struct {
	Name        string `json:"name"`
	Key         string `json:"key"`
	Kind        string `json:"kind"`
	Own         bool   `json:"own,omitempty"`
	Description string `json:"description,omitempty"`
	Version     string `json:"version,omitempty"`
	Off         origin `json:"off,omitempty"`
	healthView
	// ByTenant is set at the top level when only a tenant's view can show the tools.
	ByTenant  bool       `json:"byTenant,omitempty"`
	Listed    bool       `json:"listed,omitempty"`
	Cached    bool       `json:"cached,omitempty"`
	Resources int        `json:"resources,omitempty"`
	Flaws     []string   `json:"flaws,omitempty"`
	Settings  []string   `json:"settings,omitempty"`
	Tools     []toolView `json:"tools"`
}

type toolView struct {
	Name     string `json:"name"`
	Summary  string `json:"summary,omitempty"`
	ReadOnly bool   `json:"readOnly,omitempty"`
	Off      origin `json:"off,omitempty"`
	// Gone marks a tool that has a setting, but that the server does not list.
	Gone       bool         `json:"gone,omitempty"`
	Budget     proxy.Budget `json:"budget,omitempty"`
	BudgetFrom origin       `json:"budgetFrom,omitempty"`
}

func (c *Console) listServers(r *request) (any, error) {
	tenant, err := c.tenant(r)
	if err != nil {
		return nil, err
	}
	// Another process may have saved a switch since this one's last poll.
	if err := c.app.SyncSwitches(r.Context()); err != nil {
		return nil, err
	}
	view := serversView{Servers: []serverView{}, Output: c.app.Limits(tenant).Output, Ceilings: c.ceilings(tenant),
		LeastBudget: runtime.LeastBudget, Beside: c.options.Beside, Settings: c.generalSettings(tenant)}
	if stale := c.app.Stale(); stale != nil {
		view.Stale = stale.Error()
	}
	inFile, connections := c.fileServers(tenant), c.app.Hub.Connections(tenant)
	for _, state := range c.app.Hub.Inspect(tenant) {
		view.Servers = append(view.Servers, c.describeServer(state, inFile[state.Name], connections[state.Name]))
	}
	view.Unmatched = c.app.Hub.Unmatched()
	return view, nil
}

func (c *Console) ceilings(chosen string) map[string]int {
	ceilings := map[string]int{}
	for _, tenant := range c.app.Config().TenantNames() {
		if ceiling := c.app.Limits(tenant).OutputCeiling; ceiling > 0 && (chosen == "" || chosen == tenant) {
			ceilings[tenant] = ceiling
		}
	}
	return ceilings
}

// fileServers returns a tenant's servers by name, as the file alone has them.
func (c *Console) fileServers(tenant string) map[string]proxy.Server {
	policy := c.app.Config().Proxy
	servers := map[string]proxy.Server{}
	for _, server := range slices.Concat(policy.Servers, policy.Tenants[tenant].Servers) {
		servers[server.Name] = server
	}
	return servers
}

// ownerOf is the tenant under which a server's switches are kept.
func ownerOf(state proxy.ServerState) string {
	if state.Own {
		return state.Tenant
	}
	return ""
}

func (c *Console) describeServer(state proxy.ServerState, file proxy.Server, connections []proxy.Connection) serverView {
	overlay := c.app.Overlay(ownerOf(state), state.Name)
	view := serverView{
		Name: state.Name, Key: state.Name, Kind: state.Kind, Own: state.Own, Description: state.Description,
		Off: originOf(state.Disabled, file.Disabled), healthView: describeHealth(state, connections),
		Cached: state.Cached, ByTenant: state.ByTenant && state.Tenant == "",
		Settings: serverSettings(file), Tools: describeTools(state, file, overlay),
	}
	if listing := state.Listing; listing != nil {
		view.Listed, view.Resources = true, listing.Resources
		view.Version, view.Flaws = listing.Version, listing.Flaws
	}
	return view
}

// originOf names the file when both have a say, since only the file can then undo the setting.
func originOf(set, inFile bool) origin {
	switch {
	case !set:
		return ""
	case inFile:
		return fromFile
	}
	return fromConsole
}

func describeTools(state proxy.ServerState, file proxy.Server, overlay app.Overlay) []toolView {
	views := make([]toolView, 0, len(state.Tools))
	for _, tool := range state.Tools {
		_, budgetInConsole := overlay.Budgets[tool.Tool.Name]
		views = append(views, toolView{
			Name: tool.Tool.Name, Summary: texts.Clip(cmp.Or(tool.Tool.Description, tool.Tool.Title), summaryLength), ReadOnly: tool.Tool.ReadOnly,
			Off: originOf(tool.Disabled, tool.Excluded), Budget: tool.Budget, BudgetFrom: originOf(tool.BudgetSet, !budgetInConsole),
		})
	}
	return append(views, goneTools(state, file, overlay)...)
}

// goneTools returns the tools that are disabled by name or have a budget from the console, but that
// the server does not list.
func goneTools(state proxy.ServerState, file proxy.Server, overlay app.Overlay) (views []toolView) {
	offInFile := map[string]bool{}
	for _, name := range state.Unlisted {
		if !strings.Contains(name, "*") && slices.Contains(file.DisabledTools, name) {
			offInFile[name] = true
		}
	}
	gone := maps.Clone(offInFile)
	maps.Copy(gone, overlay.ToolsOff)
	for name := range overlay.Budgets {
		gone[name] = true
	}
	if state.Listing != nil {
		for _, tool := range state.Listing.Tools {
			delete(gone, tool.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(gone)) {
		budget, budgetInConsole := overlay.Budgets[name]
		views = append(views, toolView{Name: name, Gone: true, Off: originOf(offInFile[name] || overlay.ToolsOff[name], offInFile[name]),
			Budget: budget, BudgetFrom: originOf(budgetInConsole, false)})
	}
	return views
}

// flatList is the size of a catalog's tools as a flat list, and that of their names alone.
type flatList struct {
	of            *catalog.Catalog
	tokens, names int
}

// countTokens stands apart from the list, which should not wait for the tokenizer.
func (c *Console) countTokens(r *request) (any, error) {
	tenant, err := c.tenant(r)
	if err != nil {
		return nil, err
	}
	caller, _ := c.app.Local(tenant)
	known := c.app.Hub.View(caller).Catalog(r.Context(), time.Second)
	cached, _ := c.flatLists.Load(tenant)
	flat, _ := cached.(flatList)
	if flat.of != known {
		estimate, tools := c.app.Tokenizer.Estimate, known.Tools()
		flat = flatList{known, estimate([]byte(runtime.FlatList(tools))), estimate([]byte(runtime.ToolNames(tools)))}
		c.flatLists.Store(tenant, flat)
	}
	return map[string]int{"alwaysOn": c.app.Tokenizer.Count(c.app.AlwaysOn(caller)), "toolSearch": flat.names, "flat": flat.tokens}, nil
}
