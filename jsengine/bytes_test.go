package jsengine

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"testing"
)

func gzipped(t testing.TB, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := w.Write(data); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestBuffer(t *testing.T) {
	checkExpressions(t, []expression{
		{`["hex", "base64", "base64url", "latin1"].map((encoding) => Buffer.from("я?>").toString(encoding))`, "[\"d18f3f3e\",\"0Y8/Pg==\",\"0Y8_Pg\",\"Ñ\u008f?>\"]"},
		{`["0Y8/\nPg==\n", "0Y8_Pg"].map((text) => Buffer.from(text, "base64") + "")`, `["я?>","я?>"]`},
		{`Buffer.from("aG/+", "base64")`, `{"type":"Buffer","data":[104,111,254]}`},
		{`[new Buffer("12"), new Buffer("6162", "hex"), Buffer.alloc(3).fill("6162", 1, "hex")].map((b) => b.toString("hex"))`, `["3132","6162","006162"]`},
		{`((b) => [b.write("é€"), b.write("abc", 3), b.toString("hex")])(Buffer.alloc(4))`, `[2,1,"c3a90061"]`},
		{`((b) => [b.lastIndexOf("6162", "hex"), b.indexOf(353), b.compare(Buffer.from("xabab"), 1)])(Buffer.from("abab"))`, `[2,0,0]`},
	})
	checkRefusals(t, []expression{
		{`Buffer.from("data:text/plain;base64,aGk=", "base64")`, `it has ":" at 4`},
		{`Buffer.from("a").toString("cp1251")`, "TextDecoder"},
		{`Buffer.from({content: "a"})`, "takes a string"},
		{`Buffer.alloc(2).writeInt16BE(32768)`, "from -32768 to 32767"},
		{`Buffer.from("abc").equals("abc")`, "takes bytes"},
	})
}

func TestDigest(t *testing.T) {
	checkExpressions(t, []expression{
		{`Buffer.from(await crypto.subtle.digest({name: "SHA-1"}, Buffer.from("xabc").subarray(1))).toString("hex")`, `"a9993e364706816aba3e25717850c26c9cd0d89d"`},
		{`crypto.createHash("md5").update("a").update("bc").digest("hex")`, `"900150983cd24fb0d6963f7d28e17f72"`},
		{`crypto.createHash("sha256").update(new Float64Array([1.5])).digest("hex").slice(0, 12)`, `"e163f8cb0f70"`},
		{`crypto.createHmac("sha256", "k").update("a").digest("hex").slice(0, 12)`, `"78da91511e67"`},
	})
	checkRefusals(t, []expression{
		{`crypto.subtle.digest("SHA-256", "text")`, "takes bytes"},
		{`crypto.subtle.digest("SHA-3", new Uint8Array())`, "no digest"},
		{`crypto.createHash("md5").update(["a", "b"])`, "takes a string or bytes"},
		{`crypto.createHmac("md5", "k".repeat(1e5)).digest()`, "the limit is 65536"},
	})
}

func TestGunzip(t *testing.T) {
	file := append(gzipped(t, bytes.Repeat([]byte("é"), 50_000)), gzipped(t, []byte("end"))...)
	got := eval(t, `const file = Buffer.from(input, "base64"), fails = (bytes) => { try { engine.gunzip(bytes) } catch (e) { return e.name } };
		return [engine.gunzip(file).toString() === "é".repeat(5e4) + "end", [file.subarray(0, -3), new Uint8Array(), Buffer.from("plain text here"), input].map(fails)]`,
		base64.StdEncoding.EncodeToString(file))
	if want := `[true,["SyntaxError","SyntaxError","SyntaxError","TypeError"]]`; got != want {
		t.Errorf("got %s", got)
	}
}
