package catalog

import (
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"codemode/catalog/internal/typescript"
)

// Shape is what the results of a tool have looked like: keys and types, never values. It is stored
// with encoding/json, and never changed once Learn has returned it.
type Shape struct {
	Kinds kinds `json:"kinds"`
	// Items is the shape of an array's items.
	Items *Shape `json:"items,omitempty"`
	// An object has Fields or, when its keys are data, the shape of its Values.
	Fields []Field `json:"fields,omitempty"`
	Values *Shape  `json:"values,omitempty"`
	// Seen counts, in the outermost shape, the results that it was learned from, up to shapeSure.
	Seen int `json:"seen,omitempty"`
}

// Field is one key of an observed object.
type Field struct {
	Name     string `json:"name"`
	Optional bool   `json:"optional,omitempty"`
	Shape    *Shape `json:"shape"`
}

// kinds is a set of JSON types. Its values are stored, so new ones go at the end.
type kinds uint8

const (
	kindString kinds = 1 << iota
	kindNumber
	kindBigInt
	kindBoolean
	kindNull
	kindArray
	kindObject
)

const (
	shapeSampleBytes = 256 << 10
	shapeSampleItems = 24
	shapeMaxValues   = 4000
	shapeMaxDepth    = 8
	shapeMaxFields   = 150
	// shapeMaxSize stops a shape from growing for ever.
	shapeMaxSize = 2000
	// shapeSure is the count of results from which a shape is no longer called a guess.
	shapeSure = 3
)

// Learn widens a shape, which may be nil, by one result in JSON; for a plain text result pass `""`.
// It returns old and false when the result teaches nothing new. It reads only the first 256 KiB.
func Learn(old *Shape, result []byte) (shape *Shape, changed bool) {
	return widen(old, observe(result))
}

// observe returns the shape of one result, or nil if it is not JSON.
func observe(result []byte) *Shape {
	sample := gjson.ParseBytes(result[:min(len(result), shapeSampleBytes)])
	if !sample.Exists() {
		return nil
	}
	l := learner{left: shapeMaxValues}
	if len(result) > shapeSampleBytes {
		l.cutAt = sample.Index + len(sample.Raw)
	}
	return l.observe(sample, 0)
}

func widen(old, observed *Shape) (shape *Shape, changed bool) {
	shape = mergeShapes(old, observed)
	if old != nil && shape != old {
		shape.Seen = old.Seen
	}
	if reflect.DeepEqual(shape, old) || old != nil && shape.size() > max(shapeMaxSize, old.size()) {
		return old, false
	}
	return shape, true
}

type learner struct {
	left int
	// cutAt is where the sample ends, if the result goes on.
	cutAt int
}

func (l *learner) observe(value gjson.Result, depth int) *Shape {
	l.left--
	switch {
	case value.Type == gjson.String:
		return &Shape{Kinds: kindString}
	case value.Type == gjson.Number && (value.Num >= 1<<53 || value.Num <= -(1<<53)) && !strings.ContainsAny(value.Raw, ".eE"):
		return &Shape{Kinds: kindBigInt}
	case value.Type == gjson.Number:
		return &Shape{Kinds: kindNumber}
	case value.IsBool():
		return &Shape{Kinds: kindBoolean}
	case value.IsArray():
		return l.observeArray(value, depth)
	case value.IsObject():
		return l.observeObject(value, depth)
	}
	return &Shape{Kinds: kindNull}
}

func (l *learner) observeArray(value gjson.Result, depth int) *Shape {
	shape, seen := &Shape{Kinds: kindArray}, 0
	if depth < shapeMaxDepth {
		value.ForEach(func(_, item gjson.Result) bool {
			// An item that is cut short would make the keys that it lacks look optional.
			if seen > 0 && l.cutAt > 0 && item.Index+len(item.Raw) >= l.cutAt {
				return false
			}
			shape.Items = mergeShapes(shape.Items, l.observe(item, depth+1))
			seen++
			return seen < shapeSampleItems && l.left > 0
		})
	}
	return shape
}

