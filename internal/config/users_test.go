package config

import (
	"fmt"
	"testing"

	"codemode/internal/testkit/expect"
)

func TestSettingsForUsers(t *testing.T) {
	c := parse(t, `{capacity: {processes: 9}, mcpServers: {
		team: {url: "https://s.example", shared: Tenant},
		wiki: {url: "https://s.example/${TENANT_USER}", forwardHeaders: [x-wiki-token, X-Team, X-WIKI-TOKEN],
			headers: {X-User: "${TENANT_USER}@example.test", Authorization: "Bearer k3y0123456789abcdef:${TENANT_USER}"}}}}`)
	team, wiki := c.Proxy.Servers[0], c.Proxy.Servers[1]
	equal(t, c.Proxy.Processes, 9)
	equal(t, []bool{team.SharedInTenant, team.Shared}, []bool{true, false})
	equal(t, wiki.ForwardHeaders, []string{"X-Team", "X-Wiki-Token"})
	equal(t, wiki.Problem, "")
	equal(t, c.Proxy.Secrets, []string{"k3y0123456789abcdef"})
}

func TestMistakesInSettingsForUsers(t *testing.T) {
	for keys, words := range map[string]string{
		"url: 'https://s.example', shared: team":                                    "must be true",
		"url: 'https://s.example', shared: true, forwardHeaders: [X-Token]":         "a shared server cannot have forwardHeaders",
		"url: 'https://s.example', shared: tenant, forwardHeaders: [X-Token]":       "a shared server cannot have forwardHeaders",
		"url: 'https://s.example', shared: true, headers: {X-As: '${TENANT_USER}'}": "a shared server cannot use ${TENANT_USER}",
		"command: x, args: ['${TENANT_USER}'], shared: tenant":                      "a shared server cannot use ${TENANT_USER}",
		"command: x, envFile: '${TENANT_USER}.env', shared: tenant":                 "a shared server cannot use ${TENANT_USER}",
		"url: 'https://s.example', forwardHeaders: [authorization]":                 "never forwarded",
		"url: 'https://s.example', forwardHeaders: [Cookie]":                        "never forwarded",
		"url: 'https://s.example', forwardHeaders: [Mcp-Session-Id]":                "codemode sets it",
		"url: 'https://s.example', forwardHeaders: ['X-*']":                         "name each one in full",
		"command: x, forwardHeaders: [X-Token]":                                     "goes with url or openapi",
		"scripts: 'scripts/${TENANT_USER}'":                                         "all users have the same tools",
	} {
		_, err := Parse([]byte("mcpServers: {s: {"+keys+"}}"), testOptions)
		expect.Contains(t, fmt.Sprint(err), words)
	}
	for _, value := range []string{"${TENANT_USER:-guest}", "${TOKEN_${TENANT_USER}}"} {
		expect.Contains(t, parse(t, "mcpServers: {s: {command: x, args: ['"+value+"']}}").Proxy.Servers[0].Problem, "takes no default")
	}
}
