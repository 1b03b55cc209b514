package document

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"codemode/internal/testkit/expect"
)

func TestLimits(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for name, c := range map[string][2]string{
		"aliases":        {laughs, "aliases expand"},
		"alias to self":  {"a: &a [*a]", "nested deeper"},
		"merge of self":  {"a: &a {<<: *a}", "nested deeper"},
		"deep JSON":      {`{"a":` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + "}", "nested deeper"},
		"endless JSON":   {`{"a":` + strings.Repeat("[", 5<<20), "brackets"},
		"size":           {strings.Repeat(" ", MaxSize+1), "16 MiB"},
		"other encoding": {"{\"a\": \"caf\xe9\"}", "UTF-8"},
	} {
		if _, err := Parse([]byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: got %v, want %s", name, err, c[1])
		}
	}
}

func TestSyntaxErrorsQuoteNoValue(t *testing.T) {
	_, err := Parse([]byte("{\n\"token\": \"s3cret\\q\"}"))
	if err == nil || strings.Contains(err.Error(), "s3cret") || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("got %v", err)
	}
}

func FuzzJSONStringsSurvive(f *testing.F) {
	f.Add("a\"\\/\u2028😀 // not a comment")
	f.Add("null")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Parse([]byte(text))
		data, _ := json.Marshal(map[string]string{"key": text})
		root, err := Parse(data)
		expect.NoError(t, err)
		if value := Get(root, "key"); utf8.ValidString(text) && (value.Value != text || IsNull(value)) {
			t.Errorf("got %q, want %q", value.Value, text)
		}
	})
}
