package catalog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"codemode/catalog"
	"codemode/internal/testkit/expect"
)

func workplace() *catalog.Catalog {
	return of(
		server("browser", "take_screenshot: Take a screenshot of the page.", "navigate_page: Go to a URL.", "click: Click an element on the page."),
		server("files", "delete_directory: Delete a directory.", "read_file: Read a file.", "list_directory: List a directory.", "getHTTPStatus: Check a link."),
		server("git-hub", "create_pull_request: Propose a change.", "list_pull_requests: List proposals.", "merge_pull_request: Merge a pull request.",
			"get_pull_request: Get a pull request.", "close_pull_request: Close a pull request.", "review_pull_request: Review a pull request.",
			"read_file: Read a file of a repository.", "push: Push a branch.", "push_all: Push, push and push."),
		server("chat", "send: Send a message to a channel.", "keyvault_list: Secrets.", "data_source: Where rows come from."),
		server("склад", "остатки: Показывает остатки товаров на складе."),
		server("asia", "train: 查询火车余票信息", "rain: 明日の降水確率を調べます"),
	)
}

func TestRanking(t *testing.T) {
	c := workplace()
	for query, want := range map[string]string{
		"screenshots":           "browser/take_screenshot",
		"screnshot":             "browser/take_screenshot",
		"scerenshot":            "browser/take_screenshot",
		"mrege":                 "git-hub/merge_pull_request",
		"navigaet":              "browser/navigate_page",
		"ＳＣＲＥＥＮＳＨＯＴ":            "browser/take_screenshot",
		"http status":           "files/getHTTPStatus",
		"remove a folder":       "files/delete_directory",
		"удалить папку":         "files/delete_directory",
		"createPullRequest":     "git-hub/create_pull_request",
		"push":                  "git-hub/push",
		"read a file in github": "git-hub/read_file",
		"key vault":             "chat/keyvault_list",
		"datasource":            "chat/data_source",
		"сколько товара на складах":    "склад/остатки",
		"帮我查一下火车票":                     "asia/train",
		"降水確率は？":                       "asia/rain",
		"use chat.send to tell others": "chat/send",
	} {
		if hits := c.Search(catalog.Query{Text: query}).Hits; len(hits) == 0 || hits[0] != want {
			t.Errorf("%s: got %q, want %s first", query, hits, want)
		}
	}
}

func TestEachIntentIsServed(t *testing.T) {
	for _, query := range []string{
		"merge the pull request, take a screenshot and then send a message",
		"merge pull request screenshot send message",
	} {
		hits := workplace().Search(catalog.Query{Text: query, Limit: 3}).Hits
		slices.Sort(hits)
		equal(t, hits, "browser/take_screenshot", "chat/send", "git-hub/merge_pull_request")
	}
}

func TestExactNames(t *testing.T) {
	c := workplace()
	for _, query := range []string{"git_hub.push files.read_file", "git-hub/push, `files.read_file`", `git_hub["push"] files.read_file.text() git_hub.push`} {
		equal(t, c.Search(catalog.Query{Text: query, Limit: 1}).Hits, "git-hub/push", "files/read_file")
	}
	expect.Contains(t, c.Search(catalog.Query{Text: "files.raed_file"}).Text, `There is no tool "files.raed_file". Nearest: read_file`)
	expect.Lacks(t, c.Search(catalog.Query{Text: "open chat.example.com"}).Text, "There is no tool")
}

func TestServerFilter(t *testing.T) {
	c := workplace()
	for _, name := range []string{"git-hub", "git_hub", "GitHub"} {
		equal(t, c.Search(catalog.Query{Text: "read file", Server: name, Limit: 1}).Hits, "git-hub/read_file")
	}
	equal(t, c.Search(catalog.Query{Text: "browser.take_screenshot", Server: "chat"}).Hits)
	answer := c.Search(catalog.Query{Text: "read", Server: "flies"})
	if expect.Contains(t, answer.Text, "Nearest: files", "browser"); !answer.Failed {
		t.Error("an unknown server is no failure")
	}
}

func TestMissesSaySo(t *testing.T) {
	c := of(server("git", "push: Push a branch to the remote."), &catalog.Server{Name: "slow", Unavailable: "still starting"})
	for query, want := range map[string]string{"zygote horticulture": "Nothing matches", "the": "Nothing matches", "repair a remote control car": "weak"} {
		answer := c.Search(catalog.Query{Text: query})
		if expect.Contains(t, answer.Text, want, "Servers: git, slow", "slow (still starting)"); !answer.Miss || answer.Failed {
			t.Errorf("%s: %+v", query, answer)
		}
	}
	answer := c.Search(catalog.Query{Text: "push my branch"})
	if expect.Lacks(t, answer.Text, "weak", "Servers:"); answer.Miss {
		t.Error("a good match counts as a miss")
	}
	expect.Contains(t, of().Search(catalog.Query{Text: "anything"}).Text, "No servers")
	for _, query := range []catalog.Query{{Text: "a", Limit: -1}, {Text: strings.Repeat("a", 1<<17)}} {
		if answer := c.Search(query); !answer.Failed || !strings.Contains(answer.Text, "limit") {
			t.Errorf("bad input: %.200s", answer.Text)
		}
	}
}

