package server

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/semaphore"
)

// The limits on runs do not cover a request that starts none, such as a resume, a search or a
// stream. So a tenant's open requests have a bound of their own.
const (
	allowanceBytes = 128 << 20
	// requestBytes is what a request costs beside its body.
	requestBytes = 32 << 10
	// allowanceWait lets a burst through.
	allowanceWait = time.Second
)

// allowances holds a *semaphore.Weighted of allowanceBytes for each tenant.
type allowances struct{ byTenant sync.Map }

// charge is what one open request holds of its tenant's allowance.
type charge struct {
	allowance *semaphore.Weighted
	bytes     int64
}

// take charges for a request before its body is read, or refuses it. The caller releases the charge.
func (a *allowances) take(w http.ResponseWriter, r *http.Request, tenant string) (c charge, ok bool) {
	found, ok := a.byTenant.Load(tenant)
	if !ok {
		found, _ = a.byTenant.LoadOrStore(tenant, semaphore.NewWeighted(allowanceBytes))
	}
	c = charge{found.(*semaphore.Weighted), requestBytes + maxMessage}
	if r.ContentLength >= 0 {
		c.bytes = requestBytes + min(r.ContentLength, maxMessage)
	}
	if c.allowance.TryAcquire(c.bytes) {
		return c, true
	}
	ctx, cancel := context.WithTimeout(r.Context(), allowanceWait)
	defer cancel()
	if c.allowance.Acquire(ctx, c.bytes) == nil {
		return c, true
	}
	discardBody(w, r)
	w.Header().Set("Retry-After", "1")
	http.Error(w, fmt.Sprintf("too many requests are open: the limit is %d, of %s together; retry in 1 s",
		allowanceBytes/requestBytes, humanize.IBytes(allowanceBytes)), http.StatusTooManyRequests)
	return c, false
}

// fit gives back what was charged for a body whose size was not announced.
func (c *charge) fit(body int) {
	if excess := c.bytes - requestBytes - int64(body); excess > 0 {
		c.allowance.Release(excess)
		c.bytes -= excess
	}
}

func (c *charge) release() { c.allowance.Release(c.bytes) }
