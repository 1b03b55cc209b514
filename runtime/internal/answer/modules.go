package answer

import (
	"slices"
	"strings"
)

// replacements say what scripts have in place of well-known packages, by their names and usual globals.
var replacements = []struct{ names, advice string }{
	{"csv csv-parse csv-parser csv-stringify fast-csv papaparse Papa d3-dsv",
		"Use the global CSV: CSV.parse(text) returns an array of objects with strings as values, and CSV.stringify(rows) returns text."},
	{"yaml js-yaml jsyaml", "Use the global YAML: YAML.parse(text), YAML.parseAll(text) and YAML.stringify(value)."},
	{"cheerio $ jQuery jsdom JSDOM linkedom node-html-parser htmlparser2 parse5",
		`Use new DOMParser().parseFromString(html, "text/html"), and then querySelectorAll, textContent and getAttribute.`},
	{"xml2js xmldom @xmldom fast-xml-parser XMLParser xml-js",
		`Use new DOMParser().parseFromString(xml, "text/xml"), and then querySelectorAll, textContent and getAttribute.`},
	{"zlib pako fflate DecompressionStream", `Use codemode.gunzip(Buffer.from(data, "base64")).toString(). Nothing compresses.`},
	{"moment moment-timezone dayjs date-fns date-fns-tz luxon DateTime Temporal",
		`Use Date, and date.toLocaleString("en-GB", {timeZone: "Europe/Paris"}) or Intl.DateTimeFormat for any time zone.`},
	{"crypto crypto-js CryptoJS createHash md5",
		`crypto is already a global: crypto.createHash("sha256").update(text).digest("hex"), crypto.subtle.digest and crypto.randomUUID.`},
	{"buffer Blob", `Use the global Buffer, as in Buffer.from(base64, "base64").toString().`},
	{"diff jsdiff Diff", "Use codemode.diff(before, after), which returns a unified diff."},
	{"lodash underscore _", "Use Object.groupBy, Set, toSorted, structuredClone and the methods of arrays."},
	{"url querystring qs", "Use the globals URL and URLSearchParams."},
	{"uuid", "Use crypto.randomUUID()."},
}

func replacementFor(name string) string {
	for _, r := range replacements {
		if slices.Contains(strings.Fields(r.names), name) {
			return r.advice
		}
	}
	return ""
}

// AdviseOnModules returns a line for each well-known package that some code names in quotes.
func AdviseOnModules(code string) (advice string) {
	for i, quoted := range strings.Split(strings.NewReplacer("'", `"`, "`", `"`).Replace(code), `"`) {
		name, _, _ := strings.Cut(strings.TrimPrefix(quoted, "node:"), "/")
		if line := replacementFor(name); i%2 == 1 && !strings.Contains(advice, line) {
			advice += "\n" + line
		}
	}
	return advice
}
