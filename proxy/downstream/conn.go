// Package downstream holds what every kind of source shares: its settings, the connection that
// proxy drives, and the result of a call.
package downstream

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"codemode/catalog"
)

// MaxMessage is the largest message that a source may send, in bytes.
const MaxMessage = 32 << 20

// Conn is a source of tools. It connects when first used and heals itself after a fault, but never
// repeats a call that may have had an effect. It is safe for concurrent use.
type Conn interface {
	// List asks the source for its current tools.
	List(ctx context.Context) (*Listing, error)
	// Call runs a tool. A tool's own failure is a Result with IsError, not an error.
	Call(ctx context.Context, call Call) (*Result, error)
	// Read returns a resource as the JSON of an MCP resources/read result.
	Read(ctx context.Context, uri string) (json.RawMessage, error)
	// Status describes the connection without touching it.
	Status() Status
	// Close ends the session or the process. The Conn is not used afterwards.
	Close() error
}

// Errors that say what became of a call. After any other error its outcome is unknown.
var (
	// ErrNotSent wraps a failure that came before the source could act on the call.
	ErrNotSent = errors.New("the call was not sent")
	// ErrTooLarge wraps an answer over MaxMessage.
	ErrTooLarge = errors.New("the answer is too large")
	// ErrRejected wraps an error that the source itself gave as its answer: the outcome is known.
	ErrRejected = errors.New("the server rejected the request")
	// ErrLogin wraps, together with ErrNotSent, a refusal that a sign-in would cure.
	ErrLogin = errors.New("a sign-in is needed")
	// ErrHeaders matches a refusal that the right values of Spec.ForwardHeaders may cure.
	ErrHeaders = errors.New("a forwarded header is missing or wrong")
)

// Call is one request to a tool.
type Call struct {
	Tool string
	// Args is a JSON object, sent digit for digit.
	Args json.RawMessage
	// Ask relays the source's question to the user. When nil, the source is told that nobody can
	// answer, and the error says so if the call then fails.
	Ask Asker
	// Caller tells apart the people whom Ask reaches. Where the protocol does not say which call a
	// question belongs to, it is relayed only if all calls in flight have the same Caller.
	Caller string
	// Headers are those of Spec.ForwardHeaders that the caller sent. A source with sessions ignores them,
	// and gets them in Spec.Headers instead.
	Headers map[string]string
	// OnSession, if set, is told which process or HTTP session is about to take the call, and again
	// if another has to. No two have the same number. It is not called for a server without sessions.
	OnSession func(session uint64)
}

// Asker takes the params of an MCP elicitation request and returns the user's elicitation result.
type Asker func(ctx context.Context, params json.RawMessage) (json.RawMessage, error)

// Listing is what a source offers. The store keeps it as JSON.
type Listing struct {
	Version      string          `json:"version,omitempty"`
	Description  string          `json:"description,omitempty"`
	Instructions string          `json:"instructions,omitempty"`
	Tools        []*catalog.Tool `json:"tools"`
	Resources    int             `json:"resources,omitempty"`
	// SomeResources are the first of the resources that Resources counts, and the templates.
	SomeResources []catalog.Resource `json:"someResources,omitempty"`
	// TTLMs is how long the server says that the tools stay as they are. It is nil if it does not say.
	TTLMs *int64 `json:"ttlMs,omitempty"`
	// Protocol is the MCP revision that the server spoke, which spares the next start a probe.
	Protocol string `json:"protocol,omitempty"`
	// Flaws name each tool or operation that was left out, with the reason.
	Flaws []string `json:"flaws,omitempty"`
}

// State is how a connection stands.
type State string

// The states of a connection.
const (
	NotStarted State = "not_started"
	Starting   State = "starting"
	Connected  State = "connected"
	Failed     State = "failed"
)

// Authorization is how a source's sign-in stands.
type Authorization string

// The states of a sign-in.
const (
	AuthNotNeeded Authorization = "not_needed"
	AuthSignedIn  Authorization = "signed_in"
	AuthMissing   Authorization = "missing"
)

// Status is a connection's health.
type Status struct {
	State         State
	Authorization Authorization
	Error         string
	// Stderr is the tail of a child's error output.
	Stderr string
	// Checking is set while the source is asked for its tools, and Checked is when it last gave them
	// to this process. A Conn leaves both to its pool.
	Checking bool
	Checked  time.Time
}

// Host is what a connection may ask of the process around it. Each func may be nil.
type Host struct {
	Logger *slog.Logger
	// Version is ours, for the handshake.
	Version string
	// Mark returns what follows Version, after a "+", in an MCP handshake.
	Mark func() string
	// Tenant is set when `codemode login` needs --tenant for this source.
	Tenant string
	// User is set when the connection is one user's own.
	User string
	// Shared says that several tenants or users use the source, so its errors must not quote what a child printed.
	Shared bool
	// ListsForOthers says that other callers will see this connection's listing. It then names no
	// resources, since those are an account's own data.
	ListsForOthers bool
	// Protocol is Listing.Protocol from an earlier start, as a hint.
	Protocol string
	// CacheDir is a private folder for data derived from the source.
	CacheDir string
	// Private holds the files and folders, or globs of them, that a document must not refer to.
	Private []string
	// Changed says that the tools may differ from the last List: announced, or after a restart.
	// It is called before any later answer is handed over, and must not block.
	Changed func()
	// Redact takes the forwarded values out of a server's error before that is cut short, after which
	// the rest of a long token would not be recognised.
	Redact func(string) string
	// Roots returns the upstream client's roots as the JSON of a roots/list result.
	Roots func(ctx context.Context) (json.RawMessage, error)
	// Vault keeps this connection's OAuth credentials for this source.
	Vault Vault
}

// Vault keeps one secret document, encrypted.
type Vault interface {
	// Load returns nil when nothing is stored.
	Load(ctx context.Context) ([]byte, error)
	// Swap stores secret only if Load would still return old, and reports whether it did. That is
	// atomic across processes, since a refresh token that is used twice ends the sign-in.
	Swap(ctx context.Context, old, secret []byte) (bool, error)
}
