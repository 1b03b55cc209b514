package config_test

import (
	"path/filepath"
	"testing"

	"codemode/internal/config"
	"codemode/internal/testkit/expect"
	"codemode/proxy"
)

func TestAServersKeyOutlastsItsSecretsAndItsIdentityDoesNot(t *testing.T) {
	t.Setenv("OLD_TOKEN", "first-value")
	t.Setenv("NEW_TOKEN", "the/second+value")
	read := func(server string) proxy.Server {
		dir := t.TempDir()
		c, err := config.Parse([]byte("mcpServers:\n  a: "+server), config.Options{Path: filepath.Join(dir, "codemode.yaml"), DataDir: dir})
		expect.NoError(t, err)
		return c.Proxy.Servers[0]
	}
	for _, c := range []struct {
		before, after string
		sameKey       bool
	}{
		{`{url: "https://a.test/mcp?t=${OLD_TOKEN}"}`, `{url: "https://a.test/mcp?t=${NEW_TOKEN}"}`, true},
		{`{url: "https://a.test/mcp?api_key=first-value"}`, `{url: "https://a.test/mcp?api_key=second%2Fvalue"}`, true},
		{`{url: "https://a.test/0a1b2c3d4e5f6a7b8c/mcp"}`, `{url: "https://a.test/9f8e7d6c5b4a3f2e1d/mcp"}`, true},
		{`{command: db, args: ["postgres://me:first-value@db/x"]}`, `{command: db, args: ["postgres://me:second-value@db/x"]}`, true},
		{`{command: s, args: [--token, first-value]}`, `{command: s, args: [--token, second-value]}`, true},
		{`{command: s, args: ["--token=${OLD_TOKEN}"]}`, `{command: s, args: ["--token=${TOKEN_THAT_IS_NOT_SET}"]}`, true},
		{`{url: "https://a.test/mcp?t=${OLD_TOKEN}"}`, `{url: "https://b.test/mcp?t=${OLD_TOKEN}"}`, false},
		{`{command: s, args: [--root, ./one]}`, `{command: s, args: [--root, ./two]}`, false},
	} {
		before, after := read(c.before), read(c.after)
		if same := before.SwitchKey() == after.SwitchKey(); same != c.sameKey || before.Identity() == after.Identity() {
			t.Errorf("%s to %s: same key %v, same identity %v", c.before, c.after, same, before.Identity() == after.Identity())
		}
	}
	alone := `{command: s, args: [first-value]}`
	if read(alone).SwitchKey() != read(alone+"\n  b: {command: s, args: ['${OLD_TOKEN}']}").SwitchKey() {
		t.Error("another server's secret changed the key")
	}
}
