package tokens

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"codemode/catalog"
	"codemode/proxy"
)

// pool holds distinct tools in the order in which they join a growing catalog.
type pool struct {
	tools   []*catalog.Tool
	servers map[string]proxy.Server
	seen    map[[2]string]bool
}

// listed is a server with the tools that it turned out to have.
type listed struct {
	server proxy.Server
	tools  []*catalog.Tool
}

// add leaves out a server whose name is taken and a tool that is there already: a copy is only padding.
func (p *pool) add(servers []listed) {
	if p.servers == nil {
		p.servers, p.seen = map[string]proxy.Server{}, map[[2]string]bool{}
	}
	for _, s := range servers {
		if _, taken := p.servers[s.server.Name]; taken {
			continue
		}
		p.servers[s.server.Name] = s.server
		for _, tool := range s.tools {
			if key := [2]string{tool.Name, tool.Description}; !p.seen[key] {
				p.seen[key] = true
				p.tools = append(p.tools, tool)
			}
		}
	}
}

// take returns servers that offer the needed tools, and the first others up to size.
func (p *pool) take(size int, needed []string) (servers []proxy.Server) {
	others := size - len(needed)
	for _, tool := range p.tools {
		if !slices.Contains(needed, tool.ID()) {
			others--
			if others < 0 {
				continue
			}
		}
		if len(servers) == 0 || servers[len(servers)-1].Name != tool.Server {
			servers = append(servers, p.servers[tool.Server])
		}
		last := &servers[len(servers)-1]
		last.EnabledTools = append(last.EnabledTools, tool.Name)
	}
	return servers
}

// stock counts the definitions of the built-in servers and of each source, and fills the pool: the
// built-in servers, then those of all catalog files in a fixed shuffle, then the OpenAPI documents.
func (l *lab) stock(ctx context.Context, options Options) (rows []Definitions, err error) {
	list := func(name string, servers []proxy.Server) (found []listed, err error) {
		options.progress("counting "+name, 0)
		if err := l.serve(ctx, proxy.Config{Servers: servers}); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		row := l.describe(name)
		if row.Tools == 0 {
			return nil, fmt.Errorf(`%s is neither a catalog, {"servers": [{"name": …, "tools": [MCP tools]}]}, nor an OpenAPI document with operations: %s`,
				name, strings.Join(row.Unavailable, "; "))
		}
		rows = append(rows, row)
		for _, server := range servers {
			found = append(found, listed{server, l.catalog.Server(server.Name).Tools})
		}
		return found, nil
	}
	builtin, err := list("built-in servers", l.world.entries)
	if err != nil {
		return nil, err
	}
	var fromFiles, documents []listed
	for _, source := range options.Sources {
		servers, err := l.files.open(source)
		if err != nil {
			return nil, err
		}
		found, err := list(path.Base(filepath.ToSlash(source)), servers)
		if err != nil {
			return nil, err
		}
		if servers[0].OpenAPI != "" {
			documents = append(documents, found...)
		} else {
			fromFiles = append(fromFiles, found...)
		}
	}
	rank := func(s listed) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s.server.Name))) }
	slices.SortStableFunc(fromFiles, func(a, b listed) int { return cmp.Compare(rank(a), rank(b)) })
	l.pool.add(slices.Concat(builtin, fromFiles, documents))
	return rows, nil
}

// Padding returns, for each size, the servers that bring a World's catalog to so many tools.
func Padding(ctx context.Context, sources []string, sizes []int) (map[int][]*catalog.Server, error) {
	padding := map[int][]*catalog.Server{}
	err := withLab(ctx, func(l *lab) error {
		rows, err := l.stock(ctx, Options{Sources: sources})
		if err != nil {
			return err
		}
		builtin := rows[0].Tools
		if _, err := chooseSizes(sizes, builtin, len(l.pool.tools)); err != nil {
			return err
		}
		for _, size := range sizes {
			if size < builtin {
				return fmt.Errorf("a catalog of %d tools cannot hold the %d built-in ones", size, builtin)
			}
			if err := l.serve(ctx, proxy.Config{Servers: l.pool.take(size, nil)[len(l.world.entries):]}); err != nil {
				return err
			}
			padding[size] = l.catalog.Servers()
		}
		return nil
	})
	return padding, err
}
