package proxy

import (
	"context"
	"errors"
	"net/url"
	"strings"
)

// signer is a connection that can sign in by OAuth.
type signer interface {
	Login(ctx context.Context, visit func(url string)) error
	StartLogin(ctx context.Context, redirectURL, label string) (string, error)
	FinishLogin(ctx context.Context, query url.Values) error
}

// Login signs a tenant, or with "" the top level, in to a server through a callback on the loopback
// interface. It gives visit the URL for the user, and returns when the sign-in is complete.
func (h *Hub) Login(ctx context.Context, tenant, server string, visit func(url string)) error {
	source, err := h.find(tenant, server)
	if err != nil {
		return err
	}
	return source.sign(func(conn signer) error { return conn.Login(ctx, visit) })
}

// StartLogin returns the URL at which the user signs in. The browser then comes back to
// redirectURL, whose handler, in any process, passes its query to FinishLogin.
func (h *Hub) StartLogin(ctx context.Context, tenant, server, redirectURL string) (visit string, err error) {
	source, err := h.find(tenant, server)
	if err != nil {
		return "", err
	}
	err = source.sign(func(conn signer) error {
		visit, err = conn.StartLogin(ctx, redirectURL, hashOf(source.id.tenant, source.entry.identity))
		return err
	})
	return visit, err
}

// FinishLogin completes the sign-in that a callback's query belongs to.
func (h *Hub) FinishLogin(ctx context.Context, query url.Values) error {
	label, _, _ := strings.Cut(query.Get("state"), ".")
	p := h.policy.Load()
	for _, tenant := range append(p.levels(), DefaultTenant) {
		for _, entry := range p.entriesOf(tenant) {
			if entry.URL != "" && !entry.Disabled && label == hashOf(entry.sourceID(tenant).tenant, entry.identity) {
				return h.source(entry, tenant).sign(func(conn signer) error { return conn.FinishLogin(ctx, query) })
			}
		}
	}
	return errors.New("this sign-in belongs to no configured server; start it again")
}

func (s *source) sign(step func(signer) error) error {
	if s.id.isolated && s.id.tenant == "" {
		return s.failure(errors.New("each tenant signs in for itself; name a tenant, or make the server shared"))
	}
	conn, err := s.acquire(false)
	if err == nil {
		defer s.release()
		if signing, ok := conn.(signer); ok && s.entry.URL != "" {
			err = step(signing)
		} else {
			err = errors.New("only an MCP server with a url has a sign-in; give this one its credentials in env or headers")
		}
	}
	return s.failure(err)
}

// failure names the server in an error for an operator, and takes the secrets out. It keeps nil.
func (s *source) failure(cause error) error {
	if cause == nil {
		return nil
	}
	return s.hub.failure(s.id.name, cause)
}

// vault keeps one source's OAuth credentials.
type vault struct{ source *source }

func (v vault) Load(ctx context.Context) ([]byte, error) {
	s := v.source
	secret, err := s.hub.store.Credentials(ctx, s.id.tenant, s.entry.identity)
	if errors.Is(err, ErrOtherKey) {
		// As good as none, so that a new sign-in can replace them.
		s.warnOfKey.Do(func() { s.log().Warn(err.Error()) })
		return nil, nil
	}
	return secret, err
}

func (v vault) Swap(ctx context.Context, old, secret []byte) (bool, error) {
	s := v.source
	return s.hub.store.SwapCredentials(ctx, s.id.tenant, s.entry.identity, old, secret)
}
