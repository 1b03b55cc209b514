package console_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"codemode/internal/testkit/expect"
)

const bookingSchema = `{"type":"object","required":["guest","nights","room"],"$defs":{"room":{"type":"string","enum":["single","double"]}},"properties":{
	"breakfast":{"type":"boolean"},"parking":{"type":"boolean"},"guest":{"type":"string","description":"Who stays."},
	"nights":{"type":"integer","minimum":1},"card":{"anyOf":[{"type":"integer"},{"type":"null"}]},"room":{"$ref":"#/$defs/room"},
	"extras":{"type":"array","items":{"enum":["cot","towels",3]}},"address":{"type":"object"}}}`

func (b *tab) try(id string) {
	b.t.Helper()
	if value[bool](b, `!!one("dialog")`) {
		b.do(chromedp.KeyEvent(kb.Escape))
		b.miss("dialog")
	}
	b.click(b.find(id) + " .try")
	b.see("dialog .arguments")
}

func field(name string) string { return fmt.Sprintf("[data-field=%s] ", name) }

func TestTheFormFollowsTheSchema(t *testing.T) {
	f := prepare(t)
	f.addTool("book", "Book a room.", bookingSchema, "Booked.")
	f = f.start(oneServer)
	b := f.open()
	b.try("mock/book")
	b.until(`all(".star").map((e) => e.closest(".field").dataset.field).sort().join() === "guest,nights,room"`)
	b.see(".problems | guest is missing", ".problems | room is missing", "dialog button:disabled | Run", field("guest")+"| Who stays.")

	b.fill(field("guest")+"textarea", `Guest "A"`)
	b.click(field("room") + "button | single")
	b.click(field("room") + "button | double")
	for text, problem := range map[string]string{"1.5": "must be a whole number", "0": "must be at least 1", "1e": "is not a number"} {
		b.fill(field("nights")+"input[type=number]", text)
		b.see(".problems | nights "+problem, "dialog button:disabled | Run")
	}
	b.fill(field("nights")+"input", "02")
	b.fill(field("card")+"input[type=number]", "9007199254740993")
	b.click(field("breakfast") + "[role=switch]")
	b.click(field("extras") + "button | cot")
	b.click(field("extras") + "button | 3")
	b.fill(field("address")+"textarea", `{"city":`)
	b.see(".problems | address is not valid JSON")
	b.do(chromedp.KeyEvent(`"Oslo"}`))
	b.click("dialog button | Run")
	b.see(".answer .prose | Booked.")
	calls := f.mock.Called("book")
	expect.Contains(t, fmt.Sprint(calls), `"guest":"Guest \"A\""`, `"nights":2`, `"room":"double"`, `"card":9007199254740993`, `"breakfast":true`, `"extras":["cot",3]`, `"address":{"city":"Oslo"}`)
	expect.Lacks(t, fmt.Sprint(calls), "parking")
}

func TestJSONModeSendsWhatIsTyped(t *testing.T) {
	f := serve(t, oneServer)
	b := f.open()
	b.try("mock/echo")
	b.see("dialog [aria-pressed=true] | JSON")
	b.fill("dialog .editor", `{"z":`)
	b.see(".problems | not a JSON object", "dialog button:disabled | Run")
	const typed = `{"z":1.50,"id":12345678901234567890,"a":{"b":[null]}}`
	b.fill("dialog .editor", typed)
	b.click("dialog button | Run")
	b.see(".answer .fields dd | 12345678901234567890", ".answer .fields pre | \"b\": [")
	if calls := f.mock.Called("echo"); len(calls) != 1 || calls[0] != typed {
		t.Errorf("sent %q", calls)
	}
	expect.Contains(t, b.copied(".answer"), "12345678901234567890")
}

func TestAToolThatWritesAsksFirstAndGatesHold(t *testing.T) {
	f := serve(t, oneServer+"gates: [{tools: [mock/push], after: [mock/show_diff], code: unreviewed}]\n")
	b := f.open()
	b.try("mock/write")
	b.fill(field("item")+"textarea", "milk")
	b.click("dialog button | Run")
	b.click(".question button | Cancel")
	b.click("dialog button | Run")
	b.see(".question | may change data")
	if len(f.mock.Called("write")) > 0 {
		t.Fatal("it ran before the answer")
	}
	b.click(".question button | Yes")
	b.see(".answer dd | milk")

	b.try("mock/push")
	b.fill(field("branch")+"textarea", "main")
	b.click("dialog button | Run")
	b.click(".question button | Yes")
	b.see(".answer .badge.bad | unreviewed")

	// What the person has seen opens no gate for the agent.
	b.try("mock/show_diff")
	b.click("dialog button | Run")
	b.see(".answer | one line")
	if code := f.agent("").Execute(t, "await mock.push({branch: 'main'})").Run("error"); code != "unreviewed" || len(f.mock.Called("push")) > 0 {
		t.Errorf("the agent's push ended with %q", code)
	}
}

func TestEachKindOfResult(t *testing.T) {
	f := prepare(t)
	const open = `{"type":"object"}`
	f.addTool("essay", "", open, "<think>Let me see.</think>\n## Tides\nThe **moon** pulls, see https://sea.example/tides.\n\n- one\n- two\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\nSources:\n[1] https://moon.example/")
	f.addTool("research", "", open, `{"answer":"It is *so*.","reasoning":"Because.","citations":[{"title":"A paper","url":"https://papers.example/1"}]}`)
	f.addTool("patch", "", open, "diff --git a/x b/x\n-  old\n+  new")
	f.addTool("leak", "", open, "The key is "+secret)
	b := f.start(script("mcpServers: {mock: {url: MOCK, headers: {X-Key: %s}, budgets: {rows: 300}}}", secret)).open()
	run := func(tool, argument, text string) {
		t.Helper()
		b.try("mock/" + tool)
		if argument != "" {
			b.fill(field(argument)+":is(input, textarea)", text)
		}
		b.click("dialog button | Run")
		if value[bool](b, `!!one(".question")`) {
			b.click(".question button | Yes")
		}
	}
	run("essay", "", "")
	b.see(".prose h3 | Tides", ".prose strong | moon", ".prose a[href='https://sea.example/tides']", ".prose li | two", ".prose td | 2", ".sources a[href='https://moon.example/']", ".cost | of 6,000 tokens")
	b.miss(".answer-body > .prose | Let me see", ".answer-body > .prose | Sources")
	b.see(".reasoning p | Let me see.")
	b.click(".answer button | Raw")
	b.see(".answer pre | <think>")

	run("research", "", "")
	b.see(".answer dt | answer", ".prose em | so", ".reasoning | Because.", ".sources a[href='https://papers.example/1']", ".sources dd | A paper")
	run("patch", "", "")
	b.see(".answer pre | -  old")
	run("leak", "", "")
	b.see(".answer | The key is [redacted]")
	run("take_screenshot", "", "")
	b.until(`one(".answer img")?.naturalWidth === 1`)
	b.see(".answer .prose | Taken.")
	b.miss(".answer | attached")
	run("fail", "message", "No such luck")
	b.see(".answer .code.bad | No such luck")
	run("rows", "n", "500")
	b.see(".cost | of 300 tokens", ".cost | Cut to fit")
	run("sleep", "ms", "600000")
	b.see("dialog .running | Running")
}
