package csv

import (
	"bytes"
	"cmp"
	"regexp"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"codemode/jsengine/internal/native"
)

// Write returns the CSV of a JSON array, whose rows are all objects or all arrays.
func Write(budget native.Budget, rowsJSON, optionsJSON []byte) ([]byte, error) {
	options := native.ReadOptions("CSV.stringify", optionsJSON)
	w := writer{
		out:       native.Buffer{Budget: budget},
		delimiter: cmp.Or(readDelimiter(options), ','),
		newline:   options.Choice("newline", "\n", "\r\n"),
		guard:     options.Bool("escapeFormulae", true),
		places:    map[string]int{},
	}
	columns := options.Strings("columns")
	header := options.Bool("header", true)
	if options.Bool("bom", false) {
		w.out.AddString("\ufeff")
	}
	if err := options.Err(); err != nil {
		return nil, err
	}
	for _, name := range columns {
		w.addColumn([]byte(name))
	}
	if columns == nil {
		// Any row may bring a new key, and the header must have them all.
		if err := eachCell(budget, rowsJSON, func(key, _ []byte) { w.addColumn(key) }, func() {}); err != nil {
			return nil, err
		}
	}
	if header && len(w.names) > 0 {
		w.writeRow(w.names)
	}
	err := eachCell(budget, rowsJSON, w.setCell, w.endRow)
	return w.out.Bytes, err
}

// eachCell gives cell the key, which is nil in an array, and the JSON of each value. It may keep the value.
func eachCell(budget native.Budget, rows []byte, cell func(key, value []byte), endRow func()) error {
	d := jsontext.NewDecoder(native.Reader(rows, func(piece []byte) { budget.Spend(4 * len(piece)) }),
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	// The text is the engine's own JSON, so reading it cannot fail.
	next := func() []byte {
		value, _ := d.ReadValue()
		return rows[int(d.InputOffset())-len(value) : d.InputOffset()]
	}
	if start, _ := d.ReadToken(); start.Kind() != '[' {
		return native.TypeError("CSV.stringify takes an array of objects or of arrays, not %s", native.Excerpt(rows))
	}
	for first, i := d.PeekKind(), 0; d.PeekKind() != ']'; i++ {
		if kind := d.PeekKind(); kind != first || kind != '{' && kind != '[' {
			return native.TypeError("CSV.stringify: the rows must be all objects or all arrays, but row %d is %s", i, native.Excerpt(next()))
		}
		_, _ = d.ReadToken()
		for d.PeekKind() != '}' && d.PeekKind() != ']' {
			var key []byte
			if first == '{' {
				key = unquote(next())
			}
			cell(key, next())
		}
		_, _ = d.ReadToken()
		endRow()
	}
	return nil
}

func unquote(text []byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return text[1 : len(text)-1]
	}
	plain, _ := jsontext.AppendUnquote(nil, text) // A lone surrogate becomes U+FFFD.
	return plain
}

type writer struct {
	out       native.Buffer
	delimiter byte
	newline   string
	guard     bool

	names  [][]byte
	places map[string]int
	row    [][]byte
}

func (w *writer) addColumn(name []byte) {
	if _, known := w.places[string(name)]; name != nil && !known {
		w.out.Budget.Hold(2*fieldSize + len(name))
		w.places[string(name)] = len(w.names)
		w.names = append(w.names, name)
	}
}

func (w *writer) setCell(key, value []byte) {
	place, wanted := len(w.row), true
	if key != nil {
		place, wanted = w.places[string(key)]
	}
	if !wanted {
		return
	}
	w.widen(place + 1)
	if value[0] == '"' {
		w.row[place] = unquote(value)
	} else if string(value) != "null" {
		w.row[place] = value
	}
}

func (w *writer) widen(columns int) {
	for len(w.row) < columns {
		if len(w.row) == cap(w.row) {
			w.out.Budget.Hold(fieldSize * len(w.row) / 4)
		}
		w.row = append(w.row, nil)
	}
}

func (w *writer) endRow() {
	w.widen(len(w.names))
	w.writeRow(w.row)
	w.row = w.row[:0]
}

func (w *writer) writeRow(fields [][]byte) {
	for i, field := range fields {
		if i > 0 {
			w.out.Add([]byte{w.delimiter})
		}
		w.writeField(field, len(fields) == 1)
	}
	w.out.AddString(w.newline)
}

func (w *writer) writeField(field []byte, alone bool) {
	// Any usual delimiter is quoted, since a reader may guess another than the one that is used.
	quoted := bytes.ContainsAny(field, "\",;\t\r\n") || bytes.IndexByte(field, w.delimiter) >= 0 ||
		len(field) > 0 && field[0] == ' ' || alone && (len(bytes.TrimSpace(field)) == 0 || bytes.IndexByte(field, '|') >= 0)
	quoted = quoted || len(w.out.Bytes) <= len("\ufeff") && looksLikePreamble(field)
	if quoted {
		w.out.AddString(`"`)
	}
	if w.guard && isFormula(field) {
		w.out.AddString("'")
	}
	for part := range bytes.SplitAfterSeq(field, []byte(`"`)) {
		w.out.Add(part)
		if bytes.HasSuffix(part, []byte(`"`)) {
			w.out.AddString(`"`)
		}
	}
	if quoted {
		w.out.AddString(`"`)
	}
}

// looksLikePreamble reports whether a reader would drop the field if a file started with it.
func looksLikePreamble(field []byte) bool {
	return bytes.HasPrefix(field, []byte("\ufeff")) || bytes.EqualFold(field[:min(len(field), len("sep="))], []byte("sep="))
}

// signedNumber matches amounts and phone numbers. None can name a function or a cell.
var signedNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[+-][\d\p{Zs}\p{Sc}().,'’/-]*(\d[eE][+-]?\d+|%| (x|ext\.? ?)\d+)?$`)
})

// isFormula reports whether a spreadsheet might run the field.
func isFormula(field []byte) bool {
	const longestNumber = 400
	field = bytes.TrimLeft(field, " \t\r\n")
	if len(field) == 0 {
		return false
	}
	if field[0] == '+' || field[0] == '-' {
		return len(field) > longestNumber || !signedNumber().Match(field)
	}
	return field[0] == '=' || field[0] == '@'
}
