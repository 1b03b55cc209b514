package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// gridWidth is the number of columns in Grafana's grid.
const gridWidth = 24

// board is a dashboard: a line of figures for the chosen time range, and then lines of graphs.
type board struct {
	name, title string
	// oneTenant makes the tenant a single choice instead of a filter.
	oneTenant bool
	figures   []panel
	graphs    [][]panel
}

type panel struct {
	title, description, unit string
	queries                  []query
}

type query struct{ legend, expression string }

func newPanel(title, unit, description string, queries ...query) panel {
	return panel{title, description, unit, queries}
}

func datasource() common.DataSourceRef {
	return common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
}

//nolint:staticcheck // The classic format is the one that older Grafanas read too.
func (b board) builder() *dashboard.DashboardBuilder {
	tenants := dashboard.NewQueryVariableBuilder("tenant").Label("Tenant").Datasource(datasource()).
		Query(dashboard.StringOrMap{String: new("label_values(codemode_runs_total, tenant)")}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
	if !b.oneTenant {
		tenants.Multi(true).IncludeAll(true).AllValue(".+").Current(dashboard.VariableOption{
			Text:  dashboard.StringOrArrayOfString{String: new("All")},
			Value: dashboard.StringOrArrayOfString{String: new("$__all")},
		})
	}
	builder := dashboard.NewDashboardBuilder(b.title).Uid("codemode-"+b.name).Tags([]string{"codemode"}).
		Time("now-6h", "now").Refresh("1m").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("codemode").Type(dashboard.DashboardLinkTypeDashboards).
			Tags([]string{"codemode"}).KeepTime(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		WithVariable(tenants)
	for _, p := range b.figures {
		builder.WithPanel(stat.NewPanelBuilder().Title(p.title).Description(p.description).Unit(p.unit).
			Datasource(datasource()).Targets(p.targets(true)).Span(uint32(gridWidth / len(b.figures))).Height(4).
			ColorMode(common.BigValueColorModeNone).GraphMode(common.BigValueGraphModeNone).
			ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})))
	}
	for _, line := range b.graphs {
		for _, p := range line {
			builder.WithPanel(timeseries.NewPanelBuilder().Title(p.title).Description(p.description).Unit(p.unit).
				Datasource(datasource()).Targets(p.targets(false)).Span(uint32(gridWidth / len(line))).Height(8).
				FillOpacity(10).AxisSoftMin(0).
				Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).
					DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)))
		}
	}
	return builder
}

func (p panel) targets(instant bool) []cog.Builder[variants.Dataquery] {
	var targets []cog.Builder[variants.Dataquery]
	for i, q := range p.queries {
		target := prometheus.NewDataqueryBuilder().RefId(string(rune('A' + i))).Expr(q.expression).LegendFormat(q.legend)
		if instant {
			target.Instant()
		}
		targets = append(targets, target)
	}
	return targets
}
