package catalog_test

import (
	"encoding/json"
	"testing"

	"codemode/catalog"
	"codemode/internal/testkit/expect"
)

func shorterThan(bytes int) func(string) bool {
	return func(text string) bool { return len(text) < bytes }
}

func TestServerDirectoryShortensUntilItFits(t *testing.T) {
	browser := server("chrome-devtools", "take_screenshot", "navigate_page", "close_page")
	c := catalog.New(catalog.Source{Servers: append(newWriter(4).servers(40*25), browser)})
	expect.Contains(t, c.ServerDirectory(nil, shorterThan(8000)), "chrome_devtools (3): page", "screenshot")
	expect.Contains(t, c.ServerDirectory(map[string][]string{browser.Name: browser.ToolNames()}, shorterThan(8000))+"\n", "chrome_devtools (3)\n")
	shown := map[string][]string{browser.Name: {"navigate_page"}}
	expect.Contains(t, c.ServerDirectory(shown, shorterThan(200)), "41 servers with 1003 tools: chrome_devtools, ", "search({})")
	small := catalog.New(catalog.Source{Servers: []*catalog.Server{browser}})
	expect.Contains(t, small.ServerDirectory(shown, shorterThan(200)), "chrome_devtools (3): take_screenshot, close_page")
	if text := c.ServerDirectory(nil, shorterThan(5)); text != "" {
		t.Errorf("got %q", text)
	}
}

func TestSkillDirectoryShortensUntilItFits(t *testing.T) {
	w := newWriter(3)
	skills := append([]*catalog.Skill{{Name: "release", Description: "Выпуск\nверсии"}}, w.skills(50, w.servers(100))...)
	c := catalog.New(catalog.Source{Skills: skills})
	expect.Contains(t, c.SkillDirectory(shorterThan(50000)), "release: Выпуск версии")
	expect.Contains(t, c.SkillDirectory(shorterThan(300)), "release, ", "search({})")
}

func TestShortResultIsDeclaredOrObserved(t *testing.T) {
	srv := server("srv", "declared", "observed", "unknown")
	srv.Tools[0].OutputSchema = json.RawMessage(`{"properties":{"id":{"type":"integer"},"title":{"type":"string"}},"required":["id"]}`)
	shape, _ := catalog.Learn(nil, []byte(`[{"open":true}]`))
	c := catalog.New(catalog.Source{Servers: []*catalog.Server{srv}, Observed: func(id string) *catalog.Shape {
		return map[string]*catalog.Shape{"srv/observed": shape}[id]
	}})
	for i, want := range []string{"{id: number, title?}", "{open: boolean}[]", ""} {
		if got := c.ShortResult(srv.Tools[i]); got != want {
			t.Errorf("%s gives %q, want %q", srv.Tools[i].Name, got, want)
		}
	}
}
