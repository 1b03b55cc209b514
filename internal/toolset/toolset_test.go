package toolset

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"codemode/catalog"
	"codemode/metrics"
)

func TestAlwaysOnStaysWithinItsBudget(t *testing.T) {
	count := metrics.NewTokenizer().Count
	if fixed := count(AlwaysOn(Own(catalog.New(catalog.Source{}), count))); fixed > manualTokens {
		t.Errorf("the manual takes %d tokens, and %d are set aside", fixed, manualTokens)
	}
	random := rand.New(rand.NewPCG(1, 2))
	words := func(n int) string {
		pool := []string{"tickets", "\"quoted\"", "сборка", "查询", "a\\b", "x9z_q", "<b>", "release", "😀"}
		picked := make([]string, 1+random.IntN(n))
		for i := range picked {
			picked[i] = pool[random.IntN(len(pool))]
		}
		return strings.Join(picked, " ")
	}
	for _, size := range []struct{ servers, skills, most int }{{1, 0, 500}, {12, 0, 1000}, {600, 0, 1000}, {1, 40, 1500}, {600, 500, 1500}} {
		var source catalog.Source
		for i := range size.servers {
			server := &catalog.Server{Name: fmt.Sprint(words(2), i), Description: words(100)}
			for j := range 60 {
				server.Tools = append(server.Tools, &catalog.Tool{Server: server.Name, Name: fmt.Sprint(words(3), j), Description: words(20)})
			}
			source.Servers = append(source.Servers, server)
		}
		for i := range size.skills {
			source.Skills = append(source.Skills, &catalog.Skill{Name: fmt.Sprint("skill-", i), Description: words(100)})
		}
		if got := count(AlwaysOn(Own(catalog.New(source), count))); got > size.most {
			t.Errorf("%+v: %d tokens", size, got)
		}
	}
}

func TestPinnedNamesAreValidAndDistinct(t *testing.T) {
	long := "s/" + strings.Repeat("long", 30)
	pinned := []string{"git/push", "a/b_c", "a_b/c", "a/b.c", "服务/查询", "工具/搜索", long + "1", long + "2"}
	valid, seen := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`), map[string]bool{}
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
