package server

import (
	"context"
	"encoding/base64"
	"mime"
	"net/url"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"codemode/catalog"
)

const (
	skillScheme = "skill://"
	skillFile   = "SKILL.md"
)

func skillURI(skill *catalog.Skill, file string) string {
	return skillScheme + (&url.URL{Path: skill.Name + "/" + file}).EscapedPath()
}

func (e *endpoint) listSkillFiles(_ context.Context, _ any, _ *mcp.ListResourcesRequest, result *mcp.ListResourcesResult) {
	result.Resources = []mcp.Resource{}
	for _, skill := range e.view.Skills() {
		for _, file := range skill.Files() {
			resource := mcp.NewResource(skillURI(skill, file), skill.Name+"/"+file, mcp.WithMIMEType(mediaType(file)))
			if file == skillFile {
				resource.Name, resource.Description = skill.Name, skill.Description
			}
			result.Resources = append(result.Resources, resource)
		}
	}
}

func (e *endpoint) readSkillFile(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	uri := request.Params.URI
	unescaped, _ := url.PathUnescape(strings.TrimPrefix(uri, skillScheme))
	name, file, _ := strings.Cut(unescaped, "/")
	skill := e.viewOf(ctx).Catalog(ctx, 0).Skill(name)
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
