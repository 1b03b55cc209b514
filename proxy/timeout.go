package proxy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"codemode/proxy/downstream"
)

// timeoutError says that a call took longer than its server's timeout.
type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("no answer within %v, which is this server's timeout in the configuration", time.Duration(e))
}

// withTimeout bounds one call to the server.
func (srv *server) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if srv.Timeout == 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, srv.Timeout, timeoutError(srv.Timeout))
}

// explainTimeout names the server's timeout in an error that says only that a deadline has passed.
// Such an error would pass for the end of the run's own time.
func explainTimeout(ctx context.Context, err error) error {
	timeout, ok := errors.AsType[timeoutError](context.Cause(ctx))
	switch {
	case !ok || !errors.Is(err, context.DeadlineExceeded):
		return err
	case Sent(err):
		return timeout
	}
	return fmt.Errorf("%w: %w", downstream.ErrNotSent, timeout)
}
