package qjs

// Table makes an array of rows whose values are strings.
type Table struct {
	builder builder
	// keys are the columns' names. Without them a row is an array.
	keys []Value
	// shape is that of the first object, if later ones can share it.
	shape     uint32
	row, rows []Value
}

// NewTable returns the array of the rows that fill adds. textSize is the size of their source.
func (in *Instance) NewTable(textSize int, fill func(*Table) error) (array Value, err error) {
	t := &Table{builder: newBuilder(in, textSize)}
	in.withoutCollection(func() { err = fill(t) })
	in.freeAll(t.keys)
	if err != nil {
		in.freeAll(t.rows)
		return Undefined, err
	}
	return in.NewArray(t.rows...), nil
}

// SetColumns makes the rows objects with these keys, which must be distinct.
func (t *Table) SetColumns(names [][]byte) {
	for _, name := range names {
		t.keys = append(t.keys, t.builder.in.NewString(name))
	}
}

// AddRow adds a row of UTF-8 texts, one for each column.
func (t *Table) AddRow(fields [][]byte) {
	in := t.builder.in
	t.row = reserve(in, t.row[:0], len(fields))
	for _, field := range fields {
		t.row = append(t.row, t.builder.text(field))
		in.Spend(valueSize)
	}
	t.rows = in.push(t.rows, t.newRow())
}

func (t *Table) newRow() Value {
	in := t.builder.in
	if t.keys == nil {
		return in.NewArray(t.row...)
	}
	if t.shape != 0 {
		return box(tagObject, in.newObject(t.shape, classObject, flagExtensible, t.row))
	}
	object := in.newPlainObject()
	for i, key := range t.keys {
		in.define(object, in.Dup(key), t.row[i])
	}
	// Only a hashed shape is copied when one of its objects changes.
	if shape := in.u32(object.pointer() + objectShape); in.mem[shape+shapeIsHashed] != 0 && int(in.u32(shape+shapeCount)) == len(t.keys) {
		t.shape = shape
	}
	return object
}

// text is string for text that has no escapes. A builder takes either kind, never both.
func (b *builder) text(text []byte) Value {
	size := len(text)
	if b.strings == nil || size == 0 || size > maxKnownString || text[size-1] == 0 {
		return b.in.NewString(text)
	}
	words := padded(text)
	if v, known := b.recall(words); known {
		return v
	}
	if (words[0]|words[1])&highBits != 0 {
		return b.remember(words, b.in.NewString(text))
	}
	return b.remember(words, b.in.asciiString(text))
}

// AppendText is Text into a buffer of the caller's, for a string.
func (in *Instance) AppendText(out []byte, v Value) []byte { return in.appendString(out, v, formUTF8) }
