package app

import (
	"cmp"
	"slices"

	"codemode/catalog"
	"codemode/catalog/skills"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

// LintSkills checks the skills on disk against the gates and the given servers, which come from
// Hub.Check or Hub.Inspect. A tool counts as there if any tenant's copy of its server has it.
func (a *App) LintSkills(states []proxy.ServerState) ([]*catalog.Skill, []skills.Problem) {
	loaded, problems := skills.Load(a.Config().SkillDirs)
	enabled, disabled := serversOf(states)
	var rules []catalog.Rule
	for _, gate := range a.Config().Proxy.Gates {
		rules = append(rules, catalog.Rule{Tools: gate.Tools, Code: gate.Code, Skill: gate.Skill})
	}
	known := catalog.New(catalog.Source{Servers: enabled, Skills: loaded, Rules: rules})
	return loaded, append(problems, skills.Lint(known, skills.LintOptions{Disabled: disabled, Count: a.Tokenizer.Count})...)
}

// serversOf sorts the tools of the states into those that are on for some tenant, and those that are off.
func serversOf(states []proxy.ServerState) (enabled, disabled []*catalog.Server) {
	named := func(servers *[]*catalog.Server, name string) *catalog.Server {
		at := slices.IndexFunc(*servers, func(s *catalog.Server) bool { return s.Name == name })
		if at < 0 {
			at, *servers = len(*servers), append(*servers, &catalog.Server{Name: name})
		}
		return (*servers)[at]
	}
	answering := map[string]bool{}
	for _, state := range states {
		off := named(&disabled, state.Name)
		if state.Disabled {
			continue
		}
		on := named(&enabled, state.Name)
		for _, tool := range state.Tools {
			if tool.Disabled {
				off.Tools = append(off.Tools, tool.Tool)
			} else {
				on.Tools = append(on.Tools, tool.Tool)
			}
		}
		// The cached tools of a server that has failed prove nothing.
		answering[state.Name] = answering[state.Name] || state.Listing != nil && state.Status.State != downstream.Failed
		on.Unavailable = cmp.Or(state.Status.Error, on.Unavailable, "the server has not listed its tools yet")
		if answering[state.Name] {
			on.Unavailable = ""
		}
	}
	return enabled, disabled
}
