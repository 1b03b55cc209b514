package console_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

const paymentSchema = `{"type":"object","additionalProperties":true,"required":["id"],"properties":{"id":{"type":"integer"},"note":{"type":"string"},"urgent":{"type":"boolean"},
	"payer":{"$ref":"#/$defs/person"},"lines":{"type":"array","items":{"type":"object","required":["sku"],"properties":{"sku":{"type":"string"}}}},
	"limit":{"anyOf":[{"type":"integer"},{"type":"object","properties":{"daily":{"type":"number"}}}]}},
	"oneOf":[{"required":["by","card"],"properties":{"by":{"const":"card"},"card":{"type":"string"}}},
		{"required":["by","iban"],"properties":{"by":{"const":"bank"},"iban":{"type":"string"}}}],
	"$defs":{"person":{"type":"object","required":["name"],"properties":{"name":{"type":"string"},"boss":{"$ref":"#/$defs/person"},
		"home":{"type":"object","properties":{"city":{"type":"string"}}}}}}}`

func tryPayment(t *testing.T) (*fixture, *tab) {
	f := prepare(t)
	f.addTool("pay", "", paymentSchema, "Paid.")
	f = f.start(oneServer)
	b := f.open()
	b.try("mock/pay")
	return f, b
}

// sends presses Run, and checks the arguments that reach the server.
func (b *tab) sends(f *fixture, want string) {
	b.t.Helper()
	before := len(f.mock.Called("pay"))
	b.click("dialog button | Run")
	b.see(".answer | Paid.")
	testkit.Eventually(b.t, "the call arrives", func() bool { return len(f.mock.Called("pay")) > before })
	if got := f.mock.Called("pay")[before]; got != want {
		b.t.Errorf("sent %s\nwant %s", got, want)
	}
}

func (b *tab) mode(name string) {
	b.t.Helper()
	b.click("[aria-label=Mode] button | " + name)
}

func TestNestedFieldsAndThoseOfAUnionShow(t *testing.T) {
	f, b := tryPayment(t)
	b.fill(field("id")+"input", "9223372036854775807")
	b.click(field("by") + ".chip | bank")
	b.see(".problems | needs card, or iban", field("iban")+`| only with by = "bank"`)
	b.fill(field("iban")+"textarea", "NO93")
	b.fill(field("city")+"textarea", "Oslo")
	b.see(".problems | payer.name is missing")
	b.fill(field("name")+"textarea", "A")
	b.click(field("boss") + "button | Show its fields")
	b.fill(field("boss")+field("name")+"textarea", "B")
	b.click(field("lines") + "button | Add an item")
	b.fill(field("sku")+"textarea", "x")
	b.click(field("limit") + ".segments button | object")
	b.fill(field("daily")+"input", "1.50")
	b.sends(f, `{"id":9223372036854775807,"by":"bank","payer":{"name":"A","boss":{"name":"B"},"home":{"city":"Oslo"}},"lines":[{"sku":"x"}],"limit":{"daily":1.50},"iban":"NO93"}`)
}

func TestEditsSurviveEachChangeOfMode(t *testing.T) {
	f, b := tryPayment(t)
	b.fill(field("note")+"textarea", "first")
	b.mode("JSON")
	b.until(`one(".editor").value.includes("first")`)
	b.fill(".editor", `{"id":9007199254740993,"by":"card","card":"a\r\nb","note":"second","unforeseen":[1e400],"payer":{"name":""}`)
	b.mode("Form")
	b.see(".problems | mend or clear it", "[aria-pressed=true] | JSON")
	b.click(".editor")
	b.do(chromedp.KeyEvent(kb.End, chromedp.KeyModifiers(2)), chromedp.KeyEvent("}"))
	b.mode("Form")
	b.until(`one(%s).value === "second"`, field("note")+"textarea")
	b.fill(field("note")+"textarea", "third")
	b.fill(field("unforeseen")+"textarea", "[1e40")
	b.mode("JSON")
	b.see(".problems | unforeseen is not valid JSON; mend", "[aria-pressed=true] | Form")
	b.fill(field("unforeseen")+"textarea", "[null]")
	const want = `{"id":9007199254740993,"by":"card","note":"third","payer":{"name":""},"card":"a\r\nb","unforeseen":[null]}`
	b.sends(f, want)
	b.mode("JSON")
	b.until(`one(".editor").value.replace(/\s/g, "") === %s`, want)
}