func TestOverviewAndServer(t *testing.T) {
	git := server("git", "push: Push a branch. It may be slow.")
	git.Instructions = "Never force."
	c := catalog.New(catalog.Source{
		Servers: []*catalog.Server{git, server("chat", "send"), {Name: "dead", Unavailable: "exited with 1"}},
		Skills:  []*catalog.Skill{{Name: "release", Description: "Ship it."}},
		Rules:   []catalog.Rule{{Tools: []string{"git/*"}, Text: "Closed on Fridays.", Code: "frozen"}},
	})
	expect.Contains(t, c.Search(catalog.Query{}).Text, "git (1 tool)", "dead (exited with 1)", "release: Ship it.", "git/*: Closed on Fridays.", "frozen")
	expect.Contains(t, c.Search(catalog.Query{Server: "git"}).Text, "Never force.", "push: Push a branch.", "Closed on Fridays.")
	expect.Contains(t, c.Search(catalog.Query{Text: "push"}).Text, "instructions for git")
	expect.Lacks(t, c.Search(catalog.Query{Server: "chat"}).Text, "Fridays")
	expect.Contains(t, c.Search(catalog.Query{Server: "dead"}).Text, "exited with 1")
}

// readPages follows the notes from page 1 to the last, and joins what is between them.
func readPages(t *testing.T, c *catalog.Catalog, budget int, query func(page string) catalog.Query) (whole string) {
	t.Helper()
	for number := 1; ; number++ {
		q := query(fmt.Sprint("#", number))
		q.Budget, q.Count = budget, count
		answer := c.Search(q)
		if answer.Failed || count(answer.Text) > budget {
			t.Fatalf("page %d has %d tokens: %.300s", number, count(answer.Text), answer.Text)
		}
		page, note, more := strings.Cut(answer.Text, "\n[Page ")
		if whole += page; !more {
			q = query(fmt.Sprint("#", number+1))
			if q.Budget, q.Count = budget, count; number == 1 || !c.Search(q).Failed {
				t.Errorf("page %d should be the last of several", number)
			}
			return whole
		}
		expect.Contains(t, note, fmt.Sprintf(`#%d"})`, number+1))
	}
}

func TestLongListsArePaged(t *testing.T) {
	servers := newWriter(1).servers(2000)
	overview := readPages(t, of(servers...), 200, func(page string) catalog.Query { return catalog.Query{Server: page} })
	for _, s := range servers {
		expect.Contains(t, overview, catalog.Identifier(s.Name)+" (25 tools)")
	}
	tools := readPages(t, of(servers...), 100, func(page string) catalog.Query { return catalog.Query{Server: servers[0].Name + page} })
	expect.Contains(t, tools, servers[0].ToolNames()...)
}

func TestAnswersStayInTheBudget(t *testing.T) {
	w := newWriter(2)
	servers := w.servers(200)
	servers[0].Instructions = strings.Repeat("инструкция 说明 ", 500)
	skills := w.skills(20, servers)
	c := catalog.New(catalog.Source{Servers: servers, Skills: skills})
	for range 150 {
		tool := c.Tools()[w.IntN(200)]
		q := []catalog.Query{
			{Text: w.words(3, " "), Limit: w.IntN(100)}, {Text: tool.ID() + " " + c.Tools()[0].ID()}, {Text: tool.ID()}, {Text: "zygote"},
			{}, {Server: servers[0].Name}, {Server: "none"}, {Skill: skills[0].Name}, {Skill: "none"},
		}[w.IntN(9)]
		q.Budget, q.Count = 1+w.IntN(1<<w.IntN(12)), count
		answer := c.Search(q)
		if tokens := count(answer.Text); tokens > q.Budget || answer.Text == "" {
			t.Fatalf("%+v: %d tokens: %s", q, tokens, answer.Text)
		}
		for _, id := range answer.Hits {
			if _, name, _ := strings.Cut(id, "/"); q.Text != "" && q.Budget > 100 {
				expect.Contains(t, answer.Text, name+"(")
			}
		}
	}
}

func FuzzSearch(f *testing.F) {
	for _, seed := range []string{"push and read", `git_hub["push`, "files.read_file#2", "Я́ ﬁle 火", "\xff,;.", "/a ~/b c:\\d <e>"} {
		f.Add(seed, "")
	}
	c := workplace()
	f.Fuzz(func(t *testing.T, text, server string) {
		if answer := c.Search(catalog.Query{Text: text, Server: server, Budget: 300, Count: count}); answer.Text == "" || count(answer.Text) > 300 {
			t.Errorf("got %q", answer.Text)
		}
	})
}
