package auth

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/time/rate"

	"codemode/internal/config"
)

// issuer verifies the tokens of the configured OIDC issuer.
type issuer struct {
	mu       sync.Mutex
	settings config.OIDC
	found    discovered
	// failure is the last discovery's, which stands for a second so that an outage queues nobody.
	failure error
	failed  time.Time
}

// discovered is what an issuer says of itself.
type discovered struct {
	provider *oidc.Provider
	verifier *oidc.IDTokenVerifier
}

func (i *issuer) verify(ctx context.Context, settings config.OIDC, token string) (claims, error) {
	known, err := i.discover(ctx, settings)
	if err != nil {
		return nil, err
	}
	verified, err := known.verifier.Verify(ctx, token)
	// The library keeps only the text of this cause. A 401 would make the client drop a good token.
	if err != nil && strings.Contains(err.Error(), "signature: fetching keys") {
		return nil, fmt.Errorf("cannot get the keys of the OIDC issuer %s: %w", settings.Issuer, err)
	}
	var found claims
	if err == nil {
		err = verified.Claims(&found)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: the token was refused: %w", ErrInvalid, err)
	}
	return found, nil
}

func (i *issuer) discover(ctx context.Context, settings config.OIDC) (discovered, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.settings == settings && (i.found.provider != nil || time.Since(i.failed) < time.Second) {
		return i.found, i.failure
	}
	i.settings, i.found, i.failure = settings, discovered{}, nil
	client := &http.Client{Timeout: 5 * time.Second, Transport: paced{rate.NewLimiter(2, 4)}}
	provider, err := oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), client), settings.Issuer)
	if err != nil {
		i.failure, i.failed = fmt.Errorf("cannot reach the OIDC issuer %s: %w", settings.Issuer, err), time.Now()
		return i.found, i.failure
	}
	i.found = discovered{provider, provider.Verifier(&oidc.Config{ClientID: settings.Audience})}
	return i.found, nil
}

// paced slows requests to the issuer, whose keys are fetched again for every badly signed token.
type paced struct{ limiter *rate.Limiter }

func (p paced) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := p.limiter.Wait(request.Context()); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(request)
}
