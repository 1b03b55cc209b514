package downstream_test

import (
	"encoding/json"
	"fmt"
	"log"
	"strings"
	"testing"
	"unicode/utf8"

	"codemode/proxy/downstream"
)

func Example() {
	result, err := downstream.ParseResult([]byte(`{"content":[{"type":"text","text":"{\"id\": 7}"},{"type":"text","text":"done"}]}`))
	if err != nil {
		log.Fatal(err)
	}
	data, isJSON := result.Data()
	fmt.Println(string(data), isJSON)
	// Output: [{"id": 7},"done"] true
}

func TestData(t *testing.T) {
	const image = `{"type":"image","data":"AA=="}`
	text := func(quoted string) string { return `{"text":` + quoted + `,"type":"text"}` }
	for _, test := range []struct {
		name, raw, data string
		isJSON          bool
		text            string
	}{
		{"no content", `{"content":null}`, "null", true, ""},
		{"prose", `{"content":[` + text(`"a\u00e9\n"`) + `]}`, "aé\n", false, "aé\n"},
		{"a number stays text", `{"content":[` + text(`"42"`) + `]}`, "42", false, "42"},
		{"almost JSON", `{"content":[` + text(`"[1] done"`) + `]}`, "[1] done", false, "[1] done"},
		{"JSON", `{"content" : [ ` + text(`" [9007199254740993]"`) + ` ]}`, " [9007199254740993]", true, " [9007199254740993]"},
		{"structured", `{"structuredContent":{"a":1},"content":[` + text(`"x"`) + `]}`, `{"a":1}`, true, "x"},
		{"only structured", `{"structuredContent":{"a":1}}`, `{"a":1}`, true, `{"a":1}`},
		{"null structured", `{"structuredContent":null,"content":[` + text(`"x"`) + `]}`, "x", false, "x"},
		{"one image", `{"content":[ ` + image + `]}`, "[" + image + "]", true, ""},
		{"structure beside an image", `{"structuredContent":{},"content":[` + text(`"x"`) + `, ` + image + `]}`, "{}", true, "x"},
		{"content as a string", `{"content":"x"}`, "x", false, "x"},
		{"malformed blocks", `{"content":[null,` + text("5") + `]}`, "[null," + text("5") + "]", true, ""},
		{"broken Unicode", `{"content":[` + text("\"\\ud800|\xff\"") + `]}`, "\uFFFD|\uFFFD", false, "\uFFFD|\uFFFD"},
	} {
		result, err := downstream.ParseResult([]byte(test.raw))
		if err != nil {
			t.Fatalf("%s: %v", test.name, err)
		}
		if data, isJSON := result.Data(); string(data) != test.data || isJSON != test.isJSON || string(result.Text()) != test.text {
			t.Errorf("%s: got data %q, %v and text %q", test.name, data, isJSON, result.Text())
		}
	}
}

func TestABlockThatTheStructureRepeatsIsNoAttachment(t *testing.T) {
	const image, other = `{"type":"image","data":"AA=="}`, `{"type":"image","data":"AQ=="}`
	for blocks, want := range map[string]string{image: "", image + "," + other: "[" + other + "]"} {
		result, err := downstream.ParseResult([]byte(`{"structuredContent":{"content":[` + image + `]},"content":[` + blocks + `]}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := string(result.Attachments()); got != want {
			t.Errorf("%s: got attachments %q, want %q", blocks, got, want)
		}
	}
}

func TestParseResultRefuses(t *testing.T) {
	for _, raw := range []string{"", "[1]", "{} {}", `{"content":[{]}`, `{"a":` + strings.Repeat("[", 1e6)} {
		if _, err := downstream.ParseResult([]byte(raw)); err == nil {
			t.Errorf("accepted %.20q", raw)
		}
	}
}

func FuzzParseResult(f *testing.F) {
	f.Add([]byte(`{"content":[{"type":"text","text":"{\"a\":\"\ud83d\ude00\"}"},{"type":"image"},3],"isError":true,"structuredContent":{}}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		result, err := downstream.ParseResult(raw)
		if err != nil {
			return
		}
		if data, isJSON := result.Data(); !json.Valid(raw) || !json.Valid(result.Raw) || isJSON && !json.Valid(data) {
			t.Fatalf("got raw %q and data %q", result.Raw, data)
		}
		for _, block := range result.Blocks {
			if !utf8.Valid(block.Text) || !json.Valid(block.Raw) {
				t.Fatalf("got block %q", block)
			}
		}
	})
}
