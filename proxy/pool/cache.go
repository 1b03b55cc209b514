package pool

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Store keeps what outlives a process. server is always a policy.Server's Identity, and tenant is
// the Key of the connection's policy.Owner. Other processes use it too.
type Store interface {
	// Listing returns nil when none is kept.
	Listing(ctx context.Context, tenant, server string) (*StoredListing, error)
	SaveListing(ctx context.Context, tenant, server string, listing StoredListing) error

	// Credentials returns a server's OAuth credentials, nil when none are kept, or ErrOtherKey.
	Credentials(ctx context.Context, tenant, server string) ([]byte, error)
	// SwapCredentials keeps secret, encrypted, if the credentials are still old, and reports whether it
	// did. Credentials that cannot be decrypted count as none.
	SwapCredentials(ctx context.Context, tenant, server string, old, secret []byte) (bool, error)
}

// ErrOtherKey says that stored credentials cannot be decrypted.
var ErrOtherKey = errors.New("the stored sign-in was encrypted with another key; sign in again, and give all replicas the same secretKey")

// StoreTimeout bounds each use of the store, so that a lost database hangs nothing.
const StoreTimeout = 10 * time.Second

// StoredListing is a server's cached tools.
type StoredListing struct {
	// Settings is a hash of all the settings that it was listed with.
	Settings string
	Listed   time.Time
	// JSON is a downstream.Listing.
	JSON []byte
}

// cache is one Server's listing in the store.
type cache struct {
	common                     *common
	tenant, identity, settings string

	// mu is held while the store is used. stored is what it holds, and storedAt since when.
	mu       sync.Mutex
	stored   *Listing
	storedAt time.Time
}

// read returns the cached listing, or nil. listedAt is zero unless it was made with the present settings.
func (c *cache) read(ctx context.Context) (listing *Listing, listedAt time.Time, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.common.limits.reads <- struct{}{}
	defer func() { <-c.common.limits.reads }()
	ctx, cancel := context.WithTimeout(ctx, StoreTimeout)
	defer cancel()
	row, err := c.common.Store.Listing(ctx, c.tenant, c.identity)
	if row == nil {
		return nil, time.Time{}, err
	}
	c.stored, err = c.common.listings.decode(row.JSON)
	if err == nil && row.Settings == c.settings && row.Listed.Before(time.Now()) {
		c.storedAt = row.Listed
	}
	return c.stored, c.storedAt, err
}

// save stores a listing, unless the store has lately got the same. It finishes even while the pool closes.
func (c *cache) save(listing *Listing, encoded []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if listing == c.stored && time.Since(c.storedAt) < freshFor/2 {
		return nil
	}
	c.common.limits.writes <- struct{}{}
	defer func() { <-c.common.limits.writes }()
	ctx, cancel := context.WithTimeout(context.Background(), StoreTimeout)
	defer cancel()
	row := StoredListing{Settings: c.settings, Listed: time.Now(), JSON: encoded}
	if err := c.common.Store.SaveListing(ctx, c.tenant, c.identity, row); err != nil {
		return err
	}
	c.stored, c.storedAt = listing, row.Listed
	return nil
}

// overdueSuffix names the row, beside a server's listing, that says when it was waited for in vain.
const overdueSuffix = " overdue"

func (c *cache) isOverdue(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, StoreTimeout)
	defer cancel()
	row, _ := c.common.Store.Listing(ctx, c.tenant, c.identity+overdueSuffix)
	return row != nil && row.Settings == c.settings && time.Since(row.Listed) < freshFor
}

// saveOverdue ignores a failure, which only costs the next process a wait.
func (c *cache) saveOverdue() {
	ctx, cancel := context.WithTimeout(c.common.ctx, StoreTimeout)
	defer cancel()
	_ = c.common.Store.SaveListing(ctx, c.tenant, c.identity+overdueSuffix, StoredListing{Settings: c.settings, Listed: time.Now(), JSON: []byte("{}")})
}
