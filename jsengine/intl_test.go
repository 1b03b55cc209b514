package jsengine

import (
	"testing"
	"time"
)

// node_test.go has the thousands of cases. These need no Node, or differ from it on purpose.
func TestLocaleMethods(t *testing.T) {
	checkExpressions(t, []expression{
		{`["b", "Z", "f", "é", "A", "a", "_", "1"].sort((a, b) => a.localeCompare(b)).join("")`, `"_1aAbéfZ"`},
		{`["v10", "v9", "v0b", "v1.10", "v1.0", "v1.2"].sort(Intl.Collator(undefined, {numeric: true}).compare).join()`, `"v0b,v1.0,v1.2,v1.10,v9,v10"`},
		{`["a", "B", "c"].map((s) => ("x".repeat(1e5) + s).localeCompare("x".repeat(1e5) + "b", "en", {sensitivity: "base"}))`, `[-1,0,1]`},
		{`["".localeCompare, "".toLocaleUpperCase, 1n.toLocaleString, [].toLocaleString, new Date().toLocaleDateString].map((f) => f.name + f.length + f.prototype)`,
			`["localeCompare1undefined","toLocaleUpperCase0undefined","toLocaleString0undefined","toLocaleString0undefined","toLocaleDateString0undefined"]`},
		{`["0000-00-00", "0000-00-00 00:00:00", "2026-03-00"].map((text) => new Date(text).toLocaleString())`, `["Invalid Date","Invalid Date","Invalid Date"]`},
		{`["2".localeCompare(10), "null".localeCompare(null)]`, `[1,0]`},
		{`[1234567.8915, -0.5, 1e-7, NaN, 2n ** 64n].map((n) => n.toLocaleString())`, `["1,234,567.892","-0.5","0","NaN","18,446,744,073,709,551,616"]`},
		{`(1234.5).toLocaleString(["tlh", "de-DE"], {style: "currency", currency: "EUR"})`, "\"1.234,50\u00a0€\""},
		{`[1234.5, null, new Date(1e11)].toLocaleString("de")`, `"1.234,5,,3.3.1973, 09:46:40"`},
		{`[new Date(NaN).toLocaleDateString(), new Date(0).toLocaleString("default", {month: "long"})]`, `["Invalid Date","January"]`},
		{`["I".toLocaleLowerCase("tr"), "i".toLocaleUpperCase("tr-TR"), "I".toLocaleLowerCase("de"), "i".toLocaleUpperCase()]`, `["ı","İ","i","I"]`},
		{`Intl.NumberFormat.supportedLocalesOf(["de-CH", "tlh"])`, `["de-CH"]`},
		{`(() => { const o = {maximumFractionDigits: 0}, f = new Intl.NumberFormat("en", o); o.maximumFractionDigits = 2; return [1.5].map(f.format) })()`, `["2"]`},
	})
}

func TestALocaleIsRightOrAnError(t *testing.T) {
	checkRefusals(t, []expression{
		{`(1).toLocaleString("sw")`, "no data for the locale sw"},
		{`(1).toLocaleString("de-LU")`, "de-AT de-CH"},
		{`(1).toLocaleString("en_US")`, "is not a locale"},
		{`(1).toLocaleString("")`, "must be undefined, a tag"},
		{`(1).toLocaleString({style: "percent"})`, "options come after it"},
		{`(1).toLocaleString("en", {maxFractionDigits: 1})`, `no option "maxFractionDigits"`},
		{`(1).toLocaleString("en", {style: "currency"})`, "needs a code"},
		{`(1).toLocaleString("en-u-nu-arab")`, "only with the digits latn"},
		{`new Date(0).toLocaleString("ja-JP-u-ca-japanese")`, "-u-ca"},
		{`new Date(0).toLocaleString("en", {timeZone: "Mars/Olympus"})`, "is not a time zone"},
		{`new Date(0).toLocaleString("en", {timeZone: "Local"})`, "is not a time zone"},
		{`new Date(0).toLocaleString("en", {month: "full"})`, `month is "full", and must be one of numeric, 2-digit`},
		{`new Intl.DateTimeFormat().format("2026-01-01")`, "Invalid time value"},
		{`"a".localeCompare("b", "sw")`, "no data for the locale sw"},
		{`new Intl.ListFormat()`, "list.join"},
	})
}

func TestTimeZoneReachesDateAndIntl(t *testing.T) {
	zone, err := time.LoadLocation("America/Los_Angeles")
	if err != nil {
		t.Fatal(err)
	}
	got, err := evalWith(t, Limits{CPU: bootCPU, TimeZone: zone}, `const d = new Date("2026-07-01T02:00Z");
		return [d.getDate(), d.toLocaleDateString("en-CA"), new Date(2026, 2, 8, 5), Intl.DateTimeFormat().resolvedOptions().timeZone]`, nil)
	if want := `[30,"2026-06-30","2026-03-08T12:00:00.000Z","America/Los_Angeles"]`; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}
