package prose_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"codemode/internal/console/prose"
)

// outline writes nodes as tag(children), with text as it is.
func outline(nodes []*prose.Node) string {
	var out strings.Builder
	for _, node := range nodes {
		if node.Tag == "" {
			out.WriteString(node.Text)
		} else {
			out.WriteString(strings.TrimSpace(node.Tag+" "+node.Href) + "‹" + outline(node.Children) + "›")
		}
	}
	return out.String()
}

func TestMarkdownIsSet(t *testing.T) {
	for source, want := range map[string]string{
		"## Tides\nThe **moon** *pulls* `it`.":           "h3‹mark‹## ›Tides›p‹The strong‹moon› em‹mark‹*›pullsmark‹*›› code‹mark‹`›itmark‹`››.›",
		"7. a\n7. b\n   - c\n\n12) d":                    "ul‹li‹marker‹7.›div‹p‹a›››li‹marker‹7.›div‹p‹b›ul‹li‹marker‹-›div‹p‹c›››››››ul‹li‹marker‹12)›div‹p‹d››››",
		"a | b\n--|:-:\n1 | `x\\|y`\n| | - |\n3|4|5":     "table‹tr‹th‹a›th‹b››tr‹td‹1›td‹code‹mark‹`›x\\|ymark‹`››››tr‹td‹›td‹-››tr‹td‹3›td‹4›td‹5›››",
		"```sh\n\n  rm *.tmp\n```\nend":                  "small‹sh›pre‹\n  rm *.tmp\n›p‹end›",
		"1. Run:\n   ```\n   a\n     b\n   ```":          "ul‹li‹marker‹1.›div‹p‹Run:›pre‹a\n  b\n››››",
		"> a\n> b":                                       "blockquote‹p‹mark‹> ›a\nmark‹> ›b››",
		"a\n\n---\nb":                                    "p‹a›hr‹---›p‹b›",
		"[a **b**](https://x.example/a_(b)) ![c](d.png)": "p‹a https://x.example/a_(b)‹a strong‹b›› !mark‹[›cite‹c›mark‹]›small‹(d.png)››",
		"[a](javascript:b)":                              "p‹mark‹[›cite‹a›mark‹]›small‹(javascript:b)››",
	} {
		if got := outline(prose.Set(source)); got != want {
			t.Errorf("%q\n got %q\nwant %q", source, got, want)
		}
	}
}

func TestWhatOnlyLooksLikeMarkdownStaysAsItIs(t *testing.T) {
	for _, source := range []string{
		"rm *.tmp *.bak", "2*3*4 and 2**3**4", "src/**/a/**/b", "**/*.go and **/*.js", "__init__.py and _a_", "f(**a, **b)",
		`\\host\share\*.txt`, "a &amp; b &#35;", "<b>a</b> <!-- b --> <https://x.example>", "[1]: https://x.example \"title\"",
		"[a](https://x.example \"title\")", "[](https://x.example)", "title\n=====", "a  b\n   c\\\nd", "  a[0][1]",
		`glob "**" or "**"`, `pass **kwargs to glob("**")`, "the operators (**) and (**)", "ignore **build/** here",
	} {
		if got := outline(prose.Set(source)); got != "p‹"+source+"›" {
			t.Errorf("%q became %q", source, got)
		}
	}
}

// spelling is a pattern for all sources that nodes could stand for, without their white space.
func spelling(nodes []*prose.Node) string {
	var out strings.Builder
	for i, node := range nodes {
		inner := regexp.QuoteMeta(squeeze(node.Text)) + spelling(node.Children)
		switch node.Tag {
		case "strong":
			inner = `\*\*` + inner + `\*\*`
		case "a":
			inner = `\[` + inner + `\]\(` + regexp.QuoteMeta(node.Href) + `\)`
		case "small", "pre":
			inner = "(?:```+)?" + inner + "(?:```+)?"
		case "th", "td":
			inner = `\|?` + inner + `\|?`
		case "tr":
			if i == 0 {
				inner += `[-|:]*`
			}
		}
		out.WriteString(inner)
	}
	return out.String()
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func checkNothingIsLost(t *testing.T, source string) {
	t.Helper()
	nodes := prose.Set(source)
	if !regexp.MustCompile("^" + spelling(nodes) + "$").MatchString(squeeze(source)) {
		t.Fatalf("%q became %q", source, outline(nodes))
	}
}

// Every character is shown, in order, but for the punctuation of bold text, web links, fences and tables.
func TestNothingIsChangedOrDropped(t *testing.T) {
	pieces := []string{"\n", "\n", "\n", "\n\n", "\r\n", " ", " ", "    ", "\t", "word", "é", "語", "7", "*", "**", "***", "_", "__", "`", "``", "```", "~~~",
		"# ", "### ", " #", "> ", "- ", "+ ", "* ", "1. ", "09) ", "---", "===", "|", " | ", "\n|-|-|\n", "a|b\n-|-\n", ":", "\\", "&amp;", "<b>", "<!--", "-->",
		"[", "]", "(", ")", "![", "](https://x.example)", "](a.md)", "](https://x.example 'title')", "[1]: ", "*.tmp", "**bold**", "key: ", "/"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		var source strings.Builder
		for range 1 + random.IntN(30) {
			source.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkNothingIsLost(t, source.String())
	}
}

var intricate = []string{">", "- ", "[a](", "[", "*a ", "**a *", "|-", "a|", "`a``", "a|b\n-|-\n"}

func TestIntricateTextIsShownAsItIs(t *testing.T) {
	for _, source := range []string{strings.Repeat(">", 5000), strings.Repeat("[a](", 20_000), strings.Repeat("word ", 50_000),
		strings.Repeat("a|", 2000) + "\n" + strings.Repeat("-|", 2000) + strings.Repeat("\nb", 2000)} {
		if got := outline(prose.Set(source)); got != "pre‹"+source+"›" {
			t.Errorf("%.20q became %.40q", source, got)
		}
	}
	checkNothingIsLost(t, strings.Repeat("*a ", 100)+strings.Repeat("b* ", 100))
}

// BenchmarkSet sets the texts that cost the parser most, at sizes around the limits.
func BenchmarkSet(b *testing.B) {
	for _, piece := range intricate {
		b.Run(piece, func(b *testing.B) {
			for b.Loop() {
				for _, size := range []int{10_000, 25_000, 200_000} {
					prose.Set(strings.Repeat(piece, size/len(piece)))
				}
			}
		})
	}
}
