package catalog_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"codemode/catalog"
	"codemode/catalog/meaning"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

func TestLesserHitsTakeOneLine(t *testing.T) {
	git := server("git", "push: Push a branch. It may be slow.", "delete_branch: Delete a branch. It cannot be undone.")
	git.Tools[1].Destructive = true
	git.Tools[1].InputSchema = json.RawMessage(`{"properties":{"name":{"type":"string","description":"Without refs/heads"}}}`)
	git.Tools[1].OutputSchema = json.RawMessage(`{"required":["left"],"properties":{"left":{"type":"number"}}}`)
	c := catalog.New(catalog.Source{Servers: []*catalog.Server{git}, Rules: []catalog.Rule{{Tools: []string{"git/del*"}, Text: "Ask first: ask.", Code: "ask"}}})
	expect.Contains(t, c.Search(catalog.Query{Text: "push my branch"}).Text, "It may be slow.\ngit.push(): Promise<unknown>\n\n"+
		"// Rule: Ask first: ask.\ngit.delete_branch({name?}): Promise<{left: number}> // Delete a branch. It cannot be undone (destructive)")
}

func TestCommentsThatRepeatANameAreDropped(t *testing.T) {
	for member, isKept := range map[string]bool{
		"owner: Repository owner": false, "pullNumber: The pull number.": false, "title: Tool title": false,
		"timeout: Timeout in seconds": true, "user: User id": true, "path: Absolute path": true, "where: owner/repo": true, "draft: Not a draft": true,
	} {
		name, description, _ := strings.Cut(member, ": ")
		c, tool := withSchema(`{"properties":{"repo":{},"id":{},"` + name + `":{"type":"string","description":"` + description + `"}}}`)
		if strings.Contains(c.Signature(tool), description) != isKept {
			t.Errorf("%s: got %s", member, c.Signature(tool))
		}
	}
}

func TestRoutineParametersSayLess(t *testing.T) {
	cloud := &catalog.Server{Name: "cloud"}
	for i := range 12 {
		schema := `{"required":["a"],"properties":{"a":{"description":"Needed"},"b":{"description":"Seldom of use"},"c":{},"d":{},"own%d":{"description":"Special"}}}`
		cloud.Tools = append(cloud.Tools, &catalog.Tool{Server: "cloud", Name: fmt.Sprint("list_", i), InputSchema: fmt.Appendf(nil, schema, i)})
	}
	ranked := of(cloud).Search(catalog.Query{Text: "list"}).Text
	expect.Contains(t, ranked, "// Needed\n b?: unknown\n", "// Special", "In full", "cloud.list_4({a: unknown, own4?: unknown, /* 3 more optional */})")
	expect.Contains(t, of(cloud).Search(catalog.Query{Text: "cloud.list_4"}).Text, "Seldom of use")
}

func TestEachNeedIsRankedByItself(t *testing.T) {
	c := workplace()
	equal(t, c.Search(catalog.Query{Text: "merge a pull request; click\nchat.send", Limit: 1}).Hits, "git-hub/merge_pull_request", "browser/click", "chat/send")
	answer := c.Search(catalog.Query{Text: "list pull requests; zygote;"})
	if expect.Contains(t, answer.Text, `Only weak matches for "zygote".`, "Servers:"); len(answer.Hits) != 3 {
		t.Errorf("got %q", answer.Hits)
	}
}

func TestAKindOfWorkLeadsToItsServers(t *testing.T) {
	c := of(server("postgres", "run: Run a statement."), server("mysql", "run: Run one."))
	equal(t, slices.Sorted(slices.Values(c.Search(catalog.Query{Text: "database"}).Hits)), "mysql/run", "postgres/run")
	equal(t, c.Search(catalog.Query{Text: "mysql"}).Hits, "mysql/run")
}

