package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"codemode/internal/app"
	"codemode/internal/auth"
	"codemode/internal/store"
	"codemode/internal/toolset"
	"codemode/proxy"
)

// mostUsedShown bounds the tools whose use the page names.
const mostUsedShown = 200

// contextView is what is always on for one caller, and why.
type contextView struct {
	Callers []callerView `json:"callers"`
	Caller  string       `json:"caller"`
	Tokens  int          `json:"tokens"`
	// Limit does not cover pinned tools.
	Limit int `json:"limit"`
	// Tools counts those that the caller may use, less the pinned ones.
	Tools      int             `json:"tools"`
	Parts      []partView      `json:"parts"`
	Signatures []signatureView `json:"signatures"`
}

type callerView struct {
	ID     string `json:"id"`
	Shown  string `json:"shown"`
	caller proxy.Caller
}

type partView struct {
	Name   string `json:"name"`
	Why    string `json:"why"`
	Text   string `json:"text"`
	Tokens int    `json:"tokens"`
}

type signatureView struct {
	Tool string `json:"tool"`
	// Text is empty for a tool that was used, and is left out.
	Text string `json:"text,omitempty"`
	Why  string `json:"why"`
}

// callersOf lists who may be asked about: the holders of working keys, and whoever else has used a tool of late.
func (c *Console) callersOf(ctx context.Context, tenant string) (views []callerView, err error) {
	keys, err := c.app.Store.Keys(ctx)
	if err != nil {
		return nil, err
	}
	listed := map[string]bool{proxy.LocalUser: true}
	for _, key := range keys {
		if key.Tenant == tenant && key.End() == "" {
			caller := auth.CallerOf(key)
			words := strings.Fields(strings.Join([]string{key.User, key.Label, "(" + string(key.Role), "key", key.ID + ")"}, " "))
			views = append(views, callerView{caller.Credential(), strings.Join(words, " "), caller})
			listed[caller.ID] = true
		}
	}
	recent, err := c.app.Store.RecentCallers(ctx, tenant)
	for _, id := range recent {
		if !listed[id] && strings.HasPrefix(id, "oidc:") {
			views = append(views, callerView{id, id, proxy.Caller{Tenant: tenant, ID: id}})
		}
	}
	return append(views, callerView{proxy.LocalUser, "The local user", proxy.Caller{Tenant: tenant, ID: proxy.LocalUser}}), err
}

func (c *Console) describeContext(r *request) (any, error) {
	trial, err := c.caller(r)
	if err != nil {
		return nil, err
	}
	callers, err := c.callersOf(r.Context(), trial.Tenant)
	if err != nil {
		return nil, err
	}
	chosen := callers[max(0, slices.IndexFunc(callers, func(v callerView) bool { return v.ID == r.query("caller") }))]
	uses, err := c.app.Store.MostUsedTools(r.Context(), chosen.caller, time.Now(), mostUsedShown)
	if err != nil {
		return nil, err
	}
	tools := c.app.Hub.View(chosen.caller)
	listing := c.app.NewConversation(chosen.caller, time.Now()).List(r.Context(), tools, toolset.DirectoryWait)
	known := tools.Catalog(r.Context(), 0)
	view := contextView{
		Callers: callers, Caller: chosen.ID, Tokens: c.app.Tokenizer.Count(listing.Text()), Limit: cmp.Or(c.app.Config().AlwaysOn, toolset.DefaultTokens),
		Tools: len(known.Tools()) - len(tools.Pinned(r.Context())), Parts: c.partsOf(listing),
	}
	if len(known.Skills()) > 0 {
		view.Limit += toolset.SkillTokens
	}
	uses = slices.DeleteFunc(uses, func(use store.ToolUse) bool {
		server, name, _ := strings.Cut(use.Tool, "/")
		return known.Tool(server, name) == nil || slices.Contains(tools.PinnedIDs(), use.Tool)
	})
	view.Signatures = explainSignatures(listing, uses, view.Tools)
	return view, nil
}

func (c *Console) partsOf(listing toolset.Listing) []partView {
	// Each part counts what it adds to those before it, so that they sum to the whole.
	counted := 0
	added := func(tools int) int {
		before := counted
		counted = c.app.Tokenizer.Count(toolset.Listing{Instructions: listing.Instructions, Tools: listing.Tools[:tools]}.Text())
		return counted - before
	}
	parts := []partView{{"instructions", "Sent when a client connects", listing.Instructions, added(0)}}
	reasons := map[string]string{toolset.Search: "Its manual, and the names of servers and skills", toolset.Execute: "Its manual, and the signatures"}
	for i, tool := range listing.Tools {
		parts = append(parts, partView{tool.Name, cmp.Or(reasons[tool.Name], "Pinned in the configuration"), tool.Description, added(i + 1)})
	}
	return parts
}

// explainSignatures puts the tools that were used first, with those for which there was no room.
func explainSignatures(listing toolset.Listing, uses []store.ToolUse, tools int) []signatureView {
	allFit := len(maps.Collect(listing.Signatures)) == tools
	views := make([]signatureView, len(uses))
	usedServers := map[string]bool{}
	for i, use := range uses {
		server, _, _ := strings.Cut(use.Tool, "/")
		usedServers[server] = true
		views[i] = signatureView{Tool: use.Tool, Why: fmt.Sprintf("Used in %d of this caller's runs", use.Runs)}
	}
	for id, line := range listing.Signatures {
		server, _, _ := strings.Cut(id, "/")
		switch at := slices.IndexFunc(uses, func(use store.ToolUse) bool { return use.Tool == id }); {
		case at >= 0:
			views[at].Text = line
		case usedServers[server] && !allFit:
			views = append(views, signatureView{id, line, "Its server is in use, and fits whole"})
		default:
			views = append(views, signatureView{id, line, "The whole catalog fits"})
		}
	}
	return views
}

func (c *Console) describeModel(*request) (any, error) {
	if err := c.app.CheckModel(); err != nil {
		return map[string]any{"inUse": false, "off": errors.Is(err, app.ErrModelOff), "problem": err.Error()}, nil
	}
	return map[string]bool{"inUse": true}, nil
}
