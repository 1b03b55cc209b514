package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"codemode/internal/config"
	"codemode/internal/store"
)

const (
	// A key reads cm_ID_SECRET. The id finds its row and is safe to show.
	keyPrefix = "cm_"
	idLength  = 10
	// recheckAfter is how long a key is trusted without asking the store, and so how long a
	// revocation in another process can go unnoticed.
	recheckAfter = 750 * time.Millisecond
	// longestTrust replaces recheckAfter while EndedSince is asked that often. Each of hundreds of
	// keys would otherwise cost a query for almost every request.
	longestTrust = 30 * time.Second
	// clockSlack allows for the clocks of other replicas.
	clockSlack = time.Minute
)

// Keys creates, checks and revokes API keys.
type Keys struct {
	store  *store.Store
	config func() *config.Config
	recent sync.Map // id → recentKey
	// polled is when the last EndedSince that the store answered began.
	polled atomic.Pointer[time.Time]
}

type recentKey struct {
	store.Key
	read time.Time
}

// NewKey describes a key to create. An admin key has no tenant, and a zero Lifetime never ends.
type NewKey struct {
	Tenant string
	// User is the person whose key it is. Without one, it is the tenant's own.
	User     string
	Role     store.Role
	Label    string
	Lifetime time.Duration
}

// Create stores a key's hash and returns the key, which cannot be recovered later.
func (k *Keys) Create(ctx context.Context, wanted NewKey, by string) (string, store.Key, error) {
	if err := k.validate(wanted); err != nil {
		return "", store.Key{}, err
	}
	key := store.Key{
		ID: strings.ToLower(rand.Text()[:idLength]), Label: wanted.Label, Tenant: wanted.Tenant, User: wanted.User,
		Role: wanted.Role, Created: time.Now(),
	}
	if wanted.Lifetime > 0 {
		key.Expires = key.Created.Add(wanted.Lifetime)
	}
	token := keyPrefix + key.ID + "_" + rand.Text()
	key.Hash = digest(token)
	if err := k.store.AddKey(ctx, key); err != nil {
		return "", store.Key{}, fmt.Errorf("cannot store the key: %w", err)
	}
	return token, key, k.audit(ctx, "key.create", key, by)
}

func (k *Keys) validate(wanted NewKey) error {
	if wanted.Lifetime < 0 {
		return fmt.Errorf("a key cannot expire after %s; give a positive time, or none", wanted.Lifetime)
	}
	switch wanted.Role {
	case store.RoleAdmin:
		if wanted.Tenant != "" || wanted.User != "" {
			return errors.New("an admin key belongs to no tenant and no user; leave them out")
		}
		return nil
	case store.RoleAgent, store.RoleReadOnly:
		return errors.Join(k.config().CheckTenant(wanted.Tenant), checkUser(wanted.User))
	}
	return fmt.Errorf("%q is no role; use %s, %s or %s", wanted.Role, store.RoleAgent, store.RoleReadOnly, store.RoleAdmin)
}

// Revoke ends a key, given by its id or whole.
func (k *Keys) Revoke(ctx context.Context, idOrKey, by string) (store.Key, error) {
	id := idOf(idOrKey)
	key, err := k.store.RevokeKey(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return key, fmt.Errorf("no key has the id %q; codemode keys list shows them", id)
	}
	if err != nil {
		return key, fmt.Errorf("cannot revoke the key: %w", err)
	}
	k.recent.Delete(id)
	return key, k.audit(ctx, "key.revoke", key, by)
}

func (k *Keys) audit(ctx context.Context, action string, key store.Key, by string) error {
	return k.store.Audit(ctx, store.AuditEntry{Actor: by, Action: action, Tenant: key.Tenant, User: key.User, Subject: key.ID, Detail: string(key.Role)})
}

var errUnknownKey = fmt.Errorf("%w: send a valid key as Authorization: Bearer KEY", ErrInvalid)

func (k *Keys) check(ctx context.Context, token string) (store.Key, error) {
	if !strings.HasPrefix(token, keyPrefix) {
		return store.Key{}, errUnknownKey
	}
	key, err := k.find(ctx, idOf(token))
	if err != nil {
		return store.Key{}, err
	}
	if subtle.ConstantTimeCompare(digest(token), key.Hash) != 1 {
		return store.Key{}, errUnknownKey
	}
	return key, usable(key)
}

// StillValid reports, for something that a key opened earlier, whether the key has ended since.
func (k *Keys) StillValid(ctx context.Context, id string) error {
	key, err := k.find(ctx, id)
	if err != nil {
		return err
	}
	return usable(key)
}

func usable(key store.Key) error {
	if !key.Revoked.IsZero() {
		return fmt.Errorf("%w: this key was revoked; ask for a new one", ErrInvalid)
	}
	if !key.Expires.IsZero() && time.Now().After(key.Expires) {
		return fmt.Errorf("%w: this key expired on %s; ask for a new one", ErrInvalid, key.Expires.UTC().Format(time.RFC3339))
	}
	return nil
}

// EndedSince returns the keys that were revoked or have expired since a time in the past, and stops trusting them.
func (k *Keys) EndedSince(ctx context.Context, since time.Time) ([]store.Key, error) {
	began := time.Now()
	keys, err := k.store.KeysEndedSince(ctx, since.Add(-clockSlack))
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		k.recent.Delete(key.ID)
	}
	k.polled.Store(&began)
	return keys, nil
}

func (k *Keys) trusts(key recentKey) bool {
	age, polled := time.Since(key.read), k.polled.Load()
	return age < recheckAfter || age < longestTrust && polled != nil && time.Since(*polled) < recheckAfter
}

func (k *Keys) find(ctx context.Context, id string) (store.Key, error) {
	if cached, ok := k.recent.Load(id); ok && k.trusts(cached.(recentKey)) {
		return cached.(recentKey).Key, nil
	}
	if len(id) != idLength || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") != "" {
		return store.Key{}, errUnknownKey
	}
	read := time.Now()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	key, err := k.store.Key(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return key, errUnknownKey
	}
	if err != nil {
		return key, fmt.Errorf("cannot read keys from the store: %w", err)
	}
	k.recent.Store(id, recentKey{key, read})
	return key, nil
}

func idOf(token string) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(token, keyPrefix), "_")
	return id
}

// digest needs no salt or stretching, since a key holds 130 random bits.
func digest(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}
