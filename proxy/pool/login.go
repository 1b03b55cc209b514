package pool

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"sync"

	"codemode/proxy/downstream"
	"codemode/proxy/mcpconn/oauth"
	"codemode/proxy/policy"
)

// Signer is a connection that can sign in by OAuth.
type Signer interface {
	Login(ctx context.Context, visit func(url string)) error
	StartLogin(ctx context.Context, redirectURL, label string) (string, error)
	FinishLogin(ctx context.Context, query url.Values) error
	LoginOutcome(ctx context.Context, state string) (*oauth.Outcome, error)
	Logout(ctx context.Context) error
}

// SignInLabel names the connection that a caller signs in to, in the same way in every process.
func SignInLabel(settings *policy.Server, caller policy.Owner) string {
	return policy.Hash(keyOf(settings, caller).stored(), settings.Identity)
}

// SignIn takes one step of a sign-in on the server's connection.
func (s *Server) SignIn(ctx context.Context, step func(Signer) error) error {
	if s.isProbe() {
		return errors.New("each tenant signs in for itself; name a tenant, or make the server shared")
	}
	conn, err := s.Acquire(ctx)
	if err != nil {
		return err
	}
	defer s.Release()
	signer, ok := conn.(Signer)
	if !ok || s.spec.URL == "" {
		return errors.New("only an MCP server with a url has a sign-in; give this one its credentials in env or headers")
	}
	return step(signer)
}

// awaitsUser reports whether a fault lasts until the Server's user signs in. Users may be many and
// may never do so, so nothing polls for that: their next search or call looks.
func (s *Server) awaitsUser(fault error) bool {
	return s.owner.User != "" && errors.Is(fault, downstream.ErrLogin)
}

// lookForSignIn lists the tools again if the store has a sign-in. The channel is closed after that.
func (s *Server) lookForSignIn() <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(s.ctx, StoreTimeout)
		defer cancel()
		stored, _ := s.common.Store.Credentials(ctx, s.stored(), s.settings.Identity) // The fault that is known stands.
		if summary, signedIn := oauth.Summarise(stored); signedIn && summary.Ended == "" {
			_ = s.Refresh(ctx, true) // Known has the outcome.
		}
	}()
	return done
}

// vault keeps one connection's OAuth credentials.
type vault struct {
	store            Store
	log              *slog.Logger
	tenant, identity string
	warnOfKey        sync.Once
}

func (v *vault) Load(ctx context.Context) ([]byte, error) {
	secret, err := v.store.Credentials(ctx, v.tenant, v.identity)
	if errors.Is(err, ErrOtherKey) {
		// As good as none, so that a new sign-in can replace them.
		v.warnOfKey.Do(func() { v.log.Warn(err.Error()) })
		return nil, nil
	}
	return secret, err
}

func (v *vault) Swap(ctx context.Context, old, secret []byte) (bool, error) {
	return v.store.SwapCredentials(ctx, v.tenant, v.identity, old, secret)
}
