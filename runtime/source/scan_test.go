package source

import "testing"

// FuzzScan runs the scan and the rewrites without a compiler, which is many times faster.
func FuzzScan(f *testing.F) {
	f.Add("export default async ({a}) => { if (a) /x/; else try { `${1}` } catch { f<T>(1) } }")
	f.Add("```js\nconst main = () => {}\nmodule.exports = main\ndo x; while (0) {a: 1}```")
	f.Fuzz(func(t *testing.T, code string) {
		p, entry := unexport(scan(unwrapText(code)))
		end := int32(0)
		for _, token := range p.tokens {
			if token.start < end || token.end <= token.start {
				t.Fatalf("token %+v overlaps or is empty", token)
			}
			end = token.end
		}
		p.hasTypeArguments()
		p.withValueInParentheses()
		anchors(code, sentLines(code), code, p.ending(entry))
		_, _ = compileBody(p, entry, Run{Compile: func(string) error { return nil }})
		(&Script{Source: code}).LocateAssignment("a", 2)
	})
}
