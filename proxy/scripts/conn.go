// Package scripts makes a source of tools from a folder of saved scripts. It runs none of them: a
// call is answered with the script, which the calling run then carries out with its own rights.
package scripts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"codemode/proxy/downstream"
)

type conn struct {
	spec downstream.Spec
	// listed is the folder as List last read it, so that a script always matches its signature.
	listed atomic.Pointer[folder]
}

type folder struct {
	files map[string]File
	err   error
}

// New returns the source for the folder that spec.Scripts names.
func New(spec downstream.Spec) downstream.Conn { return &conn{spec: spec} }

func (c *conn) List(context.Context) (*downstream.Listing, error) {
	files, flaws, err := Read(c.spec.Scripts)
	listing, listed := &downstream.Listing{Flaws: flaws}, &folder{files: map[string]File{}, err: err}
	for _, file := range files {
		tool := file.Tool
		tool.Server = c.spec.Name
		listing.Tools = append(listing.Tools, &tool)
		listed.files[tool.Name] = file
	}
	c.listed.Store(listed)
	return listing, err
}

func (c *conn) Call(ctx context.Context, call downstream.Call) (*downstream.Result, error) {
	if c.listed.Load() == nil {
		_, _ = c.List(ctx) // Without the folder, the script is missing below.
	}
	file, found := c.listed.Load().files[call.Tool]
	if !found {
		return nil, fmt.Errorf("%w: there is no saved script %q any more", downstream.ErrNotSent, call.Tool)
	}
	return &downstream.Result{Script: &downstream.Script{File: c.spec.Name + "/" + file.Name, Source: file.Source, Args: call.Args}}, nil
}

func (c *conn) Read(context.Context, string) (json.RawMessage, error) {
	return nil, errors.Join(downstream.ErrNotSent, errors.New("saved scripts have no resources; call one of them"))
}

func (c *conn) Status() downstream.Status {
	status := downstream.Status{State: downstream.Connected, Authorization: downstream.AuthNotNeeded}
	if listed := c.listed.Load(); listed == nil {
		status.State = downstream.NotStarted
	} else if listed.err != nil {
		status.State, status.Error = downstream.Failed, listed.err.Error()
	}
	return status
}

func (c *conn) Close() error { return nil }
