package main

import (
	"fmt"
	"strings"
)

// scope is the label matcher for the chosen tenants. Its methods write the queries and panels that
// the dashboards share.
type scope string

const (
	chosenTenants scope = `tenant=~"$tenant"`
	oneTenant     scope = `tenant="$tenant"`

	flat       = `mode="flat"`
	toolSearch = `mode="tool_search"`
	spent      = `mode="codemode"`

	// Only the runs and tokens that have been compared with tool search are in these, so a period
	// that 0.1.0 counted does not show as a loss.
	savedByRun = "run_tokens_saved_vs_tool_search"
	compared   = "compared_tokens_total"
	oldWay     = "counted the old way"
)

func (s scope) series(name string, matchers ...string) string {
	return "codemode_" + name + "{" + strings.Join(append([]string{string(s)}, matchers...), ", ") + "}"
}

// rate is per second, summed by the labels.
func (s scope) rate(by, name string, matchers ...string) string {
	if by != "" {
		by = " by (" + by + ") "
	}
	return fmt.Sprintf("sum%s(rate(%s[$__rate_interval]))", by, s.series(name, matchers...))
}

// total is the increase over the dashboard's time range.
func (s scope) total(name string, matchers ...string) string {
	return fmt.Sprintf("sum(increase(%s[$__range]))", s.series(name, matchers...))
}

func (s scope) quantile(q, by, histogram string) string {
	return fmt.Sprintf("histogram_quantile(%s, %s)", q, s.rate(strings.TrimSuffix("le, "+by, ", "), histogram+"_bucket"))
}

// by is a query for a counter's rate, with a line for each value of a label.
func (s scope) by(label, name string, matchers ...string) query {
	return query{"{{" + label + "}}", s.rate(label, name, matchers...)}
}

func figure(title, unit, description, expression string) panel {
	return newPanel(title, unit, description, query{title, expression})
}

func (s scope) savingFigures() []panel {
	rival, ours := s.total("tokens_total", toolSearch), s.total(compared)
	runs, comparedRuns := s.total("run_tokens_saved_count"), s.total(savedByRun+"_count")
	return []panel{
		figure("Tokens saved", "short", "What a client with tool search would have paid for the same calls, less what they did cost. Negative for a loss.",
			rival+" - "+ours),
		figure("Share saved", "percentunit", "Tokens saved, as a share of the cost with tool search.", "1 - "+ours+" / ("+rival+" > 0)"),
		figure("Runs", "short", "Finished runs in the time range.", "round("+runs+")"),
		// Prometheus 3 writes a bucket's bound as -1.0.
		figure("Runs at a loss", "percentunit", "Runs that, with the searches before them, cost more than they would have with tool search.",
			s.total(savedByRun+"_bucket", `le=~"-1(.0)?"`)+" / "+comparedRuns),
		figure("Saved against a flat list", "short", "A second figure, for clients that list every tool. It takes no result as cut and no context as full.",
			s.total("tokens_total", flat)+" - "+s.total("tokens_total", spent)),
		figure("Runs counted the old way", "short", "0.1.0 compared runs with a flat list alone. The figures against tool search leave these out.",
			"clamp_min(round("+runs+" - ("+comparedRuns+" or vector(0))), 0)"),
	}
}

func (s scope) tokens() panel {
	old := s.series("tokens_total", spent)
	return newPanel("Tokens a second", "short", "The gap between tool search and codemode is the saving. What 0.1.0 counted has a line of its own.",
		query{"tool search", s.rate("", "tokens_total", toolSearch)}, query{"codemode", s.rate("", compared)},
		query{oldWay, "sum(rate(" + old + "[$__rate_interval]) unless ignoring (mode, part) " + s.series(compared) + ")"})
}

func (s scope) spentByPart() panel {
	return newPanel("Where codemode's tokens go", "short", "Tokens a second. Definitions count once a run.", s.by("part", "tokens_total", spent))
}

func (s scope) searches() panel {
	return newPanel("Searches", "ops", "A miss costs the agent another turn.", s.by("result", "searches_total"))
}

func (s scope) runLine() []panel {
	return []panel{
		newPanel("Runs", "ops", "Finished runs.", s.by("status", "runs_total")),
		newPanel("Run time", "s", "From the start of a run to its end.",
			query{"median", s.quantile("0.5", "", "run_duration_seconds")}, query{"p99", s.quantile("0.99", "", "run_duration_seconds")}),
		newPanel("Where run time goes", "short", "Seconds a second: running JavaScript, queued, and waiting for tools, timers or approval.",
			s.by("phase", "run_phase_seconds_total")),
	}
}