func (l *learner) observeObject(value gjson.Result, depth int) *Shape {
	shape := &Shape{Kinds: kindObject}
	if depth >= shapeMaxDepth || l.left <= 0 {
		return shape
	}
	value.ForEach(func(key, member gjson.Result) bool {
		if shape.field(key.Str) < 0 {
			shape.Fields = append(shape.Fields, Field{Name: strings.Clone(key.Str), Shape: l.observe(member, depth+1)})
		}
		return len(shape.Fields) <= shapeMaxFields
	})
	if keysAreData(shape.Fields) {
		shape.Fields, shape.Values = nil, shape.valueShape()
	}
	return shape
}

func (s *Shape) field(name string) int {
	return slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name })
}

// valueShape merges the shapes of all of an object's values.
func (s *Shape) valueShape() *Shape {
	values := s.Values
	for _, field := range s.Fields {
		values = mergeShapes(values, field.Shape)
	}
	return values
}

func (s *Shape) size() int {
	if s == nil {
		return 0
	}
	size := 1 + s.Items.size() + s.Values.size()
	for _, field := range s.Fields {
		size += field.Shape.size()
	}
	return size
}

func mergeShapes(a, b *Shape) *Shape {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	merged := &Shape{Kinds: a.Kinds | b.Kinds, Items: mergeShapes(a.Items, b.Items)}
	isRecord := a.Values != nil || b.Values != nil
	if !isRecord {
		merged.Fields = mergeFields(a, b)
		isRecord = keysAreData(merged.Fields) || keysVary(a.Fields, b.Fields, merged.Fields)
	}
	if isRecord {
		merged.Fields, merged.Values = nil, mergeShapes(a.valueShape(), b.valueShape())
	}
	return merged
}

func mergeFields(a, b *Shape) []Field {
	fields := slices.Clone(a.Fields)
	for i, field := range fields {
		if j := b.field(field.Name); j >= 0 {
			fields[i].Optional = field.Optional || b.Fields[j].Optional
			fields[i].Shape = mergeShapes(field.Shape, b.Fields[j].Shape)
		} else if b.Kinds&kindObject != 0 {
			fields[i].Optional = true
		}
	}
	for _, field := range b.Fields {
		if a.field(field.Name) < 0 {
			field.Optional = field.Optional || a.Kinds&kindObject != 0
			fields = append(fields, field)
		}
	}
	return fields
}

// String renders the shape as a TypeScript type on one line, folded to about 1,000 bytes.
func (s *Shape) String() string {
	text, _ := s.within(1000)
	return text
}

// within renders as many levels as fit into the bytes, and says whether that was all of them.
func (s *Shape) within(bytes int) (text string, whole bool) {
	for depth := shapeMaxDepth; depth > 0; depth-- {
		text = s.render(depth, shapeMaxFields)
		if len(text) <= bytes {
			return text, depth == shapeMaxDepth
		}
	}
	const bytesPerField = 40
	return s.render(1, bytes/bytesPerField), false
}

func (s *Shape) render(depth, fields int) string {
	if s == nil || s.Kinds == 0 {
		return "unknown"
	}
	var types []string
	if s.Kinds&kindObject != 0 {
		types = append(types, s.renderObject(depth, fields))
	}
	if s.Kinds&kindArray != 0 {
		item := s.Items.render(depth, fields)
		if s.Items != nil && s.Items.Kinds&(s.Items.Kinds-1) != 0 {
			item = "(" + item + ")"
		}
		types = append(types, item+"[]")
	}
	for i, name := range [...]string{"string", "number", "bigint", "boolean", "null"} {
		if s.Kinds&(1<<i) != 0 {
			types = append(types, name)
		}
	}
	return strings.Join(types, " | ")
}

func (s *Shape) renderObject(depth, fields int) string {
	if s.Values != nil {
		return "Record<string, " + s.Values.render(depth, fields) + ">"
	}
	if depth == 0 || len(s.Fields) == 0 {
		return "object"
	}
	var members []string
	for _, field := range s.Fields[:min(len(s.Fields), fields)] {
		key := typescript.Key(field.Name)
		if field.Optional {
			key += "?"
		}
		members = append(members, key+": "+field.Shape.render(depth-1, fields))
	}
	if len(s.Fields) > fields {
		members = append(members, "/* more */")
	}
	return "{" + strings.Join(members, "; ") + "}"
}
