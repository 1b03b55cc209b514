package metrics

import (
	"cmp"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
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

// Gather returns all the metrics of the process.
func (r *Recorder) Gather() ([]*dto.MetricFamily, error) {
	if r.options.State == nil {
		return r.series.registry.Gather()
	}
	state := r.options.State()
	r.keepOnly(&state)
	families, err := r.series.registry.Gather()
	return append(families, gauges(&state)...), err
}

// keepOnly makes the series follow the configuration.
func (r *Recorder) keepOnly(state *State) {
	servers := map[*tenant][]string{}
	if len(state.Tenants) == 0 {
		servers[r.tenant("")] = nil
	}
	for _, name := range state.Tenants {
		servers[r.tenant(name)] = nil
	}
	for _, s := range state.Servers {
		t := r.tenant(s.Tenant)
		servers[t] = append(servers[t], label(s.Server))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, t := range r.tenants {
		if kept, configured := servers[t]; configured {
			t.series.keepServers(kept)
		} else {
			t.series.delete(prometheus.Labels{})
			delete(r.tenants, name)
		}
	}
}

// gauges builds its series directly. There are three for each server of each tenant, and the
// registry's checks and sorting of those would take most of a scrape's time.
func gauges(state *State) (families []*dto.MetricFamily) {
	family := func(name, help string) func(value int64, labels ...*dto.LabelPair) {
		f := &dto.MetricFamily{Name: &name, Help: &help, Type: dto.MetricType_GAUGE.Enum()}
		families = append(families, f)
		return func(value int64, labels ...*dto.LabelPair) {
			f.Metric = append(f.Metric, &dto.Metric{Label: labels, Gauge: &dto.Gauge{Value: new(float64(value))}})
		}
	}
	pairs := map[[2]string]*dto.LabelPair{}
	pair := func(name, value string) *dto.LabelPair {
		key := [2]string{name, value}
		if pairs[key] == nil {
			pairs[key] = &dto.LabelPair{Name: new(name), Value: new(label(value))}
		}
		return pairs[key]
	}

	runs := family("codemode_runs_active", "Runs under way in this process.")
	runs(int64(state.Running), pair("state", "running"))
	runs(int64(state.Waiting), pair("state", "waiting"))
	runs(int64(state.Queued), pair("state", "queued"))
	family("codemode_engines_idle", "JavaScript engines that wait in the pool.")(int64(state.IdleEngines))
	family("codemode_memory_used_bytes", "Memory granted to the runs under way.")(state.MemoryUsed)
	family("codemode_memory_capacity_bytes", "Memory that all runs together may hold.")(state.MemoryCapacity)

	status := family("codemode_server_status", "1 for the status that a server is in.")
	up := family("codemode_server_up", "0 when a server is enabled and failing, and otherwise 1.")
	tools := family("codemode_server_tools", "Tools that a server lists.")
	for _, s := range state.Servers {
		server, tenant := pair("server", s.Server), pair("tenant", cmp.Or(s.Tenant, DefaultTenant))
		status(1, server, pair("status", s.Status), tenant)
		tools(int64(s.Tools), server, tenant)
		if s.Down {
			up(0, server, tenant)
		} else {
			up(1, server, tenant)
		}
	}
	return slices.DeleteFunc(families, func(f *dto.MetricFamily) bool { return len(f.Metric) == 0 })
}
