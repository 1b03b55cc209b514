//go:build linux

package soak

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"codemode/internal/testkit"
)

const (
	agents = 12
	// wild is the tenant whose scripts run away. Its CPU limit is short, to save the machine's time.
	wild = "wild"
	// steady is the server to which nothing is done, so its calls must all succeed.
	steady = "steady"
)

var (
	tenants = []string{"acme", "globex", wild}
	servers = []string{steady, "modern", "legacy", "child", "common"}
)

// world is one codemode with its tenants and downstream servers.
type world struct {
	t        *testing.T
	home     *testkit.Home
	codemode *process
	effects  *effects
	remotes  map[string]*remote
	keys     map[string]string
	adminKey string
	revision int
	tokens   atomic.Int64
	// calm is set while no fault excuses a failure.
	calm bool

	outcomes, faults tally
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, effects: newEffects(t), keys: map[string]string{}, calm: true}
	w.remotes = map[string]*remote{
		steady: newRemote(t, "http", w.effects), "modern": newRemote(t, "http", w.effects), "legacy": newRemote(t, "sessions", w.effects),
	}
	w.home = testkit.NewHome(t, w.configuration(""))
	testkit.WriteFiles(t, w.home.Dir, map[string]string{"operator.yaml": w.configuration("")})
	for _, tenant := range tenants {
		w.keys[tenant] = w.home.Output("keys", "create", "--tenant", tenant)
	}
	w.adminKey = w.home.Output("keys", "create", "--admin")
	w.codemode = launch(t, w.home).awaitReady(t)
	return w
}

// configuration names its revision. The server that is given gets settings that need a new connection.
func (w *world) configuration(changed string) string {
	entries := object{"child": childSettings(w.t, w.effects, "${TENANT}"), "common": childSettings(w.t, w.effects, "all")}
	entries["common"].(object)["shared"] = true
	for name, remote := range w.remotes {
		entries[name] = remote.settings()
	}
	entries["child"].(object)["description"] = fmt.Sprintf("Revision %d.", w.revision)
	if entry, ok := entries[changed].(object); ok && entry["url"] != nil {
		entry["headers"].(object)["X-Revision"] = fmt.Sprint(w.revision)
	} else if ok {
		entry["args"] = []string{fmt.Sprint(w.revision)}
	}
	all := []string{"*"}
	policy := object{"acme": object{"tools": all}, "globex": object{"tools": all}, wild: object{"tools": all, "limits": object{"cpu": "200ms"}}}
	if w.revision%2 == 1 {
		name := fmt.Sprint("passing", w.revision)
		entries[name], policy[name] = childSettings(w.t, w.effects, "${TENANT}"), object{"tools": all}
	}
	for _, tenant := range tenants {
		policy[tenant].(object)["mcpServers"] = object{"only_" + tenant: w.remotes[steady].settings()}
	}
	return toJSON(object{
		"mcpServers": entries, "tenants": policy, "gates": gates(),
		"limits": object{"reply": "500ms", "wall": "8s", "memory": "48MiB", "kept": "64MiB"},
	})
}

// operate runs a command with the operator's own copy of the file, since the server's is broken at times.
func (w *world) operate(words ...string) (string, error) {
	return runCommand(w.t.Context(), w.home.Command(append(words, "--config", filepath.Join(w.home.Dir, "operator.yaml"))...))
}

func TestMixedLoadWithFaults(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	t.Logf("at start: %v", w.codemode.usage(t, w.adminKey))
	w.warmUp()
	baseline := w.rest(func(u usage) bool { return u.runs == 0 && u.children <= 2 })
	t.Logf("baseline: %v", baseline)

	w.calm, w.outcomes = false, tally{}
	ctx, stop := context.WithTimeout(t.Context(), *duration)
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	for agent := range agents {
		load.Go(func() {
			for d := newDice(agent); pause(ctx, d.upTo(*think)) && !t.Failed(); {
				w.play(d, drawScenario(d), tenants[agent%len(tenants)], pick(d, servers))
			}
		})
	}
	var peak usage
	for d := newDice(agents); pause(ctx, d.upTo(time.Second)) && !t.Failed(); {
		w.injectFault(d)
		peak = peak.atLeast(w.codemode.usage(t, w.adminKey))
	}
	load.Wait()
	t.Logf("seed %d, %v\nscenarios: %v\nfaults: %v\npeak: %v", *seed, *duration, &w.outcomes, &w.faults, peak)

	w.awaitHealing()
	t.Logf("at the end: %v", w.rest(func(u usage) bool { return u.backAt(baseline, memoryAllowance(t)) }))
	w.effects.check(t)
	t.Logf("warnings and errors in the log: %v", w.codemode.complaints())
}

// warmUp loads what a process loads once: the tokenizer, the indexes, each server's tools.
func (w *world) warmUp() {
	d := newDice(0)
	for _, tenant := range tenants {
		for _, server := range servers {
			w.play(d, scenario{name: "ordinary", play: (*turn).ordinary}, tenant, server)
		}
		for _, play := range []func(*turn) error{(*turn).large, (*turn).search, (*turn).approved, (*turn).memoryBomb} {
			w.play(d, scenario{name: "warm-up", play: play}, tenant, steady)
		}
	}
}

// awaitHealing waits until every server works again for every tenant.
func (w *world) awaitHealing() {
	for _, tenant := range tenants {
		for _, server := range servers {
			testkit.Eventually(w.t, server+" works again for "+tenant, func() bool {
				return ending("done")(w.codemode.client(w.keys[tenant]).run(w.t.Context(), server+".echo({token: ''})")) == nil
			})
		}
	}
}

// rest waits until the usage is as wanted, and has stopped falling.
func (w *world) rest(wanted func(usage) bool) usage {
	var last usage
	for deadline := time.Now().Add(3 * testkit.Patience); time.Now().Before(deadline); time.Sleep(1500 * time.Millisecond) {
		http.DefaultClient.CloseIdleConnections()
		now := w.codemode.usage(w.t, w.adminKey)
		if wanted(now) && now.goroutines == last.goroutines && now.descriptors == last.descriptors {
			return now
		}
		last = now
	}
	logged := len(w.codemode.log())
	_ = w.codemode.Signal(syscall.SIGQUIT)
	<-w.codemode.ended
	w.t.Errorf("codemode does not come to rest: %v\n%s", last, w.codemode.log()[logged:])
	return last
}
