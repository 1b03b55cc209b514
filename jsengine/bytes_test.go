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
	})
	checkRefusals(t, []expression{
		{`Buffer.from("data:text/plain;base64,aGk=", "base64")`, `it has ":" at 4`},
		{`Buffer.from("a").toString("cp1251")`, "TextDecoder"},
		{`Buffer.from({content: "a"})`, "takes a string"},
	})
}

func TestDigest(t *testing.T) {
	checkExpressions(t, []expression{
		{`Buffer.from(await crypto.subtle.digest({name: "SHA-1"}, Buffer.from("xabc").subarray(1))).toString("hex")`, `"a9993e364706816aba3e25717850c26c9cd0d89d"`},
		{`crypto.createHash("md5").update("a").update("bc").digest("hex")`, `"900150983cd24fb0d6963f7d28e17f72"`},
	})
	checkRefusals(t, []expression{
		{`crypto.subtle.digest("SHA-256", "text")`, "takes bytes"},
		{`crypto.subtle.digest("SHA-3", new Uint8Array())`, "no digest"},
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
