package downstream_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"codemode/internal/testkit/expect"
	"codemode/proxy/downstream"
)

func TestDocumentIsTheEmbeddedFile(t *testing.T) {
	const status = `{"type":"text","text":"Fetched"}`
	file := func(member string) string { return `,{"type":"resource","resource":{"uri":"a",` + member + `}}` }
	for more, want := range map[string]string{
		"":                                      "Fetched",
		file(`"text":"a\r\n"`):                  "a\r\n",
		file(`"text":""`):                       "",
		file(`"blob":"0Y8K"`):                   "я\n",
		file(`"blob":"/9j/4A=="`):               "binary",
		file(`"text":"a"`) + file(`"text":"b"`): "a\nb",
	} {
		result, err := downstream.ParseResult([]byte(`{"content":[` + status + more + `]}`))
		expect.NoError(t, err)
		got, err := result.Document()
		if errors.Is(err, downstream.ErrBinary) {
			got = []byte("binary")
		}
		expect.Equal(t, string(got), want)
	}
}

func TestTextIsHiddenOnlyByMetadata(t *testing.T) {
	for _, test := range []struct {
		text, structured string
		hidden           bool
	}{
		{"Line one", `{"fileName":"notes.md"}`, true},
		{"Line one", `{}`, true},
		{"# notes.md\nBuy some milk today.", `{"fileName":"notes.md"}`, true},
		{"第一行", `{"fileName":"notes.md"}`, true},
		{`[{"title":"Export stops"},{"title":"Login fails"}]`, `{"count":2}`, true},
		{strings.Repeat("notes ", 100), `{"fileName":"notes.md"}`, true},
		{"{\n  \"a\": [\n    1\n  ]\n}", `{"a":[1]}`, false},
		{"Line one\nLine two\n", `{"content":"Line one\nLine two\n"}`, false},
		{"привет", `{"result":"\u043f\u0440\u0438\u0432\u0435\u0442"}`, false},
		{"It is 21 degrees.", `{"celsius":21}`, false},
		{"", `{"a":1}`, false},
	} {
		result, err := downstream.ParseResult(fmt.Appendf(nil, `{"content":[{"type":"text","text":%q}],"structuredContent":%s}`, test.text, test.structured))
		expect.NoError(t, err)
		if hidden := result.HiddenText() != nil; hidden != test.hidden {
			t.Errorf("%q beside %s: hidden is %v", test.text, test.structured, hidden)
		}
	}
}
