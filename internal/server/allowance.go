package server

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"
	"golang.org/x/sync/semaphore"
)

// The limits on runs cover neither a request that starts none, such as a resume, a search or a
// stream, nor an answer on its way out. So each tenant has an allowance of bytes for both.
const (
	allowanceBytes = 128 << 20
	// requestBytes is what a request costs beside its body. It covers an answer of that size too.
	requestBytes = 32 << 10
	// allowanceWait lets a burst through.
	allowanceWait = time.Second
)

var tooManyRequests = fmt.Sprintf("too many requests are open: the limit is %d, of %s together with their unread answers; retry in 1 s",
	allowanceBytes/requestBytes, humanize.IBytes(allowanceBytes))

// allowances holds an *allowance for each tenant.
type allowances struct{ byTenant sync.Map }

type allowance struct {
	// Answers have bytes of their own, so that a flood of requests costs no run its answer.
	requests, answers *semaphore.Weighted
}

// charge is what one open request holds of its tenant's allowance.
type charge struct {
	allowance       *allowance
	request, answer int64
}

// take charges for a request with a body of the given size. The caller releases the charge.
func (a *allowances) take(ctx context.Context, tenant string, body int64) (c *charge, ok bool) {
	found, ok := a.byTenant.Load(tenant)
	if !ok {
		found, _ = a.byTenant.LoadOrStore(tenant, &allowance{semaphore.NewWeighted(allowanceBytes), semaphore.NewWeighted(allowanceBytes)})
	}
	c = &charge{allowance: found.(*allowance), request: requestBytes + body}
	if c.allowance.requests.TryAcquire(c.request) {
		return c, true
	}
	ctx, cancel := context.WithTimeout(ctx, allowanceWait)
	defer cancel()
	return c, c.allowance.requests.Acquire(ctx, c.request) == nil
}

// fit gives back what was charged for a body whose size was not announced.
func (c *charge) fit(body int) {
	if excess := c.request - requestBytes - int64(body); excess > 0 {
		c.allowance.requests.Release(excess)
		c.request -= excess
	}
}

func (c *charge) release() {
	c.allowance.requests.Release(c.request)
	c.allowance.answers.Release(c.answer)
}

type chargeKey struct{}

func withCharge(ctx context.Context, c *charge) context.Context {
	return context.WithValue(ctx, chargeKey{}, c)
}

// chargeAnswer holds a large answer against the allowance until it is written. An answer that
// does not fit is dropped at once, since waiting for room would hold its memory too.
func chargeAnswer(next mcpserver.ToolHandlerFunc) mcpserver.ToolHandlerFunc {
	return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		result, err := next(ctx, call)
		c, charged := ctx.Value(chargeKey{}).(*charge)
		if !charged || result == nil {
			return result, err
		}
		size := contentBytes(result.Content)
		if size <= requestBytes {
			return result, err
		}
		// One answer always fits, however large.
		if wanted := min(size, allowanceBytes); c.allowance.answers.TryAcquire(wanted) {
			c.answer = wanted
			return result, err
		}
		dropped := mcp.NewToolResultErrorf("The work was done, and the calls that it made stand. But its answer of %s was dropped, "+
			"because earlier answers are still unread and the limit for them is %s. Read those, or return less at a time.",
			humanize.IBytes(uint64(size)), humanize.IBytes(allowanceBytes))
		dropped.Meta = result.Meta
		return dropped, nil
	}
}

func contentBytes(blocks []mcp.Content) (size int64) {
	for _, block := range blocks {
		switch block := block.(type) {
		case mcp.TextContent:
			size += int64(len(block.Text))
		case mcp.ImageContent:
			size += int64(len(block.Data))
		case mcp.AudioContent:
			size += int64(len(block.Data))
		}
	}
	return size
}
