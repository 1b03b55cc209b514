//go:build linux

package soak

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "modernc.org/sqlite" // registers the "sqlite" driver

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
	// promised gets each promise as it is made.
	promised chan promise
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
		k.promised <- p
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
}

func (k *killing) check(promise promise, p *process) {
	if err := promise.holds(k.t.Context(), p); err != nil {
		k.t.Errorf("an acknowledged %s is lost: %v", promise.kind, err)
	}
}

// loadAndKill kills the server, and the commands under way, after some promises. Half of the time
// that is the very moment of the last, when a write that lags behind its answer would be lost.
func (k *killing) loadAndKill(d dice, p *process, round int) (made []promise) {
	const workers = 4
	k.agent, k.promised = p.client(k.key), make(chan promise)
	ctx, cancel := context.WithCancel(k.t.Context())
	var load sync.WaitGroup
	for worker := range workers {
		load.Go(func() {
			for d := newDice(1 + round*workers + worker); pause(ctx, d.upTo(50*time.Millisecond)); {
				if err := pick(d, promisers())(k, ctx, fmt.Sprint("tok-acme-", k.tokens.Add(1))); err != nil && ctx.Err() == nil {
					k.t.Errorf("before the kill: %v", err)
					return
				}
			}
		})
	}
	go func() {
		load.Wait()
		close(k.promised)
	}()
	last := 2 + d.IntN(8)
	var children []int
	for promise := range k.promised {
		if made = append(made, promise); len(made) == last-1 {
			children = p.children()
		}
		if len(made) == last {
			time.AfterFunc(pick(d, []time.Duration{0, d.upTo(200 * time.Millisecond)}), func() {
				cancel()
				p.kill()
			})
		}
	}
	cancel()
	p.kill()
	testkit.Eventually(k.t, "the children of a killed codemode end", func() bool {
		return !slices.ContainsFunc(children, func(pid int) bool { state, _ := statusOf(pid); return state != "" && state != "Z" })
	})
	return made
}

// TestKillDuringFirstStart aims most kills at the migration, and the rest at what follows it, such
// as the caching of the engine.
func TestKillDuringFirstStart(t *testing.T) {
	t.Parallel()
	timed := newKilling(t, "")
	p := timed.launchUntilStoreExists()
	began := time.Now()
	testkit.Eventually(t, "codemode listens", func() bool { return servingLine.MatchString(p.log()) })
	migration := time.Since(began)
	p.awaitReady(t).kill()
	whole := time.Since(began)

	var schemas tally
	d := newDice(0)
	for range max(1, *kills/5) {
		k := newKilling(t, "")
		for _, limit := range []time.Duration{migration / 2, migration, whole} {
			p := k.launchUntilStoreExists()
			time.Sleep(d.upTo(limit))
			if !p.alive() {
				t.Fatalf("codemode ended:\n%s", p.log())
			}
			p.kill()
			schemas.add("at schema version " + k.schemaVersion())
		}
		p := launch(t, k.home).awaitReady(t)
		agent := p.client(k.home.Output("keys", "create", "--tenant", "acme"))
		if err := ending("awaiting_approval")(agent.run(t.Context(), pushScript("first"))); err != nil {
			t.Error(err)
		}
		p.kill()
	}
	t.Logf("seed %d, kills: %v", *seed, &schemas)
}

func (k *killing) storeFile() string { return filepath.Join(k.home.Dir, "data", "codemode.db") }

func (k *killing) launchUntilStoreExists() *process {
	p := launch(k.t, k.home)
	for deadline := time.Now().Add(testkit.Patience); p.alive() && time.Now().Before(deadline); time.Sleep(200 * time.Microsecond) {
		if _, err := os.Stat(k.storeFile()); err == nil {
			break
		}
	}
	return p
}

// schemaVersion reads a copy of the store, so that the recovery is left to codemode.
func (k *killing) schemaVersion() string {
	dir := k.t.TempDir()
	for _, suffix := range []string{"", "-wal", "-journal"} {
		if content, err := os.ReadFile(k.storeFile() + suffix); err == nil {
			testkit.WriteFiles(k.t, dir, map[string]string{"copy" + suffix: string(content)})
		}
	}
	version, err := query(filepath.Join(dir, "copy"), "SELECT max(version_id) FROM goose_db_version")
	if err != nil {
		return "none"
	}
	return version
}

func query(file, statement string) (answer string, err error) {
	db, err := sql.Open("sqlite", file)
	if err != nil {
		return "", err
	}
	defer db.Close()
	err = db.QueryRow(statement).Scan(&answer)
	return answer, err
}
