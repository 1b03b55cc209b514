package catalog

import (
	"slices"
	"strings"
	"unicode"
)

// keysAreData tells a map, whose keys must not be kept, from a structure with named fields.
func keysAreData(fields []Field) bool {
	if len(fields) > shapeMaxFields || slices.ContainsFunc(fields, func(f Field) bool { return !isFieldName(f.Name) }) {
		return true
	}
	if len(fields) == 0 || !oneKind(fields) {
		return false
	}
	count := func(test func(Field) bool) (n int) {
		for _, field := range fields {
			if test(field) {
				n++
			}
		}
		return n
	}
	numbered := count(func(f Field) bool { return strings.ContainsAny(f.Name, "0123456789") })
	switch first := fields[0]; {
	case len(fields) == 1:
		// One key says little, so it is kept unless it is like user_42, Oslo or oslo7.
		return numbered == 1 && strings.HasSuffix(strings.TrimRight(first.Name, "0123456789"), "_") ||
			!isFamiliar(first.Name) && (numbered == 1 || first.Name != strings.ToLower(first.Name))
	case numbered == len(fields), 2*count(func(f Field) bool { return isFamiliar(f.Name) }) < len(fields):
		return true // People, places, products: when in doubt, a key is not kept.
	case len(fields) < 3 || !alike(fields):
		return false
	case len(first.Shape.Fields) > 0, first.Shape.Items != nil && len(first.Shape.Items.Fields) > 0:
		return true // The same record under three keys.
	case count(func(f Field) bool { return f.Name == strings.ToUpper(f.Name) }) == len(fields):
		return true // Currencies, tickers, variables.
	}
	return len(fields) >= 16 || len(fields) >= 6 && count(func(f Field) bool { return f.Optional }) == len(fields)
}

// oneKind reports whether all values but the nulls are of one JSON type.
func oneKind(fields []Field) bool {
	var all kinds
	for _, field := range fields {
		all |= field.Shape.Kinds &^ kindNull
	}
	if all&kindBigInt != 0 {
		all &^= kindNumber
	}
	return all&(all-1) == 0
}

// keysVary reports whether two objects have values of one kind under wholly different keys.
func keysVary(a, b, merged []Field) bool {
	return len(a) > 0 && len(b) > 0 && len(merged) == len(a)+len(b) && alike(merged) &&
		(len(merged) > 3 || len(a[0].Shape.Fields) > 0)
}

// alike reports whether all values have the same type and, if they hold records, mostly the same keys.
func alike(fields []Field) bool {
	first := fields[0].Shape
	return !slices.ContainsFunc(fields[1:], func(f Field) bool { return !similarShapes(first, f.Shape) })
}

func similarShapes(a, b *Shape) bool {
	if a == nil || b == nil {
		return true
	}
	shared := 0
	for _, field := range a.Fields {
		if b.field(field.Name) >= 0 {
			shared++
		}
	}
	return a.Kinds == b.Kinds && 3*shared >= 2*max(len(a.Fields), len(b.Fields)) && similarShapes(a.Items, b.Items)
}

// isFieldName reports whether a programmer may have chosen the key, as against an id, an address, a
// path, a date, a token or free text.
func isFieldName(key string) bool {
	const maxBytes, maxDigits = 48, 3
	// JSON-LD, OData and XML converters mark their fields in front.
	name := strings.TrimLeft(key, "@#$_")
	if name == "" || len(key) > maxBytes {
		return false
	}
	if strings.HasPrefix(key, "@odata.") {
		name = strings.TrimPrefix(name, "odata.")
	}
	digits, numbers, capitals := 0, 0, 0
	previous := ' '
	for i, r := range name {
		switch {
		case unicode.IsDigit(r):
			if i == 0 || previous == '-' {
				return false
			}
			digits++
			if !unicode.IsDigit(previous) {
				numbers++
			}
		case unicode.IsUpper(r) && unicode.IsLower(previous):
			capitals++
		case !unicode.IsLetter(r) && r != '_' && r != '-':
			return false
		}
		previous = r
	}
	if capitals >= 2 && strings.Contains(name, "_") {
		return false // An id with a prefix: user_NffrFeUfNV.
	}
	return digits <= maxDigits && numbers <= 1 && capitals <= max(2, len(name)/4)
}
