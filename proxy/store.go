package proxy

import (
	"context"
	"time"
)

// Store keeps what outlives a process. server is always a Server.Key. It is used concurrently, also
// by other processes.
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

	// Sealed returns a server's encrypted credentials, or nil when none are kept.
	Sealed(ctx context.Context, tenant, server string) ([]byte, error)
	// SaveSealed removes the credentials when sealed is empty.
	SaveSealed(ctx context.Context, tenant, server string, sealed []byte) error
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
