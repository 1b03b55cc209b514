package validate

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"codemode/catalog/texts"
)

// mender reads arguments once beside their form. It mends the slips that have one meaning, and notes
// the fields that are not known. Every other byte stays as it was.
type mender struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
	args    []byte
	// dropNulls lets null stand for an optional field that is left out.
	dropNulls bool
	// mended holds args up to copied, with the changes so far.
	mended  []byte
	copied  int
	unknown []string
}

var menders = sync.Pool{New: func() any { return new(mender) }}

// mend returns args itself when nothing needs a change, and when they are not valid JSON.
func (s *Schema) mend(args []byte, dropNulls bool) (mended []byte, unknown []string) {
	m := menders.Get().(*mender)
	defer menders.Put(m)
	m.reset(args, dropNulls)
	defer m.reset(nil, false)
	f := s.form()
	if f == nil || m.object(f, s.fillers) != nil || m.copied == 0 {
		return args, m.unknown
	}
	return append(m.mended, args[m.copied:]...), m.unknown
}

func (m *mender) reset(args []byte, dropNulls bool) {
	m.input = *bytes.NewBuffer(args)
	m.decoder.Reset(&m.input, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	m.args, m.dropNulls = args, dropNulls
	m.mended, m.copied, m.unknown = nil, 0, nil
}

// offset is where the last token ends.
func (m *mender) offset() int { return int(m.decoder.InputOffset()) }

func (m *mender) replace(from, to int, text []byte) {
	m.mended = append(append(m.mended, m.args[m.copied:from]...), text...)
	m.copied = to
}

func (m *mender) value(f *form) error {
	kind := m.decoder.PeekKind()
	switch {
	case f == nil || m.decoder.StackDepth() > maxDepth:
	case kind == '{' && f.fields != nil:
		return m.object(f, nil)
	case kind == '[' && f.items() != nil:
		return m.array(f.items())
	}
	raw, err := m.decoder.ReadValue()
	if err == nil && f != nil {
		if converted := convert(raw, f.types); converted != nil {
			m.replace(m.offset()-len(raw), m.offset(), converted)
		}
	}
	return err
}

func (m *mender) array(each *form) error {
	_, err := m.decoder.ReadToken()
	for err == nil && m.decoder.PeekKind() != ']' {
		err = m.value(each)
	}
	if err == nil {
		_, err = m.decoder.ReadToken()
	}
	return err
}

func (m *mender) object(f *form, absent []filler) error {
	if f.fields == nil {
		return m.decoder.SkipValue()
	}
	if _, err := m.decoder.ReadToken(); err != nil {
		return err
	}
	absent = slices.Clone(absent)
	kept, dropped := false, false
	for m.decoder.PeekKind() != '}' {
		from := m.offset() // before the comma, if there is one
		quoted, err := m.decoder.ReadValue()
		if err != nil {
			return err
		}
		nameAt := m.offset() - len(quoted)
		name := unquoted(quoted)
		member, declared := f.fields[string(name)]
		if !declared {
			member.form = f.others
			if f.closed || f.spellings != nil && f.spellings[texts.Fold(string(name))] {
				m.noteUnknown(string(name), f)
			}
		}
		if declared && m.isEmpty(member) {
			if err := m.decoder.SkipValue(); err != nil {
				return err
			}
			m.replace(from, m.offset(), nil)
			dropped = true
			continue
		}
		if dropped && !kept {
			m.replace(from, nameAt, nil) // it has become the first, and loses its comma
		}
		kept = true
		absent = slices.DeleteFunc(absent, func(f filler) bool { return f.name == string(name) })
		if err := m.value(member.form()); err != nil {
			return err
		}
	}
	for _, filler := range absent {
		if kept {
			m.replace(m.offset(), m.offset(), []byte(","))
		}
		m.replace(m.offset(), m.offset(), filler.member)
		kept = true
	}
	_, err := m.decoder.ReadToken()
	return err
}

func unquoted(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // the decoder has checked its escapes
	return text
}

// isEmpty reports whether the next value is a null that can only mean that the field is not given.
func (m *mender) isEmpty(member field) bool {
	if !m.dropNulls || member.required || m.decoder.PeekKind() != 'n' {
		return false
	}
	f := member.form()
	return f != nil && f.types&nullType == 0
}

func (m *mender) noteUnknown(name string, f *form) {
	if len(m.unknown) >= maxWrongItems {
		return
	}
	const listed = 12
	problem := unknownField(path(slices.Collect(m.decoder.StackPointer().Tokens())))
	names := slices.Sorted(maps.Keys(f.fields))
	if nearest := texts.Nearest(name, names); len(nearest) > 0 {
		problem += " (did you mean " + strings.Join(nearest, " or ") + "?)"
	} else if m.decoder.StackDepth() > 1 && len(names) > 0 && len(names) <= listed {
		problem += " (there are " + texts.Clip(strings.Join(names, ", "), 200) + ")"
	}
	m.unknown = append(m.unknown, problem)
}

// convert returns a value in the one allowed type that it can stand for without loss, or nil.
func convert(raw []byte, allowed types) []byte {
	switch jsontext.Value(raw).Kind() {
	case '"':
		if allowed&stringType != 0 {
			return nil
		}
		text := raw[1 : len(raw)-1]
		isBoolean := string(text) == "true" || string(text) == "false"
		if isBoolean && allowed&booleanType != 0 || allowed&exactNumber(text) != 0 {
			return text
		}
	case '0':
		if allowed&(numberType|stringType) == stringType && exactNumber(raw) == integerType {
			return strconv.AppendQuote(nil, string(raw))
		}
	case 't', 'f':
		if allowed&(booleanType|stringType) == stringType {
			return strconv.AppendQuote(nil, string(raw))
		}
	}
	return nil
}

// exactNumber returns the type of a text that a JavaScript number would give back as it is, or none:
// "007", "1.50" and an id of 19 digits would all change.
func exactNumber(text []byte) types {
	const longest = 24
	if len(text) > longest {
		return 0
	}
	number, err := strconv.ParseFloat(string(text), 64)
	switch {
	case err != nil, math.IsNaN(number), math.Abs(number) >= 1<<53, string(text) == "-0":
		return 0
	case strconv.FormatFloat(number, 'f', -1, 64) != string(text):
		return 0
	case number == math.Trunc(number):
		return integerType
	}
	return fractionType
}
