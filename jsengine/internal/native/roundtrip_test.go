package native_test

import (
	"bytes"
	stdcsv "encoding/csv"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"codemode/jsengine/internal/csv"
	"codemode/jsengine/internal/diff"
	"codemode/jsengine/internal/dom"
	"codemode/jsengine/internal/web"
	"codemode/jsengine/internal/yaml"
)

// fuzzText gives check valid UTF-8, as a script's strings are, and a budget that may end it.
func fuzzText(f *testing.F, check func(t *testing.T, b *budget, text string), seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		defer allowSpent()
		check(t, new(budget), strings.ToValidUTF8(text, "?"))
	})
}

// rows keeps the fields of a table without a header.
type rows [][]string

func (*rows) SetColumns([][]byte) {}

func (r *rows) AddRow(fields [][]byte) {
	var row []string
	for _, field := range fields {
		row = append(row, string(field))
	}
	*r = append(*r, row)
}

// FuzzCSV wants rows to come back as they were written, both here and in encoding/csv.
func FuzzCSV(f *testing.F) {
	fuzzText(f, func(t *testing.T, b *budget, text string) {
		var read, again rows
		if csv.Parse(b, []byte(text), []byte(`{"header":false}`), &read) != nil || read == nil {
			return
		}
		encoded, _ := json.Marshal(read)
		written, err := csv.Write(b, encoded, []byte(`{"escapeFormulae":false}`))
		if err == nil {
			err = csv.Parse(b, written, []byte(`{"header":false,"delimiter":","}`), &again)
		}
		if err != nil || !reflect.DeepEqual(read, again) {
			t.Fatalf("%q was written as %q, and came back as %q, %v", read, written, again, err)
		}
		reader := stdcsv.NewReader(bytes.NewReader(written))
		reader.FieldsPerRecord = -1
		if standard, err := reader.ReadAll(); err != nil || !reflect.DeepEqual(read, rows(standard)) {
			t.Fatalf("%q was written as %q, which encoding/csv reads as %q, %v", read, written, standard, err)
		}
	}, "a;b\r\n\"1\"\"\";2\n", "sep=|\na| b\n\"x\ny\"|=1", "\ufeffé\t5\" wide\n\t\n", "sep=0", "\ufeff\ufeffa")
}

// FuzzYAML wants a document, and any string as a key and a value, to come back as it was written.
func FuzzYAML(f *testing.F) {
	fuzzText(f, func(t *testing.T, b *budget, text string) {
		record, _ := json.Marshal(map[string][]string{"k" + text: {text}})
		values := []json.RawMessage{record}
		if documents, err := yaml.Parse(b, []byte(text)); err == nil && !bytes.Contains(documents, []byte("1e999")) {
			var parsed []json.RawMessage
			_ = json.Unmarshal(documents, &parsed) // FuzzParsers checks that it is JSON.
			values = append(values, parsed...)
		}
		for _, value := range values {
			written, err := yaml.Write(b, value, nil)
			var again []byte
			if err == nil {
				again, err = yaml.Parse(b, written)
			}
			var want, got any
			_, _ = json.Unmarshal(fmt.Appendf(nil, "[%s]", value), &want), json.Unmarshal(again, &got)
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s was written as %q, and came back as %s, %v", value, written, again, err)
			}
		}
	}, "a: &a {b: [1, !T x, 0x1f, -.5e3]}\nc: {<<: *a}\n--- |\n x", "two\n  lines\n\n", "123e456", "- ? no\n  : 'a: b'")
}

// FuzzXML wants the markup of a document to hold the same text.
func FuzzXML(f *testing.F) {
	fuzzText(f, func(t *testing.T, b *budget, text string) {
		pieces, err := dom.ParseXML(b, []byte(text))
		if err != nil {
			return
		}
		document := dom.Open(b, slices.Concat(pieces...), false)
		markup := document.Markup(0, false)
		if pieces, err = dom.ParseXML(b, markup); err != nil {
			t.Fatalf("%q cannot be read again: %v", markup, err)
		}
		if got, want := dom.Open(b, slices.Concat(pieces...), false).Text(0), document.Text(0); !bytes.Equal(got, want) {
			t.Fatalf("%q holds %q, not %q", markup, got, want)
		}
	}, "<!DOCTYPE a [<!ENTITY e 'x&f;'><!ENTITY f 'y'>]><a b='&e;'><![CDATA[c]]><p:d/>&#65;<!--c--><?p i?></a>")
}

// FuzzDiff wants a diff with all lines as its context to hold both texts.
func FuzzDiff(f *testing.F) {
	fuzzText(f, func(t *testing.T, b *budget, text string) {
		before, after, _ := strings.Cut(text, "|")
		unified, err := diff.Unified(b, []byte(before), []byte(after), fmt.Appendf(nil, `{"context":%d}`, len(text)))
		if err != nil || (before == after) != (len(unified) == 0) {
			t.Fatalf("got %q, %v", unified, err)
		}
		if before == after {
			return
		}
		var sides [2]string
		lines := slices.Collect(strings.Lines(string(unified)))[3:]
		for i, line := range lines {
			if i+1 < len(lines) && lines[i+1][0] == '\\' {
				line = strings.TrimSuffix(line, "\n")
			}
			for side, mark := range []byte("-+") {
				if line[0] == ' ' || line[0] == mark {
					sides[side] += line[1:]
				}
			}
		}
		if sides != [2]string{before, after} {
			t.Fatalf("%q holds %q", unified, sides)
		}
	}, "a\nb\nb\nc|b\nc\na\n", "|a")
}

// FuzzURL wants a URL to read the same again, and no part that is set to break it.
func FuzzURL(f *testing.F) {
	fuzzText(f, func(t *testing.T, _ *budget, text string) {
		text, value, _ := strings.Cut(text, "|")
		parts, _ := web.ParseURL(text, "https://example.com/a/b", value != "")
		if parts == nil {
			return
		}
		if again, err := web.ParseURL(parts[0], "", false); err == nil && !slices.Equal(again, parts) {
			t.Fatalf("%q came back as %q", parts, again)
		}
		for _, part := range []string{"protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"} {
			_, _ = web.SetURL(parts[0], part, value)
		}
	}, "https://u:p@É.example:443/a/../b c?d=é#e|x", "../c|[::1]:80", "file:///C:/a", "data:text/plain,a")
}
