package policy

import (
	"time"

	"codemode/catalog"
	"codemode/proxy/downstream"
)

// DefaultProcesses is the default of Config.Processes.
const DefaultProcesses = 128

// Config is the whole policy. It is not changed once it has been applied.
type Config struct {
	Servers []ServerConfig
	// Tenants is nil for a single user.
	Tenants map[string]TenantConfig
	Gates   []GateConfig
	// Pinned holds ids of tools that are also listed as ordinary MCP tools.
	Pinned []string
	Skills []*catalog.Skill
	// DefaultBudgets replaces the built-in patterns when it is not nil. The first match wins.
	DefaultBudgets []BudgetPattern
	// Secrets are configured values that must never show in our own messages.
	Secrets []string
	// Private holds the files and folders, or globs of them, that no OpenAPI document may refer to.
	Private []string
	// Parts holds the other files of each OpenAPI file, by its path. See proxy.FindParts.
	Parts map[string][]string
	// Processes bounds those that tenants and users have to themselves. Zero means DefaultProcesses.
	Processes int
	// Mark follows our version in each MCP handshake, so that this codemode can recognise its own.
	Mark string
}

// ServerConfig is how to reach a server, and the policy on it. TenantVariable and
// UserVariable may still stand in its Spec.
type ServerConfig struct {
	downstream.Spec
	Description string
	// Secrets are those of Config.Secrets that stand in this server's settings. SwitchKey leaves them out.
	Secrets []string
	// Problem says why the server cannot be used, such as an unset variable.
	Problem  string
	Disabled bool
	// DisabledTools and EnabledTools hold tool names or globs. A nil EnabledTools allows all.
	DisabledTools []string
	EnabledTools  []string
	// SwitchedOff disables more tools by their exact names, in which "*" and letter case count.
	SwitchedOff map[string]bool
	Budgets     map[string]Budget
	// Parallel is how many calls of one run may be in flight here, writes included. See Server.OrderOf.
	Parallel int
	// Shared lets all tenants use one process or session.
	Shared bool
	// SharedInTenant lets the users of each tenant use the tenant's.
	SharedInTenant bool
	// Idle is how long a tenant's or a user's own process or session may go unused. Zero means the default.
	Idle time.Duration
	// Timeout bounds one call. Zero leaves that to the run's limits.
	Timeout time.Duration
	// PerTenant holds the server as each tenant has it, DefaultTenant included, where the names of its
	// variables or of its env file depend on the tenant. Each of those has ForTenant set.
	PerTenant map[string]ServerConfig
	ForTenant string
}

// TenantConfig says what exists for one tenant. An empty list allows nothing.
type TenantConfig struct {
	Tools   []string
	Skills  []string
	Servers []ServerConfig
}

// Budget is how many tokens a run that called a tool may return. Zero means limits.output.
type Budget int

// NoBudget marks a tool whose results are useless when cut.
const NoBudget Budget = -1

// BudgetPattern gives a default budget to the tools whose name matches a glob.
type BudgetPattern struct {
	Glob   string
	Budget Budget
}

// Action is what a gate does to a call that it stops.
type Action string

// The actions of a gate.
const (
	Deny    Action = "deny"
	Approve Action = "approve"
)

// GateConfig is a rule on calls.
type GateConfig struct {
	Tools []string
	// When is a CEL expression over the call. Empty means always.
	When string
	// After lists the tools whose successful calls in an earlier run open the gate once.
	After []string
	// Within is how long those calls count. Zero means the default.
	Within time.Duration
	Action Action
	// CallerMayApprove lets the person at the client decide, through elicitation.
	CallerMayApprove bool
	Code             string
	Reason           string
	Skill            string
}
