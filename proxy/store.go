package proxy

import (
	"context"
	"errors"
	"time"
)

// Store keeps what outlives a process. server is always a Server.Identity, and the tenant of a top-level
// connection is "". It is used concurrently, also by other processes.
type Store interface {
	// Listing returns nil when none is kept.
	Listing(ctx context.Context, tenant, server string) (*StoredListing, error)
	SaveListing(ctx context.Context, tenant, server string, listing StoredListing) error

	// Shapes returns all that a tenant has learned.
	Shapes(ctx context.Context, tenant string) ([]StoredShape, error)
	SaveShapes(ctx context.Context, tenant string, shapes []StoredShape) error

	// Credits returns those of the caller's credits that have not expired.
	Credits(ctx context.Context, caller Caller) ([]Credit, error)
	// GrantCredits adds credits. One that the caller still holds only gets the new expiry.
	GrantCredits(ctx context.Context, caller Caller, credits []Credit) error
	// SpendCredits removes all of the credits, or none and reports false if one is gone.
	SpendCredits(ctx context.Context, caller Caller, credits []Credit) (bool, error)

	// Credentials returns a server's OAuth credentials, nil when none are kept, or ErrOtherKey.
	Credentials(ctx context.Context, tenant, server string) ([]byte, error)
	// SwapCredentials keeps secret, encrypted, if the credentials are still old, and reports whether it
	// did. Credentials that cannot be decrypted count as none.
	SwapCredentials(ctx context.Context, tenant, server string, old, secret []byte) (bool, error)
}

// ErrOtherKey says that stored credentials cannot be decrypted.
var ErrOtherKey = errors.New("the stored sign-in was encrypted with another key; sign in again, and give all replicas the same secretKey")

// storeTimeout bounds each use of the store, so that a lost database hangs nothing.
const storeTimeout = 10 * time.Second

// storeContext is for work that should finish even while the hub closes.
func storeContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), storeTimeout)
}

// StoredListing is a server's cached catalog.
type StoredListing struct {
	// Settings is a hash of all the settings that it was listed with.
	Settings string
	Listed   time.Time
	// JSON is a downstream.Listing.
	JSON []byte
}

// StoredShape is what a tool's results looked like.
type StoredShape struct {
	Server string
	Tool   string
	// JSON is a catalog.Shape.
	JSON []byte
}

// Credit records that a caller met one prerequisite of one gate.
type Credit struct {
	// Key names the gate and the prerequisite.
	Key string
	// Run is the run that earned it.
	Run     string
	Granted time.Time
	Expires time.Time
}