func TestEmptyValuesCanBeSentAndUnset(t *testing.T) {
	f, b := tryPayment(t)
	b.fill(field("id")+"input", "1")
	b.click(field("by") + ".chip | card")
	b.click(field("card") + `button | Send ""`)
	b.click(field("urgent") + "button | Send false")
	b.click(field("lines") + "button | Send []")
	b.see(field("card")+`| sent as ""`, field("note")+"| not sent")
	b.sends(f, `{"id":1,"by":"card","urgent":false,"lines":[],"card":""}`)
	b.click(field("urgent") + "[role=switch]")
	b.see(field("urgent") + "| sent as true")
	b.click(field("urgent") + "button | Unset")
	b.click(field("lines") + "button | Unset")
	b.sends(f, `{"id":1,"by":"card","card":""}`)
}

// randomJSON makes seeded JSON texts of the kinds that parsing would change.
const randomJSON = `
let seed = 7;
const pick = (list) => list[(seed = seed * 48271 %% 2147483647) %% list.length];
const several = (make) => Array.from({length: pick([0, 1, 2, 3, 4])}, make).join();
const object = (keys, leaves, depth = 0) => "{" + several(() => JSON.stringify(pick(keys)) + ":" + any(keys, leaves, depth + 1)) + "}";
const any = (keys, leaves, depth) => pick([0, 0, 1]) === 0 || depth > 2 ? pick(leaves)
  : pick([0, 1]) ? object(keys, leaves, depth) : "[" + several(() => any(keys, leaves, depth + 1)) + "]";`

func TestAnyJSONComesBackFromTheForm(t *testing.T) {
	_, b := tryPayment(t)
	changed := value[[]string](b, `(async () => {`+randomJSON+`
	  const { argumentForm } = await import("./assets/servers/form.js");
	  const keys = ["id", "note", "urgent", "payer", "name", "boss", "home", "city", "lines", "sku", "limit", "by", "__proto__", "", "7"];
	  const leaves = ['""', '"card"', '"a\\r\\nb"', '"\\"},:["', "18446744073709551615", "-0", "1.50", "1e999", "true", "false", "null"];
	  const exact = (json) => JSON.stringify(JSON.parse(json, (_, value, { source }) => source ??
	    (Array.isArray(value) ? value : { members: Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1) })));
	  return Array.from({length: 500}, () => object(keys, leaves)).filter((json) => exact(argumentForm(JSON.parse(%s), json).json()) !== exact(json));
	})()`, paymentSchema)
	if len(changed) > 0 {
		t.Errorf("the form changed %d, such as %s", len(changed), changed[0])
	}
}

func TestLeavingTryWithdrawsItsApproval(t *testing.T) {
	f := serve(t, oneServer+needsApproval)
	b := f.open()
	waiting := func(want int) {
		t.Helper()
		testkit.Eventually(t, "the approvals change", func() bool {
			approvals, err := f.app.Runtime.Approvals(t.Context())
			expect.NoError(t, err)
			return len(approvals) == want
		})
	}
	for _, leave := range []func(){
		func() { b.click("dialog button | Stop"); b.see("dialog .notice | was cancelled") },
		func() { b.click("[aria-label=Close]"); b.see("#status | was cancelled") },
		func() { b.do(chromedp.Reload()) },
	} {
		b.try("mock/write")
		b.fill(field("item")+"textarea", "milk")
		b.click("dialog button | Run")
		b.click(".question button | Yes")
		b.see(".answer | Waits for approval")
		waiting(1)
		b.miss("[aria-busy=true]")
		leave()
		waiting(0)
	}
	if calls := f.mock.Called("write"); len(calls) > 0 {
		t.Errorf("calls: %q", calls)
	}
}
