// Package openapi makes a source of tools from an OpenAPI 3 or Swagger 2 document: each operation
// is a tool, and a call is an HTTP request.
package openapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"codemode/catalog"
	"codemode/proxy/downstream"
	"codemode/tracing"
)

const loadTimeout = 2 * time.Minute

type conn struct {
	spec     downstream.Spec
	host     downstream.Host
	supplied supplied
	client   *http.Client

	// life ends at Close. A load belongs to it, so that one impatient caller does not waste it.
	life  context.Context
	end   context.CancelFunc
	loads singleflight.Group

	api     atomic.Pointer[api]
	failure atomic.Pointer[string]
	loading atomic.Bool
}

// New returns the source that spec.OpenAPI describes. It reads the document when first used.
func New(spec downstream.Spec, host downstream.Host) downstream.Conn {
	if host.Logger == nil {
		host.Logger = slog.New(slog.DiscardHandler)
	}
	c := &conn{spec: spec, host: host, supplied: newSupplied(spec)}
	c.client = newClient(c.supplied, spec.TLS)
	c.life, c.end = context.WithCancel(context.Background())
	return c
}

// List reads the document again, and derives its tools unless they are known from the same bytes.
func (c *conn) List(ctx context.Context) (*downstream.Listing, error) {
	api, err := c.load(ctx)
	if err != nil {
		return nil, err
	}
	listing := &downstream.Listing{
		Version:      api.Version,
		Description:  api.Title,
		Instructions: api.Description,
		Tools:        make([]*catalog.Tool, len(api.Operations)),
		Flaws:        append([]string(nil), api.Flaws...),
	}
	for i, op := range api.Operations {
		tool := op.Tool
		tool.Server = c.spec.Name
		listing.Tools[i] = &tool
	}
	if len(api.Operations) > 0 {
		if _, err := c.base(api.Operations[0]); err != nil {
			listing.Flaws = append(listing.Flaws, err.Error())
		}
	}
	return listing, nil
}

func (c *conn) Call(ctx context.Context, call downstream.Call) (*downstream.Result, error) {
	request, err := c.prepare(ctx, call)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", downstream.ErrNotSent, err)
	}
	tracing.SetHeaders(ctx, request.Header)
	for name, value := range call.Headers {
		request.Header.Set(name, value)
	}
	response, err := c.send(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return c.result(call.Tool, response)
}

func (c *conn) prepare(ctx context.Context, call downstream.Call) (*http.Request, error) {
	api := c.api.Load()
	if api == nil {
		var err error
		api, err = c.load(ctx)
		if err != nil {
			return nil, err
		}
	}
	op := api.byName[call.Tool]
	if op == nil {
		return nil, fmt.Errorf("the document has no operation %q", call.Tool)
	}
	return c.request(ctx, op, call.Args)
}

func (c *conn) Read(context.Context, string) (json.RawMessage, error) {
	return nil, fmt.Errorf("%w: an OpenAPI source has no resources; call one of its operations", downstream.ErrNotSent)
}

func (c *conn) Status() downstream.Status {
	status := downstream.Status{State: downstream.NotStarted, Authorization: downstream.AuthNotNeeded}
	switch failure := c.failure.Load(); {
	case failure != nil:
		status.State, status.Error = downstream.Failed, *failure
	case c.api.Load() != nil:
		status.State = downstream.Connected
	case c.loading.Load():
		status.State = downstream.Starting
	}
	return status
}

func (c *conn) Close() error {
	c.end()
	c.client.CloseIdleConnections()
	return nil
}

func (c *conn) load(ctx context.Context) (*api, error) {
	done := c.loads.DoChan("", func() (any, error) {
		c.loading.Store(true)
		defer c.loading.Store(false)
		ctx, cancel := context.WithTimeout(c.life, loadTimeout)
		defer cancel()
		api, err := c.open(ctx)
		if err != nil {
			message := c.supplied.redact(fmt.Sprintf("OpenAPI document %s: %v", c.location(), err))
			c.failure.Store(&message)
			return nil, errors.New(message)
		}
		c.api.Store(api)
		c.failure.Store(nil)
		return api, nil
	})
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case outcome := <-done:
		api, _ := outcome.Val.(*api)
		return api, outcome.Err
	}
}
