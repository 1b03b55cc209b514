package mcpconn

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"codemode/catalog"
	"codemode/proxy/downstream"
)

const (
	// resourceWait is all that resources may add to a listing, which calls wait for.
	resourceWait = time.Second
	// maxResources bounds those that a listing names, and the templates likewise.
	maxResources = 200
	maxURIBytes  = 2000
)

// listResources adds to a listing the resources and templates that it learns of in a short time.
func (s *session) listResources(ctx context.Context, listing *downstream.Listing) {
	if !s.server.hasResources {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, resourceWait)
	defer cancel()
	templates := make(chan []catalog.Resource, 1)
	go func() {
		found, _ := s.resources(ctx, mcp.MethodResourcesTemplatesList, "resourceTemplates", "uriTemplate")
		templates <- found
	}()
	found, count := s.resources(ctx, mcp.MethodResourcesList, "resources", "uri")
	listing.Resources = count
	if !s.host.ListsForOthers {
		listing.SomeResources = append(<-templates, found...)
	}
}

// resources returns the start of one list, and its length. A failure only cuts it short.
func (s *session) resources(ctx context.Context, method mcp.MCPMethod, member, uriMember string) (found []catalog.Resource, count int) {
	_, _ = s.paginate(ctx, method, member, func(item gjson.Result) bool {
		count++
		if uri := text(item.Get(uriMember)); uri != "" && len(uri) <= maxURIBytes && len(found) < maxResources {
			about := cmp.Or(item.Get("description").Str, item.Get("title").Str, item.Get("name").Str)
			found = append(found, catalog.Resource{URI: uri, About: strings.Clone(excerpt(about, 300)), Template: uriMember != "uri"})
		}
		return true
	})
	return found, count
}
