//go:build linux

package soak

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"codemode/internal/testkit"
)

var anyToken = regexp.MustCompile(`tok-[a-z]+-\d+`)

// excused is a failure that a fault accounts for. It holds the run's error code.
type excused string

func (e excused) Error() string { return string(e) }

// turn is one scenario, played by one tenant on one server. Its token is in every call that it
// makes, and in no other turn's.
type turn struct {
	*world
	dice
	client
	ctx                   context.Context
	tenant, server, token string
}

func (w *world) play(d dice, s scenario, tenant, server string) {
	u := &turn{world: w, dice: d, client: w.codemode.client(w.keys[tenant]), ctx: w.t.Context(), tenant: tenant, server: server,
		token: fmt.Sprintf("tok-%s-%d", tenant, w.tokens.Add(1))}
	err := s.play(u)
	if code, ok := errors.AsType[excused](err); ok {
		w.outcomes.add(fmt.Sprintf("%s, failed by a fault: %s", s.name, code))
	} else if err != nil {
		w.t.Errorf("%s on %s, %s: %v", s.name, server, u.token, err)
	} else {
		w.outcomes.add(s.name)
	}
}

// script fills in SERVER and TOKEN.
func (u *turn) script(code string) string {
	return strings.NewReplacer("SERVER", u.server, "TOKEN", toJSON(u.token)).Replace(code)
}

// signature is what the server answers with: the token, and the tenant whose credentials it got.
func (u *turn) signature() string {
	if u.server == "common" {
		return u.token + " all"
	}
	return u.token + " " + u.tenant
}

// vet refuses another turn's data in an answer, and sets apart the failures that a fault explains.
func (u *turn) vet(reply testkit.Reply, err error) (testkit.Reply, error) {
	if err != nil {
		return reply, err
	}
	text, code := reply.Text(), outcome(reply)
	for _, token := range anyToken.FindAllString(text, -1) {
		if token != u.token {
			return reply, fmt.Errorf("the answer holds %s: %.1500s", token, text)
		}
	}
	u.effects.expectRecap(text)
	serverFailed := code == "wall_limit" || code == "exception" && strings.Contains(text, u.server+": ")
	if serverFailed && u.server != steady && !u.calm || code == "cpu_limit" && u.tenant == wild {
		return reply, excused(code)
	}
	return reply, nil
}

func (u *turn) execute(code string) (testkit.Reply, error) {
	return u.vet(u.run(u.ctx, u.script(code)))
}

// returns checks that a run is done, with exactly this value.
func returns(want string) func(testkit.Reply, error) error {
	return func(reply testkit.Reply, err error) error {
		if err == nil && (outcome(reply) != "done" || reply.Get("result.content.0.text").Str != want) {
			return fmt.Errorf("want %q, got %s: %.700s", want, outcome(reply), reply.Text())
		}
		return err
	}
}

// stranger is a client of another tenant.
func (u *turn) stranger() client {
	if u.tenant == "acme" {
		return u.codemode.client(u.keys["globex"])
	}
	return u.codemode.client(u.keys["acme"])
}
