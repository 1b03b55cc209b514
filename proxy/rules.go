package proxy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"codemode/catalog"
)

// The words for a gate never name a tool, a skill or a tenant that the audience may not know of.

// rules returns the gates that bear on the audience's tools.
func (s *scope) rules(servers []*catalog.Server) (rules []catalog.Rule) {
	for _, g := range s.policy.gates {
		tools := visible(servers, g.Tools)
		if len(tools) == 0 {
			continue
		}
		if when, applies := s.when(g); applies {
			rules = append(rules, catalog.Rule{Tools: tools, Text: s.ruleText(g, when, servers), Code: g.Code, Skill: s.skillOf(g)})
		}
	}
	return rules
}

// visible returns the globs that match one of the tools, or may once a server has answered.
func visible(servers []*catalog.Server, globs []string) []string {
	return slices.DeleteFunc(slices.Clone(globs), func(glob string) bool {
		for range matching(servers, glob) {
			return false
		}
		return !slices.ContainsFunc(servers, func(server *catalog.Server) bool {
			return server.Unavailable != "" && glob == server.Name+"/*"
		})
	})
}

// when returns a gate's condition as it stands for this tenant, as a clause with a leading space.
// applies is false when no call of the tenant can meet it.
func (s *scope) when(g *rule) (clause string, applies bool) {
	text := g.When
	if strings.Contains(text, "tenant") {
		condition, err := g.condition()
		if err != nil {
			return "", true
		}
		text = condition.ForTenant(s.tenant)
	}
	switch text {
	case "", "true":
		return "", true
	case "false":
		return "", false
	}
	for other := range s.policy.config.Tenants {
		if other != s.tenant && (strings.Contains(text, `"`+other+`"`) || strings.Contains(text, "'"+other+"'")) {
			return " for some arguments", true
		}
	}
	return " when " + s.hub.Redact(strings.Join(strings.Fields(text), " ")), true
}

func (s *scope) ruleText(g *rule, when string, servers []*catalog.Server) string {
	text := "Refused" + when
	if g.Action == Approve {
		text = "Waits for a person's approval" + when
	}
	if len(g.After) > 0 && len(visible(servers, g.After)) == len(g.After) {
		text += ", unless you called " + strings.Join(dotted(g.After), " and ") + " in an earlier execute; that lets one call through"
	}
	return strings.TrimSpace(text + ". " + sentence(g.Reason))
}

func (s *scope) refusal(g *rule, tool string, missing []string) *Refusal {
	when, _ := s.when(g)
	refusal := &Refusal{Tool: tool, Code: g.Code, Skill: s.skillOf(g)}
	reason := "this call is not allowed" + when + "."
	advice := " Do not look for a way round; tell the user."
	if len(missing) > 0 && !slices.ContainsFunc(missing, s.lacks) {
		refusal.First = dotted(missing)
		reason, advice = "an earlier step is needed"+when+".", ""
	}
	refusal.Reason = cmp.Or(sentence(g.Reason), reason) + advice
	return refusal
}

// lacks reports whether a glob is known to match none of the audience's tools.
func (s *scope) lacks(glob string) bool {
	servers := s.current().catalog.Servers()
	return len(visible(servers, []string{glob})) == 0 && !slices.ContainsFunc(servers, func(server *catalog.Server) bool {
		slot := s.byName[server.Name]
		return server.Unavailable != "" && reaches(glob, server.Name) && (slot.whole || catalog.MatchAny(slot.globs, glob))
	})
}

// undecided is the refusal for a condition that could not be evaluated.
func (s *scope) undecided(g *rule, tool string, cause error) *Refusal {
	when, _ := s.when(g)
	reason := fmt.Sprintf("its gate applies%s, and that could not be decided for these arguments (%.200s). Give each argument that the rule names, with the right type.",
		when, s.hub.Redact(cause.Error()))
	return &Refusal{Tool: tool, Code: g.Code, Reason: reason, Skill: s.skillOf(g)}
}

func (s *scope) needsApproval(gates []*rule, tool string) *NeedsApproval {
	first := gates[0]
	when, _ := s.when(first)
	return &NeedsApproval{
		Tool: tool, Code: first.Code, Skill: s.skillOf(first),
		Reason:           cmp.Or(sentence(first.Reason), "a person decides on this call"+when+"."),
		CallerMayApprove: !slices.ContainsFunc(gates, func(g *rule) bool { return !g.CallerMayApprove }),
	}
}

func (s *scope) skillOf(g *rule) string {
	if g.Skill == "" || !s.hasSkill(g.Skill) {
		return ""
	}
	return g.Skill
}

// dotted writes ids as search takes them and, for ordinary names, as a script does.
func dotted(ids []string) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id
		if server, tool, _ := strings.Cut(id, "/"); catalog.Identifier(server) == server && catalog.Identifier(tool) == tool {
			names[i] = server + "." + tool
		}
	}
	return names
}

// sentence gives a text its full stop, unless it is empty or has one.
func sentence(text string) string {
	text = strings.TrimSpace(text)
	if text == "" || strings.TrimRight(text, ".!?。") != text {
		return text
	}
	return text + "."
}
