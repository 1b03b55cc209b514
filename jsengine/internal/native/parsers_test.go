package native_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"codemode/jsengine/internal/csv"
	"codemode/jsengine/internal/diff"
	"codemode/jsengine/internal/dom"
	"codemode/jsengine/internal/intl"
	"codemode/jsengine/internal/native"
	"codemode/jsengine/internal/yaml"
)

var errSpent = errors.New("the budget is spent")

// budget ends the work once time and memory together pass a small limit.
type budget struct{ used int }

func (b *budget) Hold(bytes int) { b.Spend(bytes) }

func (b *budget) Spend(bytes int) {
	if b.used += bytes; b.used > 16<<20 {
		panic(errSpent)
	}
}

// allowSpent is deferred, and recovers from the end of a budget alone.
func allowSpent() {
	if cause := recover(); cause != nil && cause != any(errSpent) {
		panic(cause)
	}
}

// table checks that each row has a field for each column.
type table struct {
	t       *testing.T
	columns int
}

func (t *table) SetColumns(names [][]byte) { t.columns = len(names) }

func (t *table) AddRow(fields [][]byte) {
	if len(fields) != t.columns {
		t.t.Errorf("a row has %d fields for %d columns", len(fields), t.columns)
	}
}

// FuzzParsers runs without a VM, and so hundreds of times faster than the engine's FuzzLibrary.
func FuzzParsers(f *testing.F) {
	for kind, seed := range []string{
		"a;b\r\n\"1\"\"\";2\n",
		"a: &a {b: [1, !T x, 0x1f, -.5e3]}\nc: {<<: *a}\n--- |\n x",
		"<!DOCTYPE a [<!ENTITY e 'x&f;'><!ENTITY f 'y'>]><a b='&e;'><![CDATA[c]]><p:d/><?p i?></a>",
		"<table><b><tr><td>x&nbsp;<svg><a xlink:href=a>",
		"ul > li:not(.a):nth-child(2n+1) ~ [b^='c' i]:has(+ p), #\\61:contains(x)",
		"a\nb\nb\nc|b\nc\na\n",
		`"de-CH-u-hc-h12"|{"month":"long","hour":"numeric","timeZoneName":"long","timeZone":"Asia/Tokyo"}`,
		`"fr"|{"style":"currency","currency":"EUR","notation":"compact","maximumSignificantDigits":1}`,
	} {
		f.Add(uint8(kind), seed)
	}
	f.Fuzz(func(t *testing.T, kind uint8, text string) {
		defer allowSpent()
		err := parse(t, new(budget), kind%8, []byte(strings.ToValidUTF8(text, "?")))
		if _, ok := errors.AsType[*native.Error](err); err != nil && !ok {
			t.Errorf("a script cannot be given the error %v", err)
		}
	})
}

func parse(t *testing.T, b *budget, kind uint8, text []byte) error {
	first, second, _ := bytes.Cut(text, []byte("|"))
	switch kind {
	case 0:
		return csv.Parse(b, text, nil, &table{t: t})
	case 1:
		documents, err := yaml.Parse(b, text)
		if err == nil && !json.Valid(documents) {
			t.Errorf("%s is not JSON", documents)
		}
		return err
	case 2:
		return search(b, dom.ParseXML, text, []byte("* + *, :has(a)"))
	case 3:
		return search(b, dom.ParseHTML, text, []byte(":only-child, :empty"))
	case 4:
		return search(b, dom.ParseHTML, []byte("<ul><li class=a>1<li b=c><p>2<p>"), text)
	case 5:
		_, err := diff.Unified(b, first, second, nil)
		return err
	case 6:
		format, err := intl.NewDateFormat(intl.ToLocaleString, first, second, time.UTC)
		if err == nil {
			format.Format(new(intl.Output), int64(len(text)-50)*1e13)
		}
		return err
	}
	format, err := intl.NewNumberFormat(first, second)
	if err == nil {
		for _, number := range []float64{0, -999999.5, 1e-300, 1e300} {
			format.Format(&intl.Output{WithParts: true}, intl.FromFloat(nil, number))
		}
	}
	return err
}

func search(b *budget, parse func(native.Budget, []byte) ([][]byte, error), text, selector []byte) error {
	pieces, err := parse(b, text)
	if err != nil {
		return err
	}
	document := dom.Open(b, slices.Concat(pieces...), true)
	document.Markup(0, false)
	found, err := document.Select(0, selector)
	if err != nil {
		return err
	}
	for node := range found {
		document.Text(node)
	}
	return nil
}
