package kept

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"codemode/proxy"
	"codemode/runtime/internal/answer"
)

// maxListedKeys is how many keys the error for a missing one names.
const maxListedKeys = 20

// Conversation is whose stored values a run sees.
type Conversation struct {
	Caller proxy.Caller
	// ID is empty for requests that cannot be told apart.
	ID string
}

func (c Conversation) scope() string { return hash(c.Caller.Tenant, c.Caller.ID, c.ID) }

func (c Conversation) valueID(key string) string { return "value_" + hash(c.scope(), key) }

func hash(parts ...string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// StoreValue puts JSON under a key, in place of what the key had. Its error is written for the model.
func (r *Results) StoreValue(ctx context.Context, c Conversation, key string, json []byte, quota int64) error {
	if size := int64(len(json)); size > quota {
		return fmt.Errorf("%q was not stored: its value is %s, and the limit is %s (limits.kept). Store only the fields that you need",
			key, answer.Size(size), answer.Size(quota))
	}
	result := r.newResult(c.Caller, c.valueID(key), answer.Value{Data: json, IsJSON: true})
	result.Scope, result.Key = c.scope(), key
	if !r.keep(ctx, quota, result) {
		return fmt.Errorf("%q was not stored, because codemode cannot write to its store; retry in 5 s", key)
	}
	return nil
}

// LoadValue returns what a key has. Its error is written for the model.
func (r *Results) LoadValue(ctx context.Context, c Conversation, key string) (answer.Value, error) {
	value, found, err := r.load(ctx, c.Caller, c.valueID(key))
	if found || err != nil {
		return value, err
	}
	now := time.Now()
	expires, expiryErr := r.store.KeyExpiry(ctx, c.scope(), key)
	keys, keysErr := r.store.StoredKeys(ctx, c.scope(), now, maxListedKeys+1)
	switch err := errors.Join(expiryErr, keysErr); {
	case err != nil:
		return value, r.unreadable(ctx, err)
	case expires.IsZero():
		return value, fmt.Errorf("nothing is stored under %q in this conversation. %s", key, listKeys(keys))
	case expires.After(now):
		return value, fmt.Errorf("the value of %q was dropped to make room for newer ones (limits.kept). Fetch it again. %s", key, listKeys(keys))
	}
	return value, fmt.Errorf("the value of %q was dropped after %s (retention.results). Fetch it again. %s", key, r.life, listKeys(keys))
}

func listKeys(keys []string) string {
	if len(keys) == 0 {
		return "No key has a value."
	}
	var quoted []string
	for _, key := range keys[:min(len(keys), maxListedKeys)] {
		quoted = append(quoted, strconv.Quote(key))
	}
	if len(keys) > maxListedKeys {
		quoted = append(quoted, "and older ones")
	}
	return "The keys are: " + strings.Join(quoted, ", ") + "."
}
