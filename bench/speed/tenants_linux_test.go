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
)

// deployment is a server on HTTP with its agents, and the load that it has taken.
type deployment struct {
	process *testkit.Process
	agents  []testkit.Agent

	runs         int64
	elapsed, cpu time.Duration
}

func deploy(b *testing.B, tenantCount int) *deployment {
	configured := map[string]any{}
	for i := range tenantCount {
		configured[fmt.Sprint("t", i)] = map[string]any{"tools": []string{"mock/*"}}
	}
	var s setup
	if tenantCount > 0 {
		s.settings = map[string]any{"tenants": configured}
	}
	home := newHome(b, s)
	d := &deployment{process: home.Listen()}
	agent := testkit.Agent{URL: d.process.URL, Client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}}
	b.Cleanup(agent.Client.CloseIdleConnections)
	for name := range configured {
		agent.Key = home.Output("keys", "create", "--tenant", name)
		d.agents = append(d.agents, agent)
	}
	if tenantCount == 0 {
		d.agents = append(d.agents, agent)
	}
	return d
}

// load keeps the clients busy for a second, taking the agents in turn.
func (d *deployment) load(b *testing.B, code string) {
	var runs atomic.Int64
	var group errgroup.Group
	began, before := time.Now(), usageOf(d.process.Pid)
	for range clients {
		group.Go(func() error {
			for time.Since(began) < time.Second {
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

// BenchmarkTenants compares 100 tenants, each with its key, with one user who needs none. Both
// write the history and the audit log. They take turns, so that a slow spell hits them alike.
func BenchmarkTenants(b *testing.B) {
	single, shared := deploy(b, 0), deploy(b, tenants)
	for _, workload := range []struct{ name, code string }{
		{"trivial", "return 10"},
		{"seq10", "let n = 0; while (n < 10) n = (await mock.echo({value: n + 1})).value; return n"},
	} {
		b.Run(workload.name, func(b *testing.B) {
			both := map[string]*deployment{"single": single, "tenants": shared}
			for _, d := range both {
				d.load(b, workload.code) // opens the connections
				d.runs, d.elapsed, d.cpu = 0, 0, 0
			}
			for range 3 {
				single.load(b, workload.code)
				shared.load(b, workload.code)
			}
			rate := func(d *deployment) float64 { return float64(d.runs) / d.elapsed.Seconds() }
			for name, d := range both {
				b.ReportMetric(rate(d), name+"-runs/s")
				b.ReportMetric(float64(d.cpu.Microseconds())/float64(d.runs), name+"-cpu-µs/run")
			}
			b.ReportMetric(100*rate(shared)/rate(single), "%-of-single")
			b.ReportMetric(0, "ns/op")
		})
	}
}
