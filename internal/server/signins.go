package server

import (
	"context"
	"net/http"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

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

// linkIn returns the user's links if a question offers one of them.
func linkIn(ctx context.Context, question mcp.ElicitationParams) (links signin.Links, offered bool) {
	links, isUser := ctx.Value(linksKey{}).(signin.Links)
	return links, isUser && question.URL == links.URL(question.ElicitationID)
}

// elicit puts a question to a client of a revision with sessions. Its reply is lost if it goes to
// another replica, so a sign-in that is made counts as a yes, and silence as a dismissal.
func (e *endpoint) elicit(ctx context.Context, question mcp.ElicitationParams) (*mcp.ElicitationResult, error) {
	request := mcp.ElicitationRequest{Params: question}
	links, offered := linkIn(ctx, question)
	if !offered {
		return e.mcp.RequestElicitation(ctx, request)
	}
	asking, stop := context.WithTimeout(ctx, runtime.SignInPatience)
	defer stop()
	go func() {
		defer stop()
		links.Await(asking, question.ElicitationID)
	}()
	reply, err := e.mcp.RequestElicitation(asking, request)
	if err != nil && links.Spent(ctx, question.ElicitationID) {
		return &mcp.ElicitationResult{ElicitationResponse: mcp.ElicitationResponse{Action: mcp.ElicitationResponseActionAccept}}, nil
	}
	return reply, err
}

// announceSignIn lets the client close what it shows while its user is away at a link.
func (e *endpoint) announceSignIn(ctx context.Context, question mcp.ElicitationParams) {
	if links, offered := linkIn(ctx, question); offered && links.Spent(ctx, question.ElicitationID) {
		_ = e.mcp.SendElicitationComplete(ctx, mcpserver.ClientSessionFromContext(ctx), question.ElicitationID) // a client must do without
	}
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
