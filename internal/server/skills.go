package server

import (
	"context"
	"encoding/base64"
	"mime"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"codemode/catalog"
	"codemode/proxy"
)

const (
	skillScheme    = "skill://"
	promptArgument = "arguments"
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
	known := e.view.Catalog(ctx, proxy.DiscoveryWait)
	skill := known.Skill(request.Params.Name)
	if skill == nil {
		return nil, protocolError(mcp.INVALID_PARAMS, "there is no skill %q any more", request.Params.Name)
	}
	// There is one argument, so it is taken under any name, such as the ARGUMENTS of the skill's text.
	arguments := request.Params.Arguments[promptArgument]
	for _, value := range request.Params.Arguments {
		if arguments == "" {
			arguments = value
		}
	}
	message := mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(known.Prompt(skill, arguments)))
	return mcp.NewGetPromptResult(skill.Description, []mcp.PromptMessage{message}), nil
}

func (e *endpoint) listSkillFiles(_ context.Context, _ any, _ *mcp.ListResourcesRequest, result *mcp.ListResourcesResult) {
	result.Resources = []mcp.Resource{}
	for _, skill := range e.view.Skills() {
		for _, file := range skill.Files() {
			name := skill.Name + "/" + file
			uri := skillScheme + (&url.URL{Path: name}).EscapedPath()
			result.Resources = append(result.Resources, mcp.NewResource(uri, name, mcp.WithMIMEType(mediaType(file))))
		}
	}
}

func (e *endpoint) readSkillFile(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	uri := request.Params.URI
	unescaped, _ := url.PathUnescape(strings.TrimPrefix(uri, skillScheme))
	name, file, _ := strings.Cut(unescaped, "/")
	skill := e.view.Catalog(ctx, 0).Skill(name)
	if skill == nil {
		return nil, missingResource(ctx, uri, "there is no such skill; resources/list shows the files")
	}
	content, err := skill.ReadFile(file)
	if err != nil {
		return nil, missingResource(ctx, uri, err.Error())
	}
	if !utf8.Valid(content) {
		return []mcp.ResourceContents{mcp.BlobResourceContents{URI: uri, MIMEType: mediaType(file), Blob: base64.StdEncoding.EncodeToString(content)}}, nil
	}
	return []mcp.ResourceContents{mcp.TextResourceContents{URI: uri, MIMEType: mediaType(file), Text: string(content)}}, nil
}

func missingResource(ctx context.Context, uri, why string) error {
	code := mcp.RESOURCE_NOT_FOUND
	if mcpserver.IsModernRequest(ctx) {
		code = mcp.INVALID_PARAMS
	}
	return mcpserver.NewHandlerError(rpcError{code: code, message: why, data: map[string]string{"uri": uri}})
}

func mediaType(file string) string {
	if extension := path.Ext(file); !strings.EqualFold(extension, ".md") {
		return mime.TypeByExtension(extension)
	}
	return "text/markdown" // which Go's own table lacks
}
