package config

import (
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"

	"codemode/internal/config/document"
	"codemode/proxy"
	"codemode/runtime"
)

// Top-level keys in folded spelling: those of clients, and ours that belong further down.
const (
	clientTopKeys = "$schema inputs sandbox globalshortcut preferences projects hooks theme mcp"
	misplacedTop  = "disabledtools enabledtools budgets cpu wall reply calls parallel output command url openapi action when after"
)

// file reads the top level. Servers and tenants come last, as they build on the rest.
func (r *reader) file(root *yaml.Node) {
	r.inputs = Inputs(root)
	var servers, tenants []value
	// VS Code's settings.json holds its servers and inputs under mcp.
	settings := document.Get(root, "mcp")
	maps.Copy(r.inputs, Inputs(settings))
	if node := document.Get(settings, "servers"); node != nil {
		servers = append(servers, value{document.Resolve(node), "mcp.servers"})
	}
	top := value{Node: root}
	ignored := r.sharedSection(top, r.topFields(&servers, &tenants), clientTopKeys, misplacedTop)
	if len(ignored) > 0 {
		r.config.Notes = append(r.config.Notes, "ignored keys that are not codemode's: "+strings.Join(ignored, ", "))
	}
	r.findUnreadServers(top)
	owner := proxy.DefaultTenant
	if len(tenants) > 0 {
		owner = proxy.TopLevel
		r.listTenants(tenants)
		r.config.Proxy.Tenants = map[string]proxy.Tenant{}
		r.config.TenantLimits = map[string]runtime.Limits{}
	}
	r.applySettings()
	r.config.Proxy.Servers = r.servers(servers, owner)
	for _, v := range tenants {
		r.each(v, r.tenant)
	}
	r.config.Proxy.Secrets = r.secrets.list()
	r.config.GuessedSecrets = r.secrets.guessed()
}

func (r *reader) topFields(servers, tenants *[]value) fields {
	policy := &r.config.Proxy
	known := r.settingFields("")
	for _, section := range []string{"limits", "capacity", "retention", "oidc"} {
		known[section] = func(v value) { r.section(v, r.settingFields(section)) }
	}
	known["http"] = func(v value) { r.section(v, r.httpFields()) }
	known["mcpServers"] = collect(servers)
	known["servers"] = collect(servers)
	known["tenants"] = collect(tenants)
	known["pinned"] = func(v value) { policy.Pinned = r.names(v) }
	known["gates"] = func(v value) { r.items(v, r.gate) }
	known["skills"] = func(v value) {
		for _, dir := range r.expandedNames(v) {
			r.config.SkillDirs = append(r.config.SkillDirs, r.path(dir))
		}
	}
	known["defaultBudgets"] = func(v value) {
		policy.DefaultBudgets = []proxy.BudgetPattern{}
		r.budgets(v, func(glob string, budget proxy.Budget) {
			policy.DefaultBudgets = append(policy.DefaultBudgets, proxy.BudgetPattern{Glob: glob, Budget: budget})
		})
	}
	return known
}

func collect(into *[]value) func(value) {
	return func(v value) { *into = append(*into, v) }
}

func (r *reader) httpFields() fields {
	known := r.settingFields("http")
	known["allowedOrigins"] = func(v value) { r.config.HTTP.AllowedOrigins = r.expandedNames(v) }
	return known
}

func (r *reader) expandedNames(v value) []string {
	written := r.names(v)
	names := written[:0]
	for _, name := range written {
		expanded, err := r.expand(name)
		switch {
		case err == nil:
			names = append(names, expanded)
		case !r.offline || !isUnset(err):
			r.fail(v, "%v", err)
		}
	}
	return names
}

func (r *reader) budgets(v value, add func(tool string, budget proxy.Budget)) {
	r.each(v, func(tool string, v value) {
		var budget proxy.Budget
		if err := setBudget(&budget)(strings.TrimSpace(r.text(v))); err != nil {
			r.fail(v, "%v", err)
		}
		add(tool, budget)
	})
}

func (r *reader) gate(v value) {
	gate := proxy.Gate{Action: proxy.Deny}
	var where projects
	r.section(v, r.gateFields(&gate, &where))
	if len(gate.Tools) == 0 {
		r.fail(v, "a gate needs tools, such as tools: [\"git/push\"]")
	}
	if gate.Within != 0 && len(gate.After) == 0 {
		r.fail(v, "within says how long the calls under after count, and this gate has no after")
	}
	if gate.CallerMayApprove && gate.Action != proxy.Approve {
		r.fail(v, "approver needs action: approve")
	}
	if where.includeCurrent() {
		r.config.Proxy.Gates = append(r.config.Proxy.Gates, gate)
	}
}

func (r *reader) gateFields(gate *proxy.Gate, where *projects) fields {
	verbatim := func(to *string) func(value) {
		return func(v value) { *to = strings.TrimSpace(r.text(v)) }
	}
	return fields{
		"tools":  func(v value) { gate.Tools = r.names(v) },
		"after":  func(v value) { gate.After = r.names(v) },
		"onlyIn": r.folders(&where.onlyIn),
		"notIn":  r.folders(&where.notIn),
		"when":   verbatim(&gate.When),
		"code":   verbatim(&gate.Code),
		"reason": verbatim(&gate.Reason),
		"skill":  verbatim(&gate.Skill),
		"within": r.parsed(setDuration(&gate.Within)),
		"action": r.parsed(setChoice(&gate.Action, string(proxy.Deny), string(proxy.Approve))),
		"approver": func(v value) {
			var approver string
			r.parsed(setChoice(&approver, "admin", "caller"))(v)
			gate.CallerMayApprove = approver == "caller"
		},
	}
}
