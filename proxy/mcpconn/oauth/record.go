package oauth

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"codemode/proxy/internal/remote"
)

// record is what the vault holds: all that another process needs to use, renew or finish a sign-in.
type record struct {
	Grant *grant `json:"grant,omitempty"`
	// Challenge is the server's last demand, so that a sign-in elsewhere asks for the right thing.
	Challenge challenge `json:"challenge,omitzero"`
	Pending   []pending `json:"pending,omitempty"`
	Outcomes  []Outcome `json:"outcomes,omitempty"`
	// Service is the client whose credentials have got a token, with the issuer that took them.
	Service registration `json:"service,omitzero"`

	// unsaved is set when Grant is a renewal that the vault does not hold yet.
	unsaved bool
}

// renewal is a change to the stored grant that has happened at the authorisation server.
type renewal struct{ from, to grant }

// applyTo makes the change, if the record is still as the renewal found it.
func (n *renewal) applyTo(r *record) {
	if n != nil && r.Grant.id() == n.from.ID && r.Grant.Access == n.from.Access && r.Grant.Claimed.Equal(n.from.Claimed) {
		r.Grant, r.unsaved = new(n.to), true
	}
}

// registration is our identity at one authorisation server, for one resource.
type registration struct {
	Issuer    string `json:"issuer"`
	TokenURL  string `json:"tokenUrl"`
	RevokeURL string `json:"revokeUrl,omitempty"`
	Resource  string `json:"resource"`
	ID        string `json:"id"`
	Secret    string `json:"secret,omitempty"`
	// Basic sends the secret in a header instead of the form.
	Basic bool `json:"basic,omitempty"`
}

// grant is one sign-in. A grant is never changed once a Client holds it.
type grant struct {
	// ID stays the same when the tokens are renewed.
	ID      string       `json:"id"`
	Since   time.Time    `json:"since,omitzero"`
	Client  registration `json:"client"`
	Scopes  []string     `json:"scopes,omitempty"`
	Access  string       `json:"access,omitempty"`
	Refresh string       `json:"refresh,omitempty"`
	// RenewAt lies a little before the access token expires. It is zero if that is not known.
	RenewAt time.Time `json:"renewAt,omitzero"`
	// Claimed is set while a process renews the tokens, and says when others may take over.
	Claimed time.Time `json:"claimed,omitzero"`
	// Ended says why the tokens could not be renewed.
	Ended string `json:"ended,omitempty"`
}

func (g *grant) token() string {
	if g == nil {
		return ""
	}
	return g.Access
}

func (g *grant) id() string {
	if g == nil {
		return ""
	}
	return g.ID
}

func (g *grant) due() bool {
	return g != nil && g.Refresh != "" && !g.RenewAt.IsZero() && time.Now().After(g.RenewAt)
}

// pending is a sign-in whose user has not come back yet.
type pending struct {
	State    string       `json:"state"`
	Verifier string       `json:"verifier"`
	Redirect string       `json:"redirect"`
	Client   registration `json:"client"`
	Scopes   []string     `json:"scopes,omitempty"`
	// NamesItself says that the authorisation server promised to put its issuer in the callback.
	NamesItself bool      `json:"namesItself,omitempty"`
	Expires     time.Time `json:"expires"`
}

// update applies change to the stored record. It does so again if another process came between, and
// a few times if the write fails.
func (c *Client) update(ctx context.Context, change func(*record) error) (*record, error) {
	const maxFailures, pause = 3, 100 * time.Millisecond
	failures := 0
	for range 100 {
		r, before, err := c.load(ctx)
		if err != nil {
			return nil, err
		}
		unchanged, _ := json.Marshal(r)
		if err := change(r); err != nil {
			return nil, err
		}
		after, _ := json.Marshal(r)
		if bytes.Equal(unchanged, after) && !r.unsaved {
			return r, nil
		}
		swapped, err := c.Vault.Swap(ctx, before, after)
		if err != nil {
			failures++
			if failures == maxFailures || remote.Pause(ctx, pause) != nil {
				return nil, fmt.Errorf("cannot store the sign-in: %w", err)
			}
		} else if swapped {
			return r, nil
		}
	}
	return nil, errors.New("cannot store the sign-in: other processes keep changing it")
}

// load takes a record that it cannot read for an empty one, which a new sign-in then replaces.
func (c *Client) load(ctx context.Context) (*record, []byte, error) {
	stored, err := c.Vault.Load(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the stored sign-in: %w", err)
	}
	r := new(record)
	if json.Unmarshal(stored, r) != nil {
		r = new(record)
	}
	c.renewed.Load().applyTo(r)
	return r, stored, nil
}

// MemoryVault is a vault that lasts as long as the process. Its zero value is empty.
type MemoryVault struct {
	mu     sync.Mutex
	secret []byte
}

// Load implements downstream.Vault.
func (v *MemoryVault) Load(context.Context) ([]byte, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.secret, nil
}

// Swap implements downstream.Vault.
func (v *MemoryVault) Swap(_ context.Context, old, secret []byte) (bool, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !bytes.Equal(v.secret, old) {
		return false, nil
	}
	v.secret = secret
	return true, nil
}
