package openapi

import (
	"runtime"
	"sync"
	"weak"
)

// sharedAPIs holds a *sharedAPI for each apiKey in use. Each user may have a connection of their own
// to a service, and the operations of a large document take megabytes.
var sharedAPIs sync.Map

// apiKey is all that a document's operations depend on, and the file that caches them.
type apiKey struct {
	document        digest
	supplied, cache string
}

type sharedAPI struct {
	mu  sync.Mutex
	api weak.Pointer[api]
}

// share returns the operations that another connection holds, or else those that derive makes.
func share(key apiKey, derive func() (*api, error)) (*api, error) {
	found, _ := sharedAPIs.LoadOrStore(key, new(sharedAPI))
	shared := found.(*sharedAPI)
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if known := shared.api.Value(); known != nil {
		return known, nil
	}
	derived, err := derive()
	if err != nil {
		sharedAPIs.CompareAndDelete(key, shared)
		return nil, err
	}
	shared.api = weak.Make(derived)
	runtime.AddCleanup(derived, func(key apiKey) { sharedAPIs.CompareAndDelete(key, shared) }, key)
	return derived, nil
}
