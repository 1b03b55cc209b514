package catalog_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"codemode/catalog"
	"codemode/internal/testkit/expect"
)

func TestSpelling(t *testing.T) {
	c := of(
		server("chrome-devtools", "take_screenshot", "get-user", "get_user", "a.b", "a-b", "2fa", "delete", "查询", "issues/create"),
		server("console", "log"), server("class", "list"), server("x-y", "one"), server("x.y", "one"),
	)
	var got []string
	for _, tool := range c.Tools() {
		got = append(got, c.Spelling(tool))
	}
	equal(t, got, "chrome_devtools.take_screenshot", `chrome_devtools["get-user"]`, "chrome_devtools.get_user",
		`chrome_devtools["a.b"]`, `chrome_devtools["a-b"]`, "chrome_devtools._2fa", "chrome_devtools.delete",
		"chrome_devtools.查询", "chrome_devtools.issues_create", "console_.log", "class_.list",
		`codemode.call("x-y/one"`, `codemode.call("x.y/one"`)
	expect.Contains(t, c.Signature(c.Tool("x-y", "one")), `codemode.call("x-y/one"): Promise`)
	if c.Tool("chrome_devtools", "a_b") != nil || c.Server("x_y") != nil {
		t.Error("a spelling that two names share reached one of them")
	}
}

func TestNamesNeverReachAnother(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "b", "_", "-", ".", "/", "1", "я", " ", "if", "JSON", "\n"}
	identifier := regexp.MustCompile(`^[\pL_$][\pL\pN_$]*$`)
	for range 2000 {
		list := make([]string, 1+random.IntN(8))
		for i := range list {
			for range random.IntN(4) {
				list[i] += pieces[random.IntN(len(pieces))]
			}
		}
		for isServer, names := range map[bool]*catalog.Names{false: catalog.NewNames(list), true: catalog.NewServerNames(list)} {
			for _, name := range list {
				if got, ok := names.Resolve(name); !ok || got != name {
					t.Fatalf("%q: the original %q reaches %q", list, name, got)
				}
				spelling, ok := names.Spelling(name)
				reached, _ := names.Resolve(spelling)
				if ok && (reached != name || !identifier.MatchString(spelling) || isServer && catalog.Reserved(spelling)) {
					t.Fatalf("%q: %q is spelt %q, which reaches %q", list, name, spelling, reached)
				}
				id := catalog.Identifier(name)
				if other, ok := names.Resolve(id); ok && other != name && !slices.Contains(list, id) {
					t.Fatalf("%q: the identifier of %q reaches %q", list, name, other)
				}
			}
		}
	}
}

func FuzzMatch(f *testing.F) {
	for _, seed := range [][2]string{{"git/*", "git/a/b"}, {"*", ""}, {"a*a", "a"}, {"*/get_*_x", "s/get_a_x_x"}, {"a?[b]", "a?[b]"}, {"a**b*", "ab"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, glob, id string) {
		pattern, err := regexp.Compile(`(?s)\A` + strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*") + `\z`)
		if err == nil && !strings.ContainsRune(glob+id, '\ufffd') && catalog.Match(glob, id) != pattern.MatchString(id) {
			t.Errorf("Match(%q, %q) = %v", glob, id, catalog.Match(glob, id))
		}
	})
}
