package console_test

import (
	"fmt"
	"testing"

	"codemode/internal/testkit"
)

func TestFormattedShowsWhatWasSaid(t *testing.T) {
	cases := []struct {
		answer string
		want   []string
	}{
		{"Run rm *.tmp *.bak in __pycache__ or C:\\a\\*b*", []string{".prose p | Run rm *.tmp *.bak in __pycache__ or C:\\a\\*b*"}},
		{`{"error":"denied","sources":[{"url":"https://a.example/","status":404}]}`, []string{"dt | error", ".sources dt | status", ".sources dd | 404"}},
		{`{"status":"failed","reasoning":"No."}`, []string{"dt | status", ".reasoning summary | reasoning"}},
		{`{"9":"12","1":12,"1":""}`, []string{`.fields | 9"12"1121""`}},
		{"Failed lines:\n\n14. a\n92. b\n92. c", []string{".prose ul | 14.a92.b92.c"}},
		{"See [3].\n\nSources:\n[3] https://a.example/\n[8] https://b.example/", []string{".sources | Sources:\n[3] https://a.example/\n[8] "}},
		{"# ports\nname: web\nports:\n- 80\n- 443\n---\nkind: x", []string{"pre | # ports\nname: web\nports:\n- 80\n- 443\n---\nkind: x"}},
		{"a | b\n--|--\n1 | 2 | 3", []string{"td | 3"}},
		{`"quoted"`, []string{`pre | "quoted"`}},
	}
	f := prepare(t)
	for i, one := range cases {
		f.addTool(fmt.Sprint("case", i), "", `{"type":"object"}`, one.answer)
	}
	b := f.start(oneServer).open()
	for i, one := range cases {
		b.try(fmt.Sprint("mock/case", i))
		b.click("dialog button | Run")
		b.see(".answer")
		b.miss(".answer [aria-busy]")
		for _, target := range one.want {
			b.see(".answer " + target)
		}
	}
}

// Whatever a value or a text holds, its words and numbers all show, in their order.
func TestFormattedKeepsEveryWord(t *testing.T) {
	b := serve(t, oneServer).open()
	changed := value[[]string](b, `(async () => {`+randomJSON+`
	  const { present } = await import("./assets/result/value.js");
	  const { h } = await import("./assets/lib/dom.js");
	  const keys = ["error", "status", "reasoning", "sources", "url", "title", "__proto__", "10", "2"];
	  const leaves = ['""', '"rm *.tmp *.bak"', '"https://a.example/1"', '"5. five"', "18446744073709551615", "1.50", "true", "null"];
	  const lines = ["# one", "two: 2", "  - three", "41. four", "7) five", "rm *.tmp *.bak", "| a | b |", "|-|-|", "", "> six", "Sources:", "[9] https://a.example/"];
	  const words = (text) => text.replace(/[^\w*.]/g, "");
	  const changed = [];
	  for (let i = 0; i < 300; i++) {
	    const text = i %% 2 ? any(keys, leaves, 0) : Array.from({length: 8}, () => pick(lines)).join("\n");
	    const shown = h("div", "", present(text));
	    while (shown.querySelector("[aria-busy]")) await new Promise((resolve) => setTimeout(resolve));
	    if (words(shown.textContent) !== words(text)) changed.push(text + " as " + shown.textContent);
	  }
	  return changed;
	})()`)
	if len(changed) > 0 {
		t.Errorf("%d were changed, such as %q", len(changed), changed[0])
	}
}

func TestASkillsTablesAndLinks(t *testing.T) {
	f := prepare(t)
	testkit.WriteFiles(t, f.dir, map[string]string{"skills/tides/SKILL.md": "---\nname: tides\ndescription: Read the tides.\n---\n" +
		"## Ports\n\nport | height\n:-- | --:\n[Oslo](https://sea.example/Oslo_(port)) | `1`\n\nSee [the chart](chart.md).\n"})
	b := f.start(oneServer + "skills: [./skills]\n").open()
	b.visit("Skills")
	b.click("summary | Read the skill")
	b.see(".prose th | height", ".prose td a[href='https://sea.example/Oslo_(port)'] | Oslo", ".prose cite | the chart", ".prose small | chart.md")
	b.miss(".prose .mark")
}
