//go:build linux

package soak

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"codemode/internal/testkit"
)

// killing is one store on which codemode is killed again and again.
type killing struct {
	t       *testing.T
	home    *testkit.Home
	effects *effects
	key     string
	tokens  atomic.Int64
	// agent is the client of the present process.
	agent client

	mu sync.Mutex
	// made holds the promises of the present process.
	made []promise
}

// newKilling takes a PostgreSQL URL, or none for SQLite.
func newKilling(t *testing.T, store string) *killing {
	k := &killing{t: t, effects: newEffects(t)}
	settings := object{
		"mcpServers": object{steady: childSettings(t, k.effects, "${TENANT}")}, "gates": gates(),
		"tenants": object{"acme": object{"tools": []string{"*"}}}, "limits": object{"reply": "200ms"},
	}
	if store != "" {
		settings["store"], settings["secretKey"] = store, "only-for-this-test-0123456789"
	}
	k.home = testkit.NewHome(t, toJSON(settings))
	return k
}

func (k *killing) note(err error, p promise) error {
	if err == nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.made = append(k.made, p)
	}
	return err
}

func TestKillUnderLoad(t *testing.T) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) {
		k := newKilling(t, "")
		k.survive(*kills)
		if verdict, err := query(k.storeFile(), "PRAGMA integrity_check"); verdict != "ok" {
			t.Errorf("the store is damaged: %s %v", verdict, err)
		}
	})
	t.Run("PostgreSQL", func(t *testing.T) { newKilling(t, testkit.Postgres(t)).survive(max(1, *kills/4)) })
}

// survive checks each promise in the next process, and again in the last.
func (k *killing) survive(kills int) {
	k.key = k.home.Output("keys", "create", "--tenant", "acme")
	var all []promise
	var kinds tally
	d, p := newDice(0), launch(k.t, k.home).awaitReady(k.t)
	for round := 0; round < kills && !k.t.Failed(); round++ {
		made := k.loadAndKill(d, p, round)
		p = launch(k.t, k.home).awaitReady(k.t)
		for _, promise := range made {
			kinds.add(promise.kind)
			if !promise.slow {
				k.check(promise, p)
			}
		}
		all = append(all, made...)
	}
	for _, promise := range slices.DeleteFunc(all, func(p promise) bool { return p.once }) {
		k.check(promise, p)
	}
	p.kill()
	k.t.Logf("seed %d, %d kills, promises: %v", *seed, kills, &kinds)
	k.effects.check(k.t)
	k.effects.checkAudited(k.t, k.home)
}

func (k *killing) check(promise promise, p *process) {
	if err := promise.holds(k.t.Context(), p); err != nil {
		k.t.Errorf("an acknowledged %s is lost: %v", promise.kind, err)
	}
}

// loadAndKill kills the server and the commands under way. For the workers the moment is random. It
// is also the very moment after one more promise, of each kind in turn, when a write that lags
// behind its answer would be lost.
func (k *killing) loadAndKill(d dice, p *process, round int) []promise {
	const workers = 4
	k.agent, k.made = p.client(k.key), nil
	ctx, cancel := context.WithCancel(k.t.Context())
	attempt := func(promise promiser) {
		if err := promise(k, ctx, fmt.Sprint("tok-acme-", k.tokens.Add(1))); err != nil && ctx.Err() == nil {
			k.t.Errorf("before the kill: %v", err)
		}
	}
	kinds := promisers()
	var load sync.WaitGroup
	for worker := range workers {
		load.Go(func() {
			for d := newDice(1 + round*workers + worker); pause(ctx, d.upTo(100*time.Millisecond)); {
				attempt(pick(d, kinds))
			}
		})
	}
	time.Sleep(d.upTo(600 * time.Millisecond))
	children := p.children()
	attempt(kinds[round%len(kinds)])
	cancel()
	p.kill()
	load.Wait()
	testkit.Eventually(k.t, "the children of a killed codemode end", func() bool {
		return !slices.ContainsFunc(children, func(pid int) bool { state, _ := statusOf(pid); return state != "" && state != "Z" })
	})
	return k.made
}