func TestUsedToolsRiseAndDeprecatedOnesSink(t *testing.T) {
	c := of(server("s", "old: Send a letter. DEPRECATED: use post.", "post: Send a letter to a friend.", "mail: Send a letter to an aunt.", "audit: List deprecated APIs."))
	equal(t, c.Search(catalog.Query{Text: "letter"}).Hits, "s/post", "s/mail", "s/old")
	equal(t, c.Search(catalog.Query{Text: "letter", Used: []string{"s/mail", "s/old", "gone/tool"}}).Hits, "s/mail", "s/post", "s/old")
	equal(t, c.Search(catalog.Query{Text: "letter to a friend", Used: []string{"s/mail"}, Limit: 1}).Hits, "s/post")
	equal(t, c.Search(catalog.Query{Text: "old"}).Hits, "s/old")
	expect.Contains(t, c.Search(catalog.Query{Text: "letter"}).Text, "s.old() // Send a letter. DEPRECATED: use post")
}

func TestTwinsAreToldApart(t *testing.T) {
	tools := []string{"read_file: Read a file.", "write_file: Write a file."}
	docs, code := server("docs", tools...), server("code", tools...)
	source := catalog.Source{Servers: []*catalog.Server{docs, code}, Rules: []catalog.Rule{{Tools: []string{"code/*"}, Text: "Closed.", Code: "shut"}}}
	query := catalog.Query{Text: "read a file in docs", Limit: 2}
	answer := catalog.New(source).Search(query)
	equal(t, answer.Hits, "docs/read_file", "code/read_file", "docs/write_file", "code/write_file")
	expect.Contains(t, answer.Text, "// Rule: Closed. Code: shut.\ncode.read_file(…) // The same", "ask the user")

	code.Description = "The product's sources"
	query.Places = func(server string) []string { return []string{"/bin/server", "/srv/" + server} }
	answer = catalog.New(source).Search(query)
	expect.Contains(t, answer.Text, "\ndocs: /srv/docs\ncode: The product's sources; /srv/code")
	expect.Lacks(t, answer.Text, "/bin/server", "ask the user")
	equal(t, catalog.New(source).Search(catalog.Query{Text: "read", Server: "code"}).Hits, "code/read_file")
}

func TestMissingModelChangesNothing(t *testing.T) {
	index := &catalog.Index{Model: meaning.Open(meaning.Options{Dir: t.TempDir()})}
	defer index.Model.Close()
	c, query := catalog.New(catalog.Source{Servers: workplace().Servers(), Index: index}), catalog.Query{Text: "read a file"}
	if got, want := c.Search(query).Text, workplace().Search(query).Text; got != want || c.Embed(t.Context()) == nil {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRealModelRanksByMeaning(t *testing.T) {
	servers := append(workplace().Servers(), server("maps", "elevation: Get the elevation of a point on the earth.", "directions: Directions between two points."))
	index := &catalog.Index{Model: meaning.Open(meaning.Options{Dir: testkit.SearchModel(t)})}
	defer index.Model.Close()
	c := catalog.New(catalog.Source{Servers: servers, Index: index, Skills: []*catalog.Skill{{Name: "onboarding", Description: "Set up accounts for a new employee."}}})
	expect.NoError(t, c.Embed(t.Context()))
	for query, want := range map[string]string{
		"height above sea level": "maps/elevation",
		"screnshot":              "browser/take_screenshot",
		"push":                   "git-hub/push",
		"удалить папку":          "files/delete_directory",
		"帮我查一下火车票":               "asia/train",
	} {
		if answer := c.Search(catalog.Query{Text: query}); len(answer.Hits) == 0 || answer.Hits[0] != want || len(answer.Skills) > 0 {
			t.Errorf("%s: got %q and %q, want %s first", query, answer.Hits, answer.Skills, want)
		}
	}
	equal(t, c.Search(catalog.Query{Text: "we hired a worker who needs logins"}).Skills, "onboarding")
	for _, query := range []string{"zygote horticulture", "read my horoscope"} {
		if answer := c.Search(catalog.Query{Text: query}); !answer.Miss {
			t.Errorf("%s is no miss: %s", query, answer.Text)
		}
	}

	// Another tenant's tools, in the same index, move nothing.
	query := catalog.Query{Text: "how high is this mountain", Limit: 10}
	before := c.Search(query).Text
	other := catalog.New(catalog.Source{Servers: []*catalog.Server{server("peaks", "height: How high a mountain is.")}, Index: index, Viewer: "other"})
	expect.NoError(t, other.Embed(t.Context()))
	equal(t, other.Search(query).Hits, "peaks/height")
	if after := c.Search(query).Text; after != before {
		t.Errorf("got %s, want %s", after, before)
	}
}
