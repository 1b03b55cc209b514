package toolset

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"codemode/catalog"
	"codemode/internal/testkit/expect"
	"codemode/metrics"
)

var count = metrics.NewTokenizer().Count

func TestAlwaysOnStaysWithinItsBudgetAndIsNeverCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pools := [][]string{
		{"tickets", "\"quoted\"", "сборка", "查询", "a\\b", "x9z_q", "<b>", "release", "😀"},
		{"organization", "configuration", "repository", "notification"},
	}
	for range 60 {
		pool := pools[random.IntN(len(pools))]
		words := func(n int) string {
			picked := make([]string, 1+random.IntN(n))
			for i := range picked {
				picked[i] = pool[random.IntN(len(pool))]
			}
			return strings.Join(picked, " ")
		}
		var source catalog.Source
		options := Options{Tokens: []int{LeastTokens, 1500, 1500, 6000}[random.IntN(4)], Count: count}
		for i := range []int{0, 1, 3, 12, 60, 300}[random.IntN(6)] {
			server := &catalog.Server{Name: fmt.Sprint(words(2), i), Description: words(100)}
			for j := range random.IntN(20) {
				schema := compact(map[string]any{"properties": map[string]any{words(3): map[string]any{"enum": strings.Fields(words(9))}}})
				tool := &catalog.Tool{Server: server.Name, Name: fmt.Sprint(words(3), j), Description: words(20), InputSchema: json.RawMessage(schema)}
				server.Tools = append(server.Tools, tool)
				if random.IntN(3) == 0 && len(options.Used) < 100 {
					options.Used = append(options.Used, tool.ID())
				}
			}
			source.Servers = append(source.Servers, server)
		}
		for i := range []int{0, 0, 5, 40, 500}[random.IntN(5)] {
			source.Skills = append(source.Skills, &catalog.Skill{Name: fmt.Sprint("skill-", i), Description: words(100)})
		}
		listing := NewConversation(options).Own(catalog.New(source), nil)
		search, execute := listing.Tools[0].Description, listing.Tools[1].Description
		tokens, most := count(listing.Text()), options.Tokens+min(len(source.Skills), 1)*SkillTokens
		if tokens > most || max(len(search), len(execute)) > maxText || len(listing.Instructions) > maxInstructions {
			t.Fatalf("%d tokens of %d, and texts of %d and %d bytes: %s", tokens, most, len(search), len(execute), listing.Text())
		}
		if len(source.Servers) > 0 && !strings.Contains(search, "ervers") || len(source.Skills) > 0 && !strings.Contains(search, "skill-0") {
			t.Fatalf("the servers or the skills are missing: %s", search)
		}
	}
}

// server has so many tools, named tool0 and up.
func server(name string, tools int) *catalog.Server {
	s := &catalog.Server{Name: name}
	for i := range tools {
		s.Tools = append(s.Tools, &catalog.Tool{Server: name, Name: fmt.Sprint("tool", i), Description: "Does its job. And more.",
			InputSchema: json.RawMessage(`{"properties":{"id":{"type":"integer"}},"required":["id"]}`)})
	}
	return s
}

func shown(c *Conversation, source catalog.Source, pinned ...string) string {
	return c.Own(catalog.New(source), pinned).Tools[1].Description
}

func servers(list ...*catalog.Server) catalog.Source { return catalog.Source{Servers: list} }

func TestSmallCatalogIsShownWhole(t *testing.T) {
	source := servers(server("git", 3), server("wiki", 2))
	source.Rules = []catalog.Rule{{Tools: []string{"git/tool2"}, Skill: "release"}}
	expect.Contains(t, shown(NewConversation(Options{Count: count}), source), allToolsTitle,
		"wiki.tool1({id: number}) // Does its job", "git.tool2({id: number}) // Does its job; first read skill release")
	expect.Lacks(t, shown(NewConversation(Options{Count: count}), source, "git/tool0"), "git.tool0")
}

func TestLargeCatalogShowsUsedToolsAndTheirSmallServers(t *testing.T) {
	source := servers(server("cloud", 900), server("git", 3), server("wiki", 2))
	if text := shown(NewConversation(Options{Count: count}), source); text != executeManual {
		t.Errorf("a caller with no history got %s", text)
	}
	c := NewConversation(Options{Count: count, Used: []string{"gone/tool0", "git/tool1", "cloud/tool7", "git/tool0"}})
	text := shown(c, source)
	expect.Contains(t, text, someToolsTitle, "cloud.tool7(", "git.tool1(", "git.tool2(")
	expect.Lacks(t, text, "cloud.tool8(")
	expect.Lacks(t, text, "wiki.")
	if got := c.Instructions(catalog.New(source)); !strings.HasPrefix(got, "git, cloud, wiki:") {
		t.Errorf("the instructions are %q", got)
	}
}

func TestBudgetCountsTheInstructionsThatWereGiven(t *testing.T) {
	c := NewConversation(Options{Count: count})
	given := c.Instructions(catalog.New(servers(server("removed_since", 0))))
	if counted := c.Own(catalog.New(servers(server("git", 1))), nil).Instructions; counted != given {
		t.Errorf("the client has %q, and %q was counted", given, counted)
	}
}

func TestSignaturesStayAsTheyWereShown(t *testing.T) {
	c, source := NewConversation(Options{Count: count}), servers(server("git", 3))
	first := shown(c, source)
	shape, _ := catalog.Learn(nil, []byte(`{"a":"","learnt":1,"z":""}`))
	source.Observed = func(string) *catalog.Shape { return shape }
	if again := shown(c, source); again != first {
		t.Errorf("%s became %s", first, again)
	}
	expect.Contains(t, shown(NewConversation(Options{Count: count}), source), "git.tool0({id: number}): {a, learnt: number, z}")

	expect.Lacks(t, shown(c, servers(server("git", 2))), "git.tool2")
	source.Servers = append(source.Servers, server("late", 1))
	expect.Contains(t, shown(c, source), first, "late.tool0(")
}

func TestPinnedNamesAreValidAndDistinct(t *testing.T) {
	long := "s/" + strings.Repeat("long", 30)
	pinned := []string{"git/push", "a/b_c", "a_b/c", "a/b.c", "服务/查询", "工具/搜索", long + "1", long + "2"}
	valid, seen := regexp.MustCompile(`^[A-Za-z0-9_-]{1,49}$`), map[string]bool{}
	for _, id := range pinned {
		name := PinnedName(id, pinned)
		if seen[name] || !valid.MatchString(name) {
			t.Errorf("%s became %s", id, name)
		}
		seen[name] = true
	}
	if !seen["git_push"] {
		t.Errorf("got %v", seen)
	}
}
