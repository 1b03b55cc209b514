//go:build linux

package soak

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"codemode/internal/testkit"
)

// client is an agent that sees its runs through.
type client struct{ testkit.Agent }

func (p *process) client(key string) client { return client{testkit.Agent{URL: p.url, Key: key}} }

// call makes one request, and gives an error for anything but a tool's result.
func (c client) call(ctx context.Context, tool string, args object) (testkit.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, testkit.Patience)
	defer cancel()
	reply, err := c.Send(ctx, "tools/call", object{"name": tool, "arguments": args})
	if err == nil && (reply.Status != http.StatusOK || !reply.Get("result").Exists()) {
		err = fmt.Errorf("HTTP %d: %.500s", reply.Status, reply.Body)
	}
	return reply, err
}

// follow calls execute, and resumes until the run has ended or parked.
func (c client) follow(ctx context.Context, args object) (testkit.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*testkit.Patience)
	defer cancel()
	for {
		reply, err := c.call(ctx, "execute", args)
		if err != nil || reply.Run("status") != "running" {
			return reply, err
		}
		args = object{"resume": reply.Run("id")}
	}
}

func (c client) run(ctx context.Context, code string) (testkit.Reply, error) {
	return c.follow(ctx, object{"code": code})
}

func (c client) resume(ctx context.Context, run string) (testkit.Reply, error) {
	return c.follow(ctx, object{"resume": run})
}

// outcome is a run's error code, or else its status.
func outcome(reply testkit.Reply) string {
	if code := reply.Run("error"); code != "" {
		return code
	}
	return reply.Run("status")
}

// ending checks a run's outcome, and that its text has each of the parts.
func ending(want string, parts ...string) func(testkit.Reply, error) error {
	return func(reply testkit.Reply, err error) error {
		if err != nil {
			return err
		}
		fits := outcome(reply) == want
		for _, part := range parts {
			fits = fits && strings.Contains(reply.Text(), part)
		}
		if !fits {
			return fmt.Errorf("want %s with %q, got %s: %.700s", want, parts, outcome(reply), reply.Text())
		}
		return nil
	}
}
