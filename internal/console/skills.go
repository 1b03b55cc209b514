package console

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"codemode/catalog"
	"codemode/catalog/skills"
	"codemode/proxy"
)

type skillView struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Body        string        `json:"body"`
	Requires    []string      `json:"requires,omitempty"`
	Tools       []mentionView `json:"tools,omitempty"`
	Gates       []gateView    `json:"gates,omitempty"`
	Findings    []findingView `json:"findings,omitempty"`
	// Unchecked names the servers of its tools that have not answered this process.
	Unchecked []string `json:"unchecked,omitempty"`
}

type mentionView struct {
	ID string `json:"id"`
	// State is "on", "off", "missing", "barred" for the tenant, or "unknown" while the server's tools are.
	State string `json:"state"`
}

type gateView struct {
	Rule   string `json:"rule"`
	Code   string `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
}

type findingView struct {
	Place   string `json:"place,omitempty"`
	Message string `json:"message"`
	Advice  bool   `json:"advice,omitempty"`
}

func (c *Console) listSkills(r *request) (any, error) {
	tenant, err := c.tenant(r)
	if err != nil {
		return nil, err
	}
	states := c.statesForSkills()
	loaded, problems := c.app.LintSkills(states)
	known, on := everyTool(states)
	unchecked := uncheckedServers(states)
	views := make([]skillView, len(loaded))
	for i, skill := range loaded {
		views[i] = skillView{Name: skill.Name, Description: skill.Description, Body: skill.Body,
			Requires: skill.Requires, Tools: mentionsOf(known.Mentions(skill), on)}
		views[i].Gates = c.gatesOf(views[i])
		views[i].markUnchecked(unchecked)
	}
	var others []findingView
	for _, problem := range problems {
		if at := slices.IndexFunc(views, func(view skillView) bool { return view.Name == problem.Skill }); at >= 0 {
			views[at].Findings = append(views[at].Findings, c.describeFinding(problem))
		} else {
			others = append(others, c.describeFinding(problem))
		}
	}
	if tenant != "" {
		views = c.skillsOf(tenant, views)
	}
	return map[string]any{"skills": views, "findings": others}, nil
}

// skillsOf keeps a tenant's skills, and marks the tools in them that it may not use.
func (c *Console) skillsOf(tenant string, views []skillView) []skillView {
	globs := c.app.Config().Proxy.Tenants[tenant].Skills
	views = slices.DeleteFunc(views, func(view skillView) bool { return !catalog.MatchAny(globs, view.Name) })
	known, on := everyTool(c.app.Hub.Inspect(tenant))
	for _, view := range views {
		for i, tool := range view.Tools {
			name, _, _ := strings.Cut(tool.ID, "/")
			switch server := known.Server(name); {
			case tool.State != "on" || on[tool.ID]:
			case server != nil && server.Unavailable != "":
				view.Tools[i].State = "unknown"
			default:
				view.Tools[i].State = "barred"
			}
		}
	}
	return views
}

// everyTool returns a catalog that has the disabled tools too, and the ids of the others.
func everyTool(states []proxy.ServerState) (*catalog.Catalog, map[string]bool) {
	var servers []*catalog.Server
	byName, on := map[string]*catalog.Server{}, map[string]bool{}
	for _, state := range states {
		server := byName[state.Name]
		if server == nil {
			server = &catalog.Server{Name: state.Name, Unavailable: "not listed yet"}
			byName[state.Name] = server
			servers = append(servers, server)
		}
		if state.Listing != nil {
			server.Unavailable = ""
		}
		for _, tool := range state.Tools {
			wasOn, seen := on[tool.Tool.ID()]
			if !seen {
				server.Tools = append(server.Tools, tool.Tool)
			}
			on[tool.Tool.ID()] = wasOn || !state.Disabled && !tool.Disabled
		}
	}
	return catalog.New(catalog.Source{Servers: servers}), on
}

func mentionsOf(mentions []catalog.Mention, on map[string]bool) (views []mentionView) {
	for _, mention := range mentions {
		view := mentionView{mention.Server.Name + "/" + mention.Name, "missing"}
		switch {
		case mention.Tool != nil && on[mention.Tool.ID()]:
			view = mentionView{mention.Tool.ID(), "on"}
		case mention.Tool != nil:
			view = mentionView{mention.Tool.ID(), "off"}
		case mention.Server.Unavailable != "":
			view.State = "unknown"
		}
		if !slices.Contains(views, view) {
			views = append(views, view)
		}
	}
	return views
}

// gatesOf returns the gates that name a skill, or guard one of its tools.
func (c *Console) gatesOf(skill skillView) (views []gateView) {
	for _, gate := range c.app.Config().Proxy.Gates {
		guards := func(tool mentionView) bool { return catalog.MatchAny(gate.Tools, tool.ID) }
		if gate.Skill == skill.Name || slices.ContainsFunc(skill.Tools, guards) {
			views = append(views, gateView{gateText(gate), gate.Code, gate.Reason})
		}
	}
	return views
}

// describeFinding names the file from the configuration's folder, or else in full.
func (c *Console) describeFinding(problem skills.Problem) findingView {
	place := problem.Path
	if near, err := filepath.Rel(filepath.Dir(c.app.Config().Path), place); err == nil && filepath.IsAbs(place) && filepath.IsLocal(near) {
		place = near
	}
	if place != "" && problem.Line > 0 {
		place = fmt.Sprintf("%s:%d", place, problem.Line)
	}
	return findingView{place, problem.Message, problem.Advice}
}