func (s scope) failureLine() []panel {
	return []panel{
		newPanel("Failed runs", "ops", "By error code. A limit's code names the limit.", s.by("code", "run_errors_total")),
		newPanel("Gate refusals", "ops", "By the gate's code.", s.by("code", "gate_refusals_total")),
		newPanel("Outputs cut", "ops", "Runs whose output was cut to its budget.", query{"cut", s.rate("", "output_cuts_total")}),
	}
}

func (s scope) callLine() []panel {
	return []panel{
		newPanel("Busiest tools", "ops", "Calls count when their run ends.",
			query{"{{server}}/{{tool}}", "topk(10, " + s.rate("server, tool", "tool_calls_total") + ")"}),
		newPanel("Calls that did not succeed", "ops", "An unknown outcome is a call that was sent and never answered.",
			query{"{{server}}: {{outcome}}", s.rate("server, outcome", "tool_calls_total", `outcome!="ok"`)}),
		newPanel("Call time, p95", "s", "Calls that reached their server.",
			query{"{{server}}", s.quantile("0.95", "server", "tool_call_duration_seconds")}),
	}
}

func (s scope) serverHealth() panel {
	return newPanel("Server health", "percentunit", "The share of a server's connections, over tenants and replicas, that are not failing.",
		query{"{{server}}", "avg by (server) (" + s.series("server_up") + ")"})
}

func savings() board {
	s := chosenTenants
	return board{name: "savings", title: "codemode: savings", figures: s.savingFigures(), graphs: [][]panel{
		{s.tokens(), newPanel("Saved by tenant", "short", "Tokens a second, for the ten tenants that save most.",
			query{"{{tenant}}", "topk(10, " + s.rate("tenant", "tokens_total", toolSearch) + " - " + s.rate("tenant", compared) + ")"})},
		{s.spentByPart(), newPanel("Where the tokens would go with tool search", "short",
			"Tokens a second. Definitions are the names of all tools, and search is the definitions of those that a run calls.",
			s.by("part", "tokens_total", toolSearch)),
			newPanel("Where they would go with a flat list", "short", "Tokens a second. Definitions count once a run, and results whole.",
				s.by("part", "tokens_total", flat))},
		{newPanel("Saved by a run", "short", "Against tool search, estimated from the histogram's buckets.",
			query{"p10", s.quantile("0.1", "", savedByRun)}, query{"median", s.quantile("0.5", "", savedByRun)},
			query{"p90", s.quantile("0.9", "", savedByRun)}), s.searches()},
	}}
}

func operations() board {
	s := chosenTenants
	// ours keeps the series of codemode's processes, whatever their job is called.
	ours := func(expression string) string {
		return expression + " and on (job, instance) codemode_memory_capacity_bytes"
	}
	return board{name: "operations", title: "codemode: operations", figures: []panel{
		figure("Replicas", "short", "Processes that answer scrapes.", "count(codemode_memory_capacity_bytes)"),
		figure("Failing servers", "short", "Servers that are failing for a tenant or a replica.", "sum(1 - min by (server) ("+s.series("server_up")+"))"),
		figure("Failed runs", "percentunit", "Most are mistakes in scripts, which the agent then repairs.",
			s.total("runs_total", `status="failed"`)+" / "+s.total("runs_total")),
		figure("Failed audit writes", "short", "Writes of the audit log that the store did not take. They are tried again.",
			"round(sum(increase(codemode_history_write_errors_total[$__range])))"),
	}, graphs: [][]panel{s.runLine(), s.failureLine(), s.callLine(), {
		s.serverHealth(),
		newPanel("Runs under way", "short", "All tenants.", query{"{{state}}", "sum by (state) (codemode_runs_active)"},
			query{"idle engines", "sum(codemode_engines_idle)"}),
		newPanel("Search time, p95", "s", "The first search after a start waits for the servers.", query{"p95", s.quantile("0.95", "", "search_duration_seconds")}),
	}, {
		newPanel("Memory", "bytes", "Runs queue when their memory reaches capacity.memory.",
			query{"runs {{instance}}", "codemode_memory_used_bytes"}, query{"capacity {{instance}}", "codemode_memory_capacity_bytes"},
			query{"process {{instance}}", ours("process_resident_memory_bytes")}),
		newPanel("CPU", "short", "Cores in use.", query{"{{instance}}", ours("rate(process_cpu_seconds_total[$__rate_interval])")}),
		newPanel("Goroutines", "short", "They should return to their baseline when the load ends.", query{"{{instance}}", ours("go_goroutines")}),
	}}}
}

func tenant() board {
	s := oneTenant
	return board{name: "tenant", title: "codemode: one tenant", oneTenant: true, figures: s.savingFigures(), graphs: [][]panel{
		{s.tokens(), s.spentByPart(), s.searches()}, s.runLine(), s.failureLine(), s.callLine(),
		{s.serverHealth(), newPanel("Long runs and approvals", "ops", "Runs that were parked, resumed or cancelled.", s.by("kind", "run_events_total"))},
	}}
}
