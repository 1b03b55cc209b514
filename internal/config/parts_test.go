package config

import (
	"path/filepath"
	"strings"
	"testing"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestThePartsOfADocumentAreWatchedAndOurOwnFilesAreNone(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"config.yaml": "mcpServers: {api: {openapi: api.yaml}, other: {command: x, envFile: env.yaml}}",
		"api.yaml":    "all: [$ref: part.yaml, $ref: config.yaml, $ref: env.yaml, $ref: data/a.json]",
		"part.yaml":   "{}", "env.yaml": "A=1", "data/a.json": "{}",
	})
	c, err := Load(Options{Path: filepath.Join(dir, "config.yaml"), DataDir: filepath.Join(dir, "data")})
	expect.NoError(t, err)
	var names []string
	for _, path := range c.Proxy.Documents() {
		names = append(names, filepath.Base(path))
	}
	expect.Equal(t, strings.Join(names, " "), "api.yaml part.yaml")
}
