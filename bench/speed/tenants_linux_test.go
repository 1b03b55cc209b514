package speed

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

const (
	clients = 16
	tenants = 100
	users   = 500
	// Each deployment takes the load for so many seconds before it is measured, and then for so many.
	warmUps, turns = 3, 5
)

// deployment is a server on HTTP with its agents, and the load that it has taken.
type deployment struct {
	process *testkit.Process
	agents  []testkit.Agent

	runs         int64
	elapsed, cpu time.Duration
}

// deploy starts a server, and an agent for each list of flags to keys create. Without any, one agent needs no key.
func deploy(b *testing.B, s setup, keys ...[]string) *deployment {
	home := newHome(b, s)
	d := &deployment{process: home.Listen()}
	agent := testkit.Agent{URL: d.process.URL, Client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}}
	b.Cleanup(agent.Client.CloseIdleConnections)
	for _, flags := range keys {
		agent.Key = home.Output(append([]string{"keys", "create"}, flags...)...)
		d.agents = append(d.agents, agent)
		agent.Request(b, "tools/list", nil) // from now on, it is told of changes
	}
	if keys == nil {
		d.agents = append(d.agents, agent)
	}
	return d
}

// load keeps the clients busy for a second, taking the agents in turn, and until each has had one.
func (d *deployment) load(b *testing.B, code string) {
	var runs atomic.Int64
	var group errgroup.Group
	began, before := time.Now(), usageOf(d.process.Pid)
	for range clients {
		group.Go(func() error {
			for time.Since(began) < time.Second || runs.Load() < int64(len(d.agents)) {
				agent := d.agents[int(runs.Add(1))%len(d.agents)]
				reply, err := agent.Send(b.Context(), "tools/call", map[string]any{"name": "execute", "arguments": map[string]string{"code": code}})
				if err != nil {
					return err
				}
				if reply.Get("result.content.0.text").Str != "10" {
					return fmt.Errorf("want 10, got %s", reply.Body)
				}
			}
			return nil
		})
	}
	expect.NoError(b, group.Wait())
	d.runs += runs.Load()
	d.elapsed += time.Since(began)
	d.cpu += usageOf(d.process.Pid).cpu - before.cpu
}

// BenchmarkTenants compares 100 tenants, each with its key, with one user who needs none.
func BenchmarkTenants(b *testing.B) {
	configured := map[string]any{}
	var keys [][]string
	for i := range tenants {
		name := fmt.Sprint("t", i)
		configured[name] = map[string]any{"tools": []string{"mock/*"}}
		keys = append(keys, []string{"--tenant", name})
	}
	compare(b, deploy(b, setup{}), "tenants", deploy(b, setup{settings: map[string]any{"tenants": configured}}, keys...))
}

// BenchmarkUsers compares 500 users of a tenant with one. Each has a key, and a session of their own
// with the server that they call. The catalog has 50 more servers.
func BenchmarkUsers(b *testing.B) {
	s := setup{servers: 50, settings: map[string]any{"tenants": map[string]any{"eng": map[string]any{"tools": []string{"*"}}}}}
	var keys [][]string
	for i := range users {
		keys = append(keys, []string{"--tenant", "eng", "--user", fmt.Sprintf("u%d@example.test", i)})
	}
	compare(b, deploy(b, s, keys[0]), "users", deploy(b, s, keys...))
}

// compare reports the throughput of two deployments, which both write the history and the audit log.
// They take turns, so that a slow spell hits them alike.
func compare(b *testing.B, single *deployment, name string, many *deployment) {
	for _, workload := range []struct{ name, code string }{
		{"trivial", "return 10"},
		{"seq10", "let n = 0; while (n < 10) n = (await mock.echo({value: n + 1})).value; return n"},
	} {
		b.Run(workload.name, func(b *testing.B) {
			both := map[string]*deployment{"single": single, name: many}
			for _, d := range both {
				for range warmUps {
					d.load(b, workload.code) // opens the connections, and learns the results' types
				}
				d.runs, d.elapsed, d.cpu = 0, 0, 0
			}
			for range turns {
				single.load(b, workload.code)
				many.load(b, workload.code)
			}
			rate := func(d *deployment) float64 { return float64(d.runs) / d.elapsed.Seconds() }
			for name, d := range both {
				b.ReportMetric(rate(d), name+"-runs/s")
				b.ReportMetric(float64(d.cpu.Microseconds())/float64(d.runs), name+"-cpu-µs/run")
			}
			b.ReportMetric(100*rate(many)/rate(single), "%-of-single")
			b.ReportMetric(0, "ns/op")
		})
	}
}
