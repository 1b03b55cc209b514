package tokens

import (
	"encoding/xml"
	"strings"
	"testing"

	"codemode/internal/testkit/expect"
)

func TestEachTurnReadsAllThatCameBefore(t *testing.T) {
	talk := newConversation(1000, 20)
	talk.turn(30, 50)
	talk.turn(10, 0)
	// Cached: 1000*0.1 + 20*1.25, then 1020*0.1 + 80*1.25.
	want := Cost{Turns: 2, Definitions: 1000, Peak: 1110, Input: 1020 + 1100, Output: 40, CachedInput: 327, Weighted: 527}
	if talk.cost != want {
		t.Errorf("got %+v, want %+v", talk.cost, want)
	}
}

// reportOf has one task at 10, 20 and 30 tools, whose flat list costs 100 at each.
func reportOf(name string, costs ...int) *Report {
	r := &Report{Method: method(true), Definitions: []Definitions{{Name: name, Tools: 1, Flat: 10, AlwaysOn: 20}}}
	for i, n := range costs {
		flat, ours := Cost{Peak: 100, Input: 100, Weighted: 100}, Cost{Peak: n, Input: n, Weighted: n}
		task := TaskResult{Name: name, Ways: map[Way]Cost{Flat: flat, ToolSearch: flat, CodeMode: ours, WithSkill: ours}}
		r.Sizes = append(r.Sizes, Size{Tools: 10 * (i + 1), Tasks: []TaskResult{task}})
	}
	r.summarise()
	return r
}

func TestBreakEven(t *testing.T) {
	for want, costs := range map[string][]int{
		"wins at every size":      {90, 80, 70},
		"loses below 13 tools":    {130, 30, 20},
		"loses below 25 tools":    {90, 110, 90},
		"still loses at 30 tools": {130, 90, 110},
	} {
		if got := reportOf("task", costs...).breakEvenTable().Rows[0][1]; got != want {
			t.Errorf("%v: got %q, want %q", costs, got, want)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const name = "<script>a|b</script>"
	for _, r := range []*Report{reportOf(name), reportOf(name, 50), reportOf(name, 150, 50)} {
		var page, text strings.Builder
		expect.NoError(t, r.WriteHTML(&page))
		if got := page.String(); strings.Contains(got, "<script") || !strings.Contains(got, "<svg") || strings.Contains(got, "NaN") {
			t.Errorf("the page is %s", got)
		}
		if err := r.WriteText(&text); err != nil || !strings.Contains(text.String(), `a\|b`) {
			t.Errorf("the text is %s (%v)", &text, err)
		}
	}
}

func TestTheChartIsADocumentOfItsOwn(t *testing.T) {
	var svg strings.Builder
	expect.NoError(t, reportOf("task", 150, 50).WriteSVG(&svg))
	var chart struct {
		Lines []struct{} `xml:"polyline"`
	}
	if err := xml.Unmarshal([]byte(svg.String()), &chart); err != nil || len(chart.Lines) != 2*len(ways()) {
		t.Errorf("%d lines, %v", len(chart.Lines), err)
	}
	if reportOf("task", 50).WriteSVG(&svg) == nil {
		t.Error("one size made a chart")
	}
}
