package server

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"codemode/catalog"
	"codemode/proxy"
)

const (
	promptArgument = "arguments"
	// wordArguments is how many words of a slash command Claude Code is given arguments for.
	wordArguments = 50
)

// registerSkills offers each skill as a prompt, and announces a change among them.
func (e *endpoint) registerSkills() {
	skills := e.view.Skills()
	if slices.EqualFunc(skills, e.skills, func(a, b *catalog.Skill) bool { return a.Name == b.Name && a.Description == b.Description }) {
		return
	}
	e.skills = skills
	prompts := make([]mcpserver.ServerPrompt, len(skills))
	for i, skill := range skills {
		prompts[i] = mcpserver.ServerPrompt{Handler: e.prompt, Prompt: mcp.NewPrompt(skill.Name,
			mcp.WithPromptDescription(skill.Description),
			mcp.WithArgument(promptArgument, mcp.ArgumentDescription("What to apply the skill to")))}
	}
	e.mcp.SetPrompts(prompts...)
	e.mcp.SendNotificationToAllClients(mcp.MethodNotificationResourcesListChanged, nil)
}

func (e *endpoint) prompt(ctx context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	known := e.viewOf(ctx).Catalog(ctx, proxy.DiscoveryWait)
	skill := known.Skill(request.Params.Name)
	if skill == nil {
		return nil, protocolError(mcp.INVALID_PARAMS, "there is no skill %q any more", request.Params.Name)
	}
	message := mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(known.Prompt(skill, promptWords(request.Params.Arguments))))
	return mcp.NewGetPromptResult(skill.Description, []mcp.PromptMessage{message}), nil
}

// adaptPrompts declares the arguments so that a client sends all the words of a slash command.
func adaptPrompts(ctx context.Context, _ any, _ *mcp.ListPromptsRequest, result *mcp.ListPromptsResult) {
	for i, prompt := range result.Prompts {
		arguments := slices.Clone(prompt.Arguments)
		switch clientName(ctx) {
		case claudeCode: // gives each argument one word, and drops the words that are left
			for word := 2; word <= wordArguments; word++ {
				arguments = append(arguments, mcp.PromptArgument{Name: strconv.Itoa(word)})
			}
		case geminiCLI: // fills only a required argument, and lets it be empty
			arguments[0].Required = true
		}
		result.Prompts[i].Arguments = arguments
	}
}

// promptWords joins what followed a slash command.
func promptWords(arguments map[string]string) string {
	words := []string{arguments[promptArgument]}
	for word := 2; word <= wordArguments; word++ {
		words = append(words, arguments[strconv.Itoa(word)])
	}
	if words[wordArguments-1] != "" {
		// Claude Code shows its model the whole command, above the prompt.
		words = append(words, "[any further words are in the command above]")
	}
	if text := strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " "); text != "" {
		return text
	}
	// One argument is taken under any name, such as the ARGUMENTS of the skill's text.
	for _, value := range arguments {
		if value != "" {
			return value
		}
	}
	return ""
}
