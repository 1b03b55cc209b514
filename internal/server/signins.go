package server

import (
	"context"
	"net/http"
	"strings"

	"codemode/catalog"
	"codemode/internal/signin"
	"codemode/proxy"
	"codemode/runtime"
)

// linksKey finds a user's runtime.SignInLinks in the context of their request.
type linksKey struct{}

func (s *Server) withSignInLinks(ctx context.Context, caller proxy.Caller, r *http.Request) context.Context {
	if caller.User == "" {
		return ctx
	}
	return context.WithValue(ctx, linksKey{}, signin.Links{Store: s.app.Store, Caller: caller, Origin: s.origin(r)})
}

// signInLinks returns nil for a caller who is no user.
func signInLinks(ctx context.Context) runtime.SignInLinks {
	links, _ := ctx.Value(linksKey{}).(runtime.SignInLinks)
	return links
}

func canOpenURLs(ctx context.Context) bool {
	elicitation := capabilities(ctx).Elicitation
	return elicitation != nil && elicitation.URL != nil
}

// withSoughtSignIns adds a link for each server that a search names, and whose tools need a sign-in.
func (e *endpoint) withSoughtSignIns(ctx context.Context, request runtime.SearchRequest, found *runtime.Answer) *runtime.Answer {
	links := signInLinks(ctx)
	if links == nil {
		return found
	}
	sought := strings.ToLower(request.Server + " " + request.Query)
	for _, server := range e.viewOf(ctx).AwaitingSignIn() {
		if !strings.Contains(sought, strings.ToLower(server)) && !strings.Contains(sought, strings.ToLower(catalog.Identifier(server))) {
			continue
		}
		if link, err := links.Issue(ctx, server); err != nil {
			e.app.Logger.Error("cannot make a sign-in link", "server", server, "error", err)
		} else {
			found = found.With(link.Advice())
		}
	}
	return found
}
