package app

import (
	"time"

	"codemode/internal/toolset"
	"codemode/proxy"
)

// NewConversation returns what a caller's new conversation is shown. It favours the tools that the
// caller has used up to the end of the day of usedUntil.
func (a *App) NewConversation(caller proxy.Caller, usedUntil time.Time) *toolset.Conversation {
	return toolset.NewConversation(toolset.Options{Tokens: a.Config().AlwaysOn, Count: a.Tokenizer.Count})
}

// AlwaysOn is the text that our tools would put into a new conversation of a caller.
func (a *App) AlwaysOn(caller proxy.Caller) string {
	return a.NewConversation(caller, time.Now()).List(a.background, a.Hub.View(caller), 0).Text()
}
