package app

import (
	"context"
	"slices"
	"time"

	"codemode/internal/toolset"
	"codemode/proxy"
)

const (
	// mostUsedTools is more than the signatures that can be shown, since some may be switched off.
	mostUsedTools = 200
	// historyPatience is how long a slow store may hold up a client's handshake.
	historyPatience = time.Second
)

// NewConversation returns what a caller's new conversation is shown. It favours the tools that the
// caller has used up to the end of the day of usedUntil, and then those of alsoUsed.
func (a *App) NewConversation(caller proxy.Caller, usedUntil time.Time, alsoUsed ...string) *toolset.Conversation {
	// Not a.background, which has ended when a command's runs are counted.
	ctx, cancel := context.WithTimeout(context.Background(), historyPatience)
	defer cancel()
	uses, err := a.Store.MostUsedTools(ctx, caller, usedUntil, mostUsedTools)
	if err != nil && a.background.Err() == nil {
		a.Logger.Warn("cannot read which tools a caller uses most; its agent must search for them", "tenant", caller.Tenant, "error", err)
	}
	options := toolset.Options{Tokens: a.Config().AlwaysOn, Count: a.Tokenizer.Count}
	for _, use := range uses {
		options.Used = append(options.Used, use.Tool)
	}
	for _, id := range alsoUsed {
		if !slices.Contains(options.Used, id) {
			options.Used = append(options.Used, id)
		}
	}
	return toolset.NewConversation(options)
}

// AlwaysOn is the text that our tools would put into a new conversation of a caller.
func (a *App) AlwaysOn(caller proxy.Caller, alsoUsed ...string) string {
	return a.NewConversation(caller, time.Now(), alsoUsed...).List(a.background, a.Hub.View(caller), 0).Text()
}
