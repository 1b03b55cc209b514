package proxy

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"codemode/catalog"
	"codemode/proxy/downstream"
)

var errPending = errors.New("proxy: not built yet")

// DiscoveryWait is how long a first search waits for servers whose tools are not known yet.
const DiscoveryWait = 10 * time.Second

// Options are a Hub's surroundings. The zero value works, and keeps nothing between processes.
type Options struct {
	Store  Store
	Logger *slog.Logger
	// DataDir holds the tenants' folders, derived data and the key file.
	DataDir string
	// SecretKey encrypts stored OAuth tokens. Empty means a key file in DataDir.
	SecretKey string
	// Version is ours, for handshakes.
	Version string
	// Roots returns the upstream client's roots. It is only used when there are no tenants.
	Roots func(ctx context.Context) (json.RawMessage, error)
	// Dial replaces the built-in MCP and OpenAPI connections. It must not block. When it returns
	// nil, the built-in connection is used.
	Dial func(downstream.Spec, downstream.Host) downstream.Conn
}

// Hub owns the connections to all servers, and the policy on them. It is safe for concurrent use.
type Hub struct{}

// New returns a Hub with no servers. The caller closes it.
func New(Options) *Hub { return &Hub{} }

// Validate reports every mistake in a configuration, those in CEL expressions included.
func Validate(Config) error { return nil }

// Key names what is stored about the server: a hash of its name with its command or URL.
func (s Server) Key() string { return s.Name }

// Apply puts a configuration in force at once, also for running scripts.
func (h *Hub) Apply(Config) error { return nil }

// Discover starts to list the servers that have no fresh cached catalog, now and after each Apply.
func (h *Hub) Discover() {}

// Close ends all sessions and child processes.
func (h *Hub) Close() error { return nil }

// OnChange registers f to be called, in the background, after a catalog may have changed.
func (h *Hub) OnChange(f func()) {}

// Redact replaces the configured secrets in text.
func (h *Hub) Redact(text string) string { return text }

// HasTenant reports whether the configuration in force names the tenant.
func (h *Hub) HasTenant(name string) bool { return true }

// Inspect describes the servers of a tenant, or with "" those of the top level, by name. It starts none.
func (h *Hub) Inspect(tenant string) []ServerState { return nil }

// Check connects to each enabled server and says what is wrong.
func (h *Hub) Check(ctx context.Context) Report { return Report{} }

// Refresh lists a tenant's server again, starting it if need be.
func (h *Hub) Refresh(ctx context.Context, tenant, server string) error { return errPending }

// View returns what exists for a caller. It is cheap, and always follows the policy in force.
func (h *Hub) View(Caller) *View { return &View{} }

// ServerState is a server as an operator sees it.
type ServerState struct {
	Name string
	// Tenant is the tenant whose connection this describes. Own is set for a server that it brought.
	Tenant string
	Own    bool
	// Key is Server.Key.
	Key string
	// Kind is "stdio", "http" or "openapi".
	Kind        string
	Description string
	Disabled    bool
	Shared      bool
	Status      downstream.Status
	// Listing is nil when the tools are not known. Cached is set until the server itself has confirmed it.
	Listing *downstream.Listing
	Cached  bool
	Listed  time.Time
	Tools   []ToolState
	// Unlisted holds the entries of disabledTools, enabledTools and budgets that match no tool.
	Unlisted []string
}

// ToolState is a tool with the settings in force on it.
type ToolState struct {
	Tool     *catalog.Tool
	Disabled bool
	// Budget is in force. It is DefaultBudget unless BudgetSet says that the user chose it.
	Budget        Budget
	DefaultBudget Budget
	BudgetSet     bool
}

// Report is what Check found.
type Report struct {
	// Servers holds the top level's servers, then those that differ by tenant. A server that does
	// not work has Status.Error.
	Servers []ServerState
	// Problems are faults of the policy, such as a gate that matches no tool.
	Problems []string
	// Warnings are settings with no effect, and tools that were left out.
	Warnings []string
}

// View is the servers, tools and skills that exist for one caller.
type View struct{}

// Call is one request to a tool.
type Call struct {
	// Run is the id of the run that makes the call, and Started is when that run began. Only what
	// was earned before then opens a gate. A zero Started means now.
	Run     string
	Started time.Time
	// Server and Tool may have any spelling that works in a script.
	Server string
	Tool   string
	// Args is a JSON object. Empty means {}.
	Args json.RawMessage
	// Approved says that a person agreed to exactly this call, and ByCaller that it was the person
	// at the client, which not every gate accepts.
	Approved bool
	ByCaller bool
	Ask      downstream.Asker
}

// Reply is a tool's answer, which may be its own error.
type Reply struct {
	Result *downstream.Result
	Tool   *catalog.Tool
	Budget Budget
	// Skill names a skill whose description mentions a code in the tool's error. See SkillAdvice.
	Skill string
	// Opens is set when the call succeeded and some gate's after names the tool. See Finished.
	Opens bool
}

// Catalog returns the same pointer until something changes. It waits up to wait for servers whose
// tools are not known yet, unless such a wait has already run out on them.
func (v *View) Catalog(ctx context.Context, wait time.Duration) *catalog.Catalog { return nil }

// Servers returns the sorted names of the caller's servers, without waiting. The slice is shared,
// and stays the same one until the names change.
func (v *View) Servers() []string { return nil }

// Server returns the real name of the server that a script calls spelling, or an *UnknownName.
func (v *View) Server(spelling string) (string, error) { return "", errPending }

// Tools returns the caller's tools on one server's live list, starting the server if need be.
func (v *View) Tools(ctx context.Context, server string) ([]*catalog.Tool, error) {
	return nil, errPending
}

// Resolve finds a tool on its server's live list. The error is an *UnknownName or a *Failure.
func (v *View) Resolve(ctx context.Context, server, tool string) (*catalog.Tool, error) {
	return nil, errPending
}

// Call is the one path to a tool. The error is an *UnknownName, *BadArguments, *Refusal,
// *NeedsApproval or *Failure; Sent tells whether the server may have acted. Whenever the tool was
// found, the Reply is not nil and has Tool and Budget, even with an error.
func (v *View) Call(ctx context.Context, call Call) (*Reply, error) { return nil, errPending }

// Finished opens the gates whose after names a tool that the run called successfully. Call it before
// the run's answer leaves. It does not touch the store when no gate is concerned.
func (v *View) Finished(ctx context.Context, run string, succeeded []string) error { return nil }

// Read returns a resource as the JSON of an MCP resources/read result.
func (v *View) Read(ctx context.Context, server, uri string) (json.RawMessage, error) {
	return nil, errPending
}

// Pinned returns the caller's pinned tools, waiting up to DiscoveryWait for their servers.
func (v *View) Pinned(ctx context.Context) []*catalog.Tool { return nil }

// Skills returns the caller's skills, without waiting. The slice is shared.
func (v *View) Skills() []*catalog.Skill { return nil }
