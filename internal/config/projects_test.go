package config

import (
	"path/filepath"
	"testing"
)

func TestServersAndGatesOfAProject(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, file := range []string{"shop/src/main.go", "shop/vendored/.git", "shopping/list"} {
		write(t, filepath.Join(home, file), "")
	}
	const text = `
mcpServers:
  db: {command: db, onlyIn: ["~/shop", "~"]}
gates:
  - {tools: [db/*], code: inside, onlyIn: ["~/shop", "~"]}
  - {tools: [db/*], code: outside, notIn: ["~/shop", "~"]}`
	for folder, want := range map[string]string{".": "inside", "shop": "inside", "shop/src": "inside", "shop/vendored": "outside", "shopping": "outside"} {
		for _, variable := range []string{"", filepath.Join(home, folder)} {
			t.Setenv(ProjectVariable, variable)
			t.Chdir(home)
			if variable == "" {
				t.Chdir(folder)
			}
			policy := parse(t, text).Proxy
			if len(policy.Gates) != 1 || policy.Gates[0].Code != want || policy.Servers[0].Disabled != (want == "outside") {
				t.Errorf("in %s: got %+v", folder, policy)
			}
		}
	}
}
