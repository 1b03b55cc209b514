package tokens

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	benchsearch "codemode/bench/search"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

// catalogFiles stands in for the servers that catalog files describe.
type catalogFiles struct {
	// listings maps a made-up URL to its *downstream.Listing.
	listings sync.Map
	count    int
}

// open returns the servers of a catalog file, or the one that an OpenAPI document makes.
func (f *catalogFiles) open(source string) (servers []proxy.Server, err error) {
	name, _, _ := strings.Cut(path.Base(filepath.ToSlash(source)), ".")
	document := proxy.Server{Spec: downstream.Spec{Name: cmp.Or(name, "api"), OpenAPI: source, BaseURL: "https://never-called.invalid"}}
	if strings.Contains(source, "://") {
		return []proxy.Server{document}, nil
	}
	if _, err := os.Stat(source); err != nil {
		return nil, fmt.Errorf("the arguments are catalog files or OpenAPI documents: %w", err)
	}
	described, err := benchsearch.LoadCatalog(source)
	if err != nil {
		document.OpenAPI, err = filepath.Abs(source)
		return []proxy.Server{document}, err
	}
	for _, server := range described {
		f.count++
		url := fmt.Sprintf("https://never-called.invalid/%d", f.count)
		f.listings.Store(url, &downstream.Listing{Description: server.Description, Tools: server.Tools})
		servers = append(servers, proxy.Server{Spec: downstream.Spec{Name: server.Name, URL: url}})
	}
	return servers, nil
}

func (f *catalogFiles) dial(spec downstream.Spec, _ downstream.Host) downstream.Conn {
	if listing, ok := f.listings.Load(spec.URL); ok {
		return describedServer{listing.(*downstream.Listing)}
	}
	return nil
}

// describedServer has definitions, and nothing behind them.
type describedServer struct{ listing *downstream.Listing }

var errOnlyDescribed = fmt.Errorf("%w: this server comes from a catalog file", downstream.ErrNotSent)

func (s describedServer) List(context.Context) (*downstream.Listing, error) { return s.listing, nil }

func (describedServer) Call(context.Context, downstream.Call) (*downstream.Result, error) {
	return nil, errOnlyDescribed
}

func (describedServer) Read(context.Context, string) (json.RawMessage, error) {
	return nil, errOnlyDescribed
}

func (describedServer) Status() downstream.Status {
	return downstream.Status{State: downstream.Connected}
}

func (describedServer) Close() error { return nil }
