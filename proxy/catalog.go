package proxy

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"
	"weak"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/proxy/policy"
	"codemode/proxy/pool"
)

// scopeCatalog is a scope's catalog as of one count of changes.
type scopeCatalog struct {
	// Catalog is that of contents, with the shapes that the owner has learned.
	*catalog.Catalog
	*contents
	changes uint64
	// grace is until when a search waits for a new server's tools.
	grace time.Time
	// pending is set while some server's tools are on their way.
	pending bool
}

// contents is a catalog with what it was built from. It never changes.
type contents struct {
	from []ingredient
	base *catalog.Catalog
	// names are the servers' names.
	names  []string
	pinned []*catalog.Tool
}

// ingredient is what a catalog takes from one server: its tools, or why they are not known.
type ingredient struct {
	listing     *pool.Listing
	unavailable string
	// awaitsSignIn shows a server that the tenant does not name. Its tools could otherwise never become known.
	awaitsSignIn bool
}

// sharedCatalog holds the contents in use among the scopes that are allowed the same.
type sharedCatalog struct {
	mu    sync.Mutex
	inUse []weak.Pointer[contents]
}

// catalog returns the scope's catalog, and builds a new one only if one of its servers has changed.
func (s *scope) catalog() *scopeCatalog {
	if last := s.lastCatalog.Load(); last != nil && last.changes == s.changes.Count() {
		return last
	}
	s.building.Lock()
	defer s.building.Unlock()
	last := s.lastCatalog.Load()
	next := &scopeCatalog{changes: s.changes.Count()}
	if last != nil && last.changes == next.changes {
		return last
	}
	from := make([]ingredient, len(s.servers))
	for i, srv := range s.servers {
		known := s.known(srv)
		from[i] = s.ingredientOf(srv, known)
		next.pending = next.pending || known.Pending
		if known.Grace.After(next.grace) {
			next.grace = known.Grace
		}
	}
	if last != nil && slices.Equal(last.from, from) {
		next.contents, next.Catalog = last.contents, last.Catalog
	} else {
		next.contents = s.sharedContents(from)
		next.Catalog = next.base.WithObserved(s.observed)
	}
	s.lastCatalog.Store(next)
	return next
}

func (s *scope) ingredientOf(srv *server, known pool.Known) ingredient {
	switch {
	case known.Listing != nil:
		return ingredient{listing: known.Listing}
	case known.Fault == nil:
		return ingredient{unavailable: "still starting"}
	}
	reason, _, _ := strings.Cut(s.redactor.Text(s.forwardedSecrets.Text(known.Fault.Error())), "\n")
	return ingredient{unavailable: texts.Clip(reason, 200), awaitsSignIn: s.curedBySignIn(srv, known.Fault)}
}

func (s *scope) sharedContents(from []ingredient) *contents {
	found, _ := s.generation.catalogs.LoadOrStore(s.rights.CatalogKey(), new(sharedCatalog))
	shared := found.(*sharedCatalog)
	shared.mu.Lock()
	defer shared.mu.Unlock()
	for _, held := range shared.inUse {
		if known := held.Value(); known != nil && slices.Equal(known.from, from) {
			return known
		}
	}
	built := s.buildContents(from)
	shared.inUse = slices.DeleteFunc(shared.inUse, func(held weak.Pointer[contents]) bool { return held.Value() == nil })
	shared.inUse = append(shared.inUse, weak.Make(built))
	return built
}

func (s *scope) buildContents(from []ingredient) *contents {
	built := &contents{from: from}
	var servers []*catalog.Server
	for i, srv := range s.servers {
		if entry := srv.catalogEntry(from[i]); entry != nil {
			servers = append(servers, entry)
			built.names = append(built.names, srv.Name)
		}
	}
	for _, pin := range s.generation.policy.Config.Pinned {
		for tool := range policy.Allowing.Matching(servers, pin) {
			if !slices.Contains(built.pinned, tool) {
				built.pinned = append(built.pinned, tool)
			}
		}
	}
	built.base = catalog.New(catalog.Source{
		Servers: servers, Skills: s.rights.Skills, Rules: s.rights.Rules(servers),
		Index: &s.index, Viewer: s.rights.CatalogKey(),
	})
	return built
}

// catalogEntry returns nil for a server that the scope may not hear of.
func (srv *server) catalogEntry(from ingredient) *catalog.Server {
	if from.listing == nil {
		if !srv.Named() && !from.awaitsSignIn {
			return nil
		}
		return &catalog.Server{Name: srv.Name, Description: srv.Description, Unavailable: from.unavailable}
	}
	tools := srv.allowed(from.listing, &srv.searched)
	if tools == nil {
		return nil
	}
	description := cmp.Or(srv.Description, from.listing.Description)
	entry := &catalog.Server{Name: srv.Name, Description: description, Instructions: from.listing.Instructions, Tools: tools.Tools}
	if len(from.listing.SomeResources) > 0 && srv.ReadsAnyResource() && srv.RefuseReads(from.listing.Tools) == nil {
		entry.Resources, entry.ResourceCount = from.listing.SomeResources, from.listing.Resources
	}
	return entry
}

func (s *scope) observed(toolID string) *catalog.Shape {
	server, tool, _ := strings.Cut(toolID, "/")
	if srv := s.byName[server]; srv != nil {
		return s.history.shapes.known(srv.Identity, tool)
	}
	return nil
}
