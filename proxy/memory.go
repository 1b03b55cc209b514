package proxy

import (
	"bytes"
	"context"
	"sync"
	"time"
)

// memoryStore is the Store of a Hub that was given none. It keeps only what the hub does not hold itself.
type memoryStore struct {
	mutex       sync.Mutex
	credits     map[Caller]map[string]Credit
	credentials map[[2]string][]byte
}

func newMemoryStore() *memoryStore {
	return &memoryStore{credits: map[Caller]map[string]Credit{}, credentials: map[[2]string][]byte{}}
}

func (*memoryStore) Listing(context.Context, string, string) (*StoredListing, error) { return nil, nil }

func (*memoryStore) SaveListing(context.Context, string, string, StoredListing) error { return nil }

func (*memoryStore) Shapes(context.Context, string) ([]StoredShape, error) { return nil, nil }

func (*memoryStore) SaveShapes(context.Context, string, []StoredShape) error { return nil }

// held returns a caller's credits, less those that have expired. The mutex is held.
func (m *memoryStore) held(caller Caller) map[string]Credit {
	if m.credits[caller] == nil {
		m.credits[caller] = map[string]Credit{}
	}
	for key, credit := range m.credits[caller] {
		if time.Now().After(credit.Expires) {
			delete(m.credits[caller], key)
		}
	}
	return m.credits[caller]
}

func (m *memoryStore) Credits(_ context.Context, caller Caller) (credits []Credit, _ error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, credit := range m.held(caller) {
		credits = append(credits, credit)
	}
	return credits, nil
}

func (m *memoryStore) GrantCredits(_ context.Context, caller Caller, credits []Credit) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	held := m.held(caller)
	for _, credit := range credits {
		if old, ok := held[credit.Key]; ok {
			credit.Run, credit.Granted = old.Run, old.Granted
		}
		held[credit.Key] = credit
	}
	return nil
}

func (m *memoryStore) SpendCredits(_ context.Context, caller Caller, credits []Credit) (bool, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	held := m.held(caller)
	for _, credit := range credits {
		if kept, ok := held[credit.Key]; !ok || kept.Run != credit.Run {
			return false, nil
		}
	}
	for _, credit := range credits {
		delete(held, credit.Key)
	}
	return true, nil
}

func (m *memoryStore) Credentials(_ context.Context, tenant, server string) ([]byte, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.credentials[[2]string{tenant, server}], nil
}

func (m *memoryStore) SwapCredentials(_ context.Context, tenant, server string, old, secret []byte) (bool, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !bytes.Equal(m.credentials[[2]string{tenant, server}], old) {
		return false, nil
	}
	m.credentials[[2]string{tenant, server}] = bytes.Clone(secret)
	return true, nil
}
