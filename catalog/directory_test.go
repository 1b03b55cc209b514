package catalog_test

import (
	"encoding/json"
	"testing"

	"codemode/catalog"
	"codemode/internal/testkit/expect"
)

func TestDirectoryStaysInTheBudget(t *testing.T) {
	w := newWriter(3)
	servers := w.servers(15000)
	skills := w.skills(500, servers)
	for _, size := range [][2]int{{1, 0}, {1, 3}, {12, 12}, {40, 40}, {100, 0}, {600, 500}} {
		for _, budget := range []catalog.DirectoryBudget{{Servers: 5}, {Servers: 100, Skills: 500}, {Servers: 600, Skills: 500}} {
			text := catalog.New(catalog.Source{Servers: servers[:size[0]], Skills: skills[:size[1]]}).Directory(budget, count)
			quoted, _ := json.Marshal(text)
			most := budget.Servers + min(1, size[1])*budget.Skills
			if max(count(text), count(string(quoted))) > most {
				t.Errorf("%v, %+v: %d tokens", size, budget, count(string(quoted)))
			}
			if budget.Servers == 600 {
				expect.Contains(t, text, catalog.Identifier(servers[0].Name))
			}
			if budget.Servers == 600 && size[0] == 600 {
				expect.Contains(t, text, "600 servers with 15000 tools", "search({})", skills[0].Name)
			}
		}
	}
}

func TestSmallDirectoryNeedsNoTokenizer(t *testing.T) {
	servers := append(newWriter(4).servers(11*25), server("chrome-devtools", "take_screenshot", "navigate_page", "close_page"))
	c := catalog.New(catalog.Source{Servers: servers, Skills: []*catalog.Skill{{Name: "release", Description: "Выпуск\nверсии"}}})
	text := c.Directory(catalog.DirectoryBudget{Servers: 600, Skills: 500}, func(string) int { t.Fatal("tokens were counted"); return 0 })
	expect.Contains(t, text, "chrome_devtools (3): page", "screenshot", "release: Выпуск версии")
}
