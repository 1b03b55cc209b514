package metrics

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"
)

// State is what the gauges show.
type State struct {
	// Runs are Running JavaScript, Waiting for tools or timers, or Queued for room.
	Running, Waiting, Queued   int
	IdleEngines                int
	MemoryUsed, MemoryCapacity int64
	// Tenants is empty for a single user.
	Tenants []string
	Servers []ServerState
}

// ServerState is the health of a server for one tenant.
type ServerState struct {
	Tenant, Server string
	// Status is a word of a small fixed set. Down is set when the server is enabled and failing.
	Status string
	Down   bool
	Tools  int
}

// collector brings the counts up to date at each scrape. It describes no metrics beforehand.
type collector struct{ *Recorder }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	c.count()
	var state *State
	if c.options.State != nil {
		state = new(c.options.State())
		collectGauges(state, out)
	}
	c.countMu.Lock()
	defer c.countMu.Unlock()
	if state != nil {
		c.keepOnly(state)
	}
	for _, v := range c.series.vectors {
		v.Collect(out)
	}
	out <- c.series.historyDropped
	out <- c.series.historyErrors
}

// keepOnly makes the series follow the configuration.
func (c collector) keepOnly(state *State) {
	servers := map[*tenant]map[string]bool{}
	if len(state.Tenants) == 0 {
		servers[c.tenant("")] = map[string]bool{}
	}
	for _, name := range state.Tenants {
		servers[c.tenant(name)] = map[string]bool{}
	}
	for _, s := range state.Servers {
		t := c.tenant(s.Tenant)
		if servers[t] == nil {
			servers[t] = map[string]bool{}
		}
		servers[t][label(s.Server)] = true
	}
	for name, t := range c.tenants {
		if servers[t] == nil {
			t.series.delete(prometheus.Labels{})
			delete(c.tenants, name)
			continue
		}
		for server := range t.series.servers {
			if !servers[t][server] {
				t.series.delete(prometheus.Labels{"server": server})
				delete(t.series.servers, server)
			}
		}
	}
}

func collectGauges(state *State, out chan<- prometheus.Metric) {
	gauge := func(name, help string, labels ...string) func(value int64, values ...string) {
		description := prometheus.NewDesc(name, help, labels, nil)
		return func(value int64, values ...string) {
			out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), values...)
		}
	}
	runs := gauge("codemode_runs_active", "Runs under way in this process.", "state")
	runs(int64(state.Running), "running")
	runs(int64(state.Waiting), "waiting")
	runs(int64(state.Queued), "queued")
	gauge("codemode_engines_idle", "JavaScript engines that wait in the pool.")(int64(state.IdleEngines))
	gauge("codemode_memory_used_bytes", "Memory granted to the runs under way.")(state.MemoryUsed)
	gauge("codemode_memory_capacity_bytes", "Memory that all runs together may hold.")(state.MemoryCapacity)

	status := gauge("codemode_server_status", "1 for the status that a server is in.", "tenant", "server", "status")
	up := gauge("codemode_server_up", "0 when a server is enabled and failing, and otherwise 1.", "tenant", "server")
	tools := gauge("codemode_server_tools", "Tools that a server lists.", "tenant", "server")
	for _, s := range state.Servers {
		tenant, server, healthy := cmp.Or(s.Tenant, DefaultTenant), label(s.Server), int64(1)
		if s.Down {
			healthy = 0
		}
		status(1, tenant, server, label(s.Status))
		up(healthy, tenant, server)
		tools(int64(s.Tools), tenant, server)
	}
}
