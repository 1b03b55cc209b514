package openapi

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

func write(t *testing.T, folder string, files map[string]string) {
	for name, text := range files {
		path := filepath.Join(folder, name)
		expect.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		expect.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

func TestADocumentInSeveralFiles(t *testing.T) {
	folder, err := filepath.EvalSymlinks(t.TempDir())
	expect.NoError(t, err)
	write(t, folder, map[string]string{
		"api.yaml":      header + "paths:\r\n  /a:\r\n    $ref: ./paths/a%20b.yml # a comment\r\n  /b: {$ref: later.json}\r\nx-id: {description: from the root}",
		"paths/a b.yml": "\ufeffpost: {operationId: first, requestBody: {content: {application/json: {schema: {$ref: '../pet.json#/Pet'}}}}}",
		"pet.json":      `{"Pet":{"properties":{"id":{"$ref":"api.yaml#/x-id"},"mate":{"$ref":"#/Pet"},"tag":{"$ref":".\/tag.yaml"}}}}`,
		"tag.yaml":      "description: old tag",
	})
	spec := downstream.Spec{OpenAPI: filepath.Join(folder, "api.yaml"), BaseURL: "http://api.example"}
	host := downstream.Host{CacheDir: t.TempDir()}
	expect.Equal(t, strings.ReplaceAll(filepath.ToSlash(strings.Join(Parts(spec.OpenAPI, nil), ",")), filepath.ToSlash(folder)+"/", ""),
		"later.json,paths/a b.yml,pet.json,tag.yaml")
	listing := list(t, connect(t, spec, host))
	compile(t, listing.Tools[0].InputSchema)
	for _, want := range []string{"from the root", "old tag", `"#/$defs/Pet"`} {
		expect.Equal(t, strings.Contains(string(listing.Tools[0].InputSchema), want), true)
	}
	expect.Equal(t, fmt.Sprint(listing.Flaws), `[/b: $ref "later.json" is not followed: file does not exist]`)

	write(t, folder, map[string]string{"tag.yaml": "description: new tag"})
	expect.Equal(t, strings.Contains(string(list(t, connect(t, spec, host)).Tools[0].InputSchema), "new tag"), true)
	write(t, folder, map[string]string{"later.json": `{"get":{}}`})
	expect.Equal(t, len(list(t, connect(t, spec, host)).Tools), 2)
}

func TestFilesThatAreNeverRead(t *testing.T) {
	top := t.TempDir()
	folder := filepath.Join(top, "api")
	for _, name := range []string{"../out.json", "config.yaml", "acme.env.json", "prod.env", "data/a.json", ".a.json", ".git/a.json"} {
		write(t, folder, map[string]string{name: `{"get":{"description":"secret"}}`})
	}
	for link, target := range map[string]string{"out.json": "../out.json", "up": "..", "alias.json": "config.yaml", "shown.json": ".a.json"} {
		expect.NoError(t, os.Symlink(target, filepath.Join(folder, link)))
	}
	expect.NoError(t, os.Link(filepath.Join(folder, "config.yaml"), filepath.Join(folder, "hard.json")))
	host := downstream.Host{Private: []string{filepath.Join(folder, "config.yaml"), filepath.Join(folder, "*.env.json"), filepath.Join(folder, "data")}}
	spec := downstream.Spec{OpenAPI: filepath.Join(folder, "api.json")}
	for ref, reason := range map[string]string{
		"../out.json": "outside", "%2E%2E/out.json": "outside", filepath.Join(top, "out.json"): "outside",
		"out.json": "link", "up/out.json": "link", "shown.json": "hidden", ".a.json": "hidden", ".git/a.json": "hidden",
		"config.yaml": "configuration", "alias.json": "configuration", "hard.json": "configuration",
		"acme.env.json": "env files", "prod.env": "only .json", "data/a.json": "data folder",
		"https://api.example/a.json": "never fetched",
	} {
		write(t, folder, map[string]string{"api.json": fmt.Sprintf(`{"openapi":"3.0.0","paths":{"/a":{"$ref":%q}}}`, ref)})
		if listing := list(t, connect(t, spec, host)); len(listing.Tools) > 0 || !strings.Contains(fmt.Sprint(listing.Flaws), reason) {
			t.Errorf("%s gave %d tools and %q, want %q", ref, len(listing.Tools), listing.Flaws, reason)
		}
		expect.Equal(t, len(Parts(spec.OpenAPI, host.Private)), 0)
	}
}

func TestAReferenceIsFoundWhereverItStandsInALargeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "api.yaml")
	for padding := 64<<10 - 40; padding < 64<<10+8; padding++ {
		for ref, parts := range map[string]int{"other.yaml": 1, "#/a": 0} {
			expect.NoError(t, os.WriteFile(path, []byte("a: "+strings.Repeat("x", padding)+"\nb: {$ref: '"+ref+"'}"), 0o600))
			expect.Equal(t, len(Parts(path, nil)), parts)
			expect.Equal(t, standsAlone(path), parts == 0)
		}
	}
}
