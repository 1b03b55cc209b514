package jsengine

import "testing"

func TestURL(t *testing.T) {
	checkExpressions(t, []expression{
		{`new URL("../b c?x=1 2#é", "HTTPS://A.example:443/c/d").href`, `"https://a.example/b%20c?x=1%202#%C3%A9"`},
		{`(({origin, username, host, port, pathname, search, hash}) => [origin, username, host, port, pathname, search, hash])(new URL("http://u:p@[::1]:81\\a?#"))`,
			`["http://[::1]:81","u","[::1]:81","81","/a","",""]`},
		{`["http://münchen.de", "http://0x7f.1", "mailto:a@b", "s3://b/k/../x", "file:///C|/a"].map((u) => new URL(u))`,
			`["http://xn--mnchen-3ya.de/","http://127.0.0.1/","mailto:a@b","s3://b/x","file:///C:/a"]`},
		{`[new URL("data:,x").origin, new URL("blob:https://a.example/1").origin]`, `["null","https://a.example"]`},
		{`[URL.canParse("/a"), URL.canParse("/a", "http://b"), URL.canParse("http://a", ""), URL.parse("nope")]`, `[false,true,false,null]`},
		{`new URL("nope")`, `TypeError: Invalid URL: "nope"`},
		{`new URL("data:," + "x".repeat(7e4))`, `RangeError: the URL is 70006 bytes long, and the limit is 65536; handle it as a string`},
		{`Object.assign(new URL("http://a/x?y"), {protocol: "https", port: 8443, hostname: "b", pathname: "p q", hash: "h", search: ""})`,
			`"https://b:8443/p%20q#h"`},
		{`Object.assign(new URL("http://a:1/"), {port: "no"})`, `"http://a:1/"`},
		{`(() => { const u = new URL("http://a/?a=1&b=2#h"), p = u.searchParams; p.set("a", "x y&"); p.delete("b"); const first = u.href;
			u.search = "c=3"; const second = [...p]; p.delete("c"); return [first, second, u.href] })()`,
			`["http://a/?a=x+y%26#h",[["c","3"]],"http://a/#h"]`},
	})
}

func TestURLSearchParams(t *testing.T) {
	checkExpressions(t, []expression{
		{`String(new URLSearchParams({q: "a b+é!~*", n: 1, lone: "\ud800"}))`, `"q=a+b%2B%C3%A9%21%7E*&n=1&lone=%EF%BF%BD"`},
		{`[...new URLSearchParams("?a=1=2&&b&c=%E4%BD%A0+%zz%ff")]`, "[[\"a\",\"1=2\"],[\"b\",\"\"],[\"c\",\"你 %zz\ufffd\"]]"},
		{`(() => { const p = new URLSearchParams([["b", 1], ["a", 2], ["b", 0]]); p.sort();
			return [p.size, p.get("b"), p.get("c"), p.getAll("b"), p.has("b", 0), p.has("b", 5), p.keys(), Object.fromEntries(p), new URLSearchParams(p)] })()`,
			`[3,"1",null,["1","0"],true,false,["a","b","b"],{"a":"2","b":"0"},"a=2&b=1&b=0"]`},
		{`new URLSearchParams([["a"]])`, `TypeError: Each query pair must be an iterable [name, value] tuple`},
	})
}

func TestTextCodecs(t *testing.T) {
	checkExpressions(t, []expression{
		{`[new TextEncoder().encode("aя😀\ud800"), new TextEncoder().encode()]`, `[[97,209,143,240,159,152,128,239,191,189],[]]`},
		{`[1, 4, 5].map((room) => new TextEncoder().encodeInto("a😀", new Uint8Array(room)))`,
			`[{"read":1,"written":1},{"read":1,"written":1},{"read":3,"written":5}]`},
		{`[false, true].map((ignoreBOM) => new TextDecoder("utf8", {ignoreBOM}).decode(new Uint8Array([239, 187, 191, 97]).buffer).length)`, `[1,2]`},
		{`new TextDecoder().decode(new Uint8Array([240, 159, 97, 255]))`, "\"\ufffda\ufffd\""},
		{`new TextDecoder("utf-8", {fatal: true}).decode(new Uint8Array([255]))`, `TypeError: The encoded data was not valid for encoding utf-8`},
		{`(() => { const d = new TextDecoder(); return [...new TextEncoder().encode("я😀")].map((b) => d.decode(Uint8Array.of(b), {stream: true})).join("") + d.decode() })()`, `"я😀"`},
		{`[["latin1", 128], ["windows-1251", 255], ["utf-16le", 79, 4]].map(([label, ...bytes]) => new TextDecoder(label).decode(new Uint8Array(bytes)))`, `["€","я","я"]`},
		{`new TextDecoder().decode(new TextEncoder().encode("导".repeat(1e5))) === "导".repeat(1e5)`, `true`},
		{`new TextDecoder("morse")`, `RangeError: The "morse" encoding is not supported`},
		{`[btoa("é"), atob(" 6Q ")]`, `["6Q==","é"]`},
		{`(() => { try { btoa("я") } catch (e) { return e.name } })()`, `"InvalidCharacterError"`},
	})
}

func TestStructuredClone(t *testing.T) {
	checkExpressions(t, []expression{
		{`structuredClone({a: [1n, new Date(0), /x/i], m: new Map([[1, new Set([2])]]), b: new Uint16Array([1, 2]).subarray(1), e: new RangeError("r")})`,
			`{"a":[1,"1970-01-01T00:00:00.000Z","/x/i"],"m":{"1":[2]},"b":[2],"e":{"name":"RangeError","message":"r"}}`},
		{`(() => { const a = {list: []}; a.list.push(a); const b = structuredClone(a); return [b !== a, b.list[0] === b] })()`, `[true,true]`},
		{`structuredClone(JSON.parse('{"__proto__": {"a": 1}}'))`, `{"__proto__":{"a":1}}`},
		{`structuredClone({f() {}})`, `DataCloneError: A function could not be cloned`},
	})
}

func TestCrypto(t *testing.T) {
	checkExpressions(t, []expression{
		{`/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID())`, `true`},
		{`crypto.getRandomValues(new Uint32Array(8)).some(Boolean)`, `true`},
	})
}

func TestStackTracesGiveAwayNoFunction(t *testing.T) {
	checkExpressions(t, []expression{{`(Error.prepareStackTrace = (_, frames) => frames, typeof new Error().stack)`, `"string"`}})
}

func TestLazyGlobalsCanBeReplaced(t *testing.T) {
	checkExpressions(t, []expression{
		{`(URL = "mine", [URL, typeof URLSearchParams, TextEncoder === TextEncoder])`, `["mine","function",true]`},
	})
}
