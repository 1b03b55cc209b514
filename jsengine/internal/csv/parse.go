package csv

import (
	"bytes"
	"math"
	"slices"

	"codemode/jsengine/internal/native"
)

// Table takes the rows. It may not keep a list of fields.
type Table interface {
	// SetColumns makes later rows objects with these distinct keys. Without it they are arrays.
	SetColumns(names [][]byte)
	AddRow(fields [][]byte)
}

// Parse reads text into a table.
func Parse(budget native.Budget, text, optionsJSON []byte, table Table) error {
	options := native.ReadOptions("CSV.parse", optionsJSON)
	s := &scanner{budget: budget, text: bytes.TrimPrefix(text, []byte("\ufeff")), line: 1, delimiter: readDelimiter(options)}
	var names [][]byte
	hasHeader, isBool := options.Value("columns").(bool)
	if !isBool {
		for _, name := range options.Strings("columns") {
			names = append(names, []byte(name))
		}
		hasHeader = names == nil
	}
	hasHeader = options.Bool("header", hasHeader)
	skipLines := options.Int("skipLines", 0, 0, math.MaxInt32)
	trim := options.Bool("trim", false)
	for _, name := range []string{"skipEmptyLines", "skip_empty_lines", "bom"} {
		options.Tolerate(name, true, "greedy")
	}
	options.Tolerate("dynamicTyping", false)
	if err := options.Err(); err != nil {
		return err
	}

	for ; skipLines > 0 && s.pos < len(s.text); skipLines-- {
		s.until('\n')
		s.endLine()
	}
	s.readSepLine()
	s.padded = trim
	if s.delimiter == 0 {
		if err := s.findDelimiter(); err != nil {
			return err
		}
	}
	p := parser{scanner: s, trim: trim}
	if hasHeader {
		header, err := p.readHeader()
		if err != nil {
			return err
		}
		if names == nil {
			names = header
		}
	}
	if names != nil {
		if err := p.setColumns(names, table); err != nil {
			return err
		}
	}
	return p.readRows(table)
}

type parser struct {
	*scanner
	trim bool
	// columns is the number of names, or 0 if the rows are arrays.
	columns    int
	headerLine int
}

func (p *parser) readHeader() ([][]byte, error) {
	// A header such as `id, name` shows that a space belongs to the delimiter.
	probe := *p.scanner
	if ok, _ := probe.next(); ok && len(probe.fields) > 1 { // A fault is met again below.
		p.padded = p.padded || !slices.ContainsFunc(probe.fields[1:], func(name []byte) bool { return !bytes.HasPrefix(name, []byte(" ")) })
	}
	if ok, err := p.next(); !ok {
		return nil, err
	}
	p.headerLine = p.rowLine
	names := slices.Clone(p.fields)
	for i, name := range names {
		names[i] = bytes.TrimSpace(name)
	}
	// A spreadsheet pads each row to the last column that was ever used.
	for len(names) > 1 && len(names[len(names)-1]) == 0 {
		names = names[:len(names)-1]
	}
	return names, nil
}

func (p *parser) setColumns(names [][]byte, table Table) error {
	seen := map[string]bool{}
	for _, name := range names {
		p.budget.Hold(fieldSize + len(name))
		p.budget.Spend(fieldSize + len(name))
		if seen[string(name)] {
			return native.SyntaxError("CSV.parse: the header on line %d has two columns named %s. "+
				"Pass {header: false} to get arrays, or {skipLines: n} if the header is further down", max(p.headerLine, 1), native.Excerpt(name))
		}
		seen[string(name)] = true
	}
	p.columns = len(names)
	table.SetColumns(names)
	return nil
}

func (p *parser) readRows(table Table) error {
	for {
		if ok, err := p.next(); !ok {
			return err
		}
		fields := p.fields
		if p.columns > 0 {
			if len(fields) < p.columns || !blank(fields[p.columns:]) {
				return p.ragged()
			}
			fields = fields[:p.columns]
		}
		if p.trim {
			for i, field := range fields {
				fields[i] = bytes.TrimSpace(field)
			}
		}
		table.AddRow(fields)
	}
}

func (p *parser) ragged() error {
	return native.SyntaxError("CSV.parse: line %d has %d fields, but the header has %d (divided at %q). The line starts with %s. "+
		"Pass {header: false} to get arrays of any length, or {skipLines: n} if a title stands above the header",
		p.rowLine, len(p.fields), p.columns, p.delimiter, native.Excerpt(p.fields[0]))
}
