package proxy

import "sync"

// recent is a map that holds at least its last maxRecent keys, and at most twice as many. The zero
// value is ready to use, and it is safe for concurrent use.
type recent[K comparable, V any] struct {
	mu           sync.Mutex
	newer, older map[K]V
}

const maxRecent = 4096

func (r *recent[K, V]) put(key K, value V) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer == nil || len(r.newer) >= maxRecent {
		r.older, r.newer = r.newer, map[K]V{}
	}
	r.newer[key] = value
}

func (r *recent[K, V]) get(key K) (value V, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if value, found = r.newer[key]; !found {
		value, found = r.older[key]
	}
	return value, found
}
