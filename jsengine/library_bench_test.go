package jsengine

import (
	"encoding/base64"
	"fmt"
	"testing"
)

// BenchmarkLibrary times each part at two sizes, ten times apart. make gives data for n records.
func BenchmarkLibrary(b *testing.B) {
	const records = `Array.from({length: input}, (_, i) => ({id: i, name: ["ana", "Ben", "Émile", "Łuk"][i % 4] + " " + i * 7919 % 10007,
		created: new Date(1772e9 + i * 6e6).toISOString(), total: i * 3697 % 900000 / 100}))`
	const table = `"<table>" + records.map((r) => '<tr id="' + r.id + '"><td class="name">' + r.name + "</td><td>" + r.total + "</td></tr>").join("") + "</table>"`
	for _, part := range []struct{ name, make, use string }{
		{"CSV.parse", "CSV.stringify(records)", "CSV.parse(data)"},
		{"CSV.stringify", "records", "CSV.stringify(data)"},
		{"YAML.parse", "YAML.stringify(records)", "YAML.parse(data)"},
		{"YAML.stringify", "records", "YAML.stringify(data)"},
		{"HTML", table, `new DOMParser().parseFromString(data, "text/html")`},
		{"XML", table, `new DOMParser().parseFromString(data, "text/xml")`},
		{"querySelectorAll", `new DOMParser().parseFromString(` + table + `, "text/html")`,
			`data.querySelectorAll("table tr:nth-child(odd) ~ tr > td.name").map((cell) => cell.textContent)`},
		{"base64", "CSV.stringify(records)", `Buffer.from(Buffer.from(data).toString("base64"), "base64").toString()`},
		{"digest", "Buffer.from(CSV.stringify(records))", `await crypto.subtle.digest("SHA-256", data)`},
		{"gunzip", `Buffer.from(host(2, CSV.stringify(records)), "base64")`, "engine.gunzip(data).toString()"},
		{"diff", "[records, records.map((r) => (r.id % 10 ? r : {...r, total: 0}))].map(CSV.stringify)", "engine.diff(...data)"},
		{"localeCompare", "records", "data.toSorted((a, b) => a.name.localeCompare(b.name))"},
		{"toLocaleString", "records", `data.map((r) => r.total.toLocaleString("en-US"))`},
		{"NumberFormat", "records.map((r) => r.total)", `data.map(new Intl.NumberFormat("de", {style: "currency", currency: "EUR"}).format)`},
		{"toLocaleDateString", "records.map((r) => new Date(r.created))", `data.map((d) => d.toLocaleDateString("fr", {timeZone: "Europe/Paris"}))`},
	} {
		for _, size := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(part.name, "/", size), func(b *testing.B) {
				s := open(b.Context(), b, shared, Limits{CPU: bootCPU, Memory: 1 << 30})
				defer s.Close()
				s.extra = func(_ int, args []Value) (any, error) {
					return base64.StdEncoding.EncodeToString(gzipped(b, args[0].Bytes())), nil
				}
				if _, err := s.run("const records = "+records+"; globalThis.data = "+part.make, size); err != nil {
					b.Fatal(err)
				}
				before := s.CPU()
				for b.Loop() {
					if _, err := s.run(part.use, nil); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric((s.CPU()-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
			})
		}
	}
}
