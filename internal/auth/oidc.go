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
	verifier *oidc.IDTokenVerifier
	// failure is the last discovery's, which stands for a second so that an outage queues nobody.
	failure error
	failed  time.Time
}

func (i *issuer) verify(ctx context.Context, settings config.OIDC, token string) (claims, error) {
	verifier, err := i.discover(ctx, settings)
	if err != nil {
		return nil, err
	}
	verified, err := verifier.Verify(ctx, token)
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

func (i *issuer) discover(ctx context.Context, settings config.OIDC) (*oidc.IDTokenVerifier, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.settings == settings && (i.verifier != nil || time.Since(i.failed) < time.Second) {
		return i.verifier, i.failure
	}
	i.settings, i.verifier, i.failure = settings, nil, nil
	client := &http.Client{Timeout: 5 * time.Second, Transport: paced{rate.NewLimiter(2, 4)}}
	provider, err := oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), client), settings.Issuer)
	if err != nil {
		i.failure, i.failed = fmt.Errorf("cannot reach the OIDC issuer %s: %w", settings.Issuer, err), time.Now()
		return nil, i.failure
	}
	i.verifier = provider.Verifier(&oidc.Config{ClientID: settings.Audience})
	return i.verifier, nil
}

// paced slows requests to the issuer, whose keys are fetched again for every badly signed token.
type paced struct{ limiter *rate.Limiter }

func (p paced) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := p.limiter.Wait(request.Context()); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(request)
}
