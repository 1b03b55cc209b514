package intl

import (
	"bytes"
	"strconv"
)

// rounded is a number as it will be shown.
type rounded struct {
	Decimal
	// places is how many digits follow the point, and exponent the power of ten that was divided out.
	places, exponent int
}

// Format appends a number.
func (f *NumberFormat) Format(out *Output, d Decimal) {
	if f.Options.Style == "percent" {
		d.shift(2)
	}
	n := f.round(d)
	if f.wrappers == nil {
		f.writeSigned(out, &n)
		return
	}
	for _, field := range f.data.Patterns[f.wrappers[f.plural(&n, n.exponent)]] {
		if field.Type == "number" {
			f.writeSigned(out, &n)
		} else {
			out.add(field.Type, field.Text)
		}
	}
}

func (f *NumberFormat) round(d Decimal) rounded {
	o := &f.Options
	n := rounded{Decimal: d, exponent: f.exponentFor(&d)}
	n.shift(-n.exponent)
	places := o.MaximumFractionDigits
	if o.MaximumSignificantDigits > 0 {
		places = o.MaximumSignificantDigits - n.point
	}
	if o.RoundingPriority == "morePrecision" {
		places = max(places, 0)
	}
	n.round(places, o.RoundingMode)

	// Rounding may reach the next form, as 999.9K reaches 1M.
	n.shift(n.exponent)
	n.exponent = f.exponentFor(&n.Decimal)
	n.shift(-n.exponent)

	n.places = max(len(n.digits)-n.point, 0)
	if n.places > 0 || o.TrailingZeroDisplay == "auto" {
		n.places = max(n.places, o.MinimumFractionDigits)
		if o.MinimumSignificantDigits > 0 {
			n.places = max(n.places, o.MinimumSignificantDigits-n.point)
		}
	}
	return n
}

func (f *NumberFormat) exponentFor(d *Decimal) int {
	magnitude := d.point - 1
	switch {
	case d.isZero():
	case f.Options.Notation == "scientific":
		return magnitude
	case f.Options.Notation == "engineering":
		return magnitude - (magnitude%3+3)%3
	case f.compact != nil && magnitude > 0:
		return f.compact[min(magnitude, len(f.compact)-1)].Shift
	}
	return 0
}

// plural returns the category of n times a power of ten. In the languages that have data it depends
// only on the last two digits of the whole part, on whether there are more, and on the kind of fraction.
func (f *NumberFormat) plural(n *rounded, exponent int) int {
	if n.nan || n.infinite {
		return 0
	}
	d, plurals := n.Decimal, &f.data.Numbers.Plurals
	d.shift(exponent)
	last, _ := strconv.Atoi(string(d.appendDigits(nil, d.point-2, d.point))) // They are digits.
	if d.point > 2 {
		last += 100
	}
	category := plurals.Whole[last]
	switch {
	case len(d.digits) > d.point:
		category = plurals.Fraction[last]
	case n.places > exponent:
		category = plurals.ZeroFraction[last]
	case d.point-len(d.digits) >= 6:
		category = plurals.Millions[0]
	}
	return int(category - '0')
}

// sign returns a place in signs.
func (f *NumberFormat) sign(n *rounded) int {
	const none, minus, plus = 0, 1, 2
	display := f.Options.SignDisplay
	switch {
	case display == "never", n.isZero() && !n.infinite && (display == "exceptZero" || display == "negative"):
		return none
	case n.negative:
		return minus
	case display == "always" || display == "exceptZero":
		return plus
	}
	return none
}

func (f *NumberFormat) writeSigned(out *Output, n *rounded) {
	patterns := f.style.Signs
	if f.compact != nil && n.exponent > 0 {
		form := &f.compact[min(n.point-1+n.exponent, len(f.compact)-1)]
		patterns = form.Forms[f.plural(n, 0)]
		if n.point == 1 && n.places == 0 && bytes.Equal(n.digits, []byte("1")) {
			patterns = form.ExactlyOne
		}
	}
	for _, field := range f.data.Patterns[patterns[f.sign(n)]] {
		switch field.Type {
		case "number":
			f.writeNumber(out, n)
		case "symbol":
			out.add("currency", f.symbol)
		default:
			out.add(field.Type, field.Text)
		}
	}
}

func (f *NumberFormat) writeNumber(out *Output, n *rounded) {
	if n.nan {
		out.add("nan", f.data.Numbers.NaN)
		return
	}
	if n.infinite {
		out.add("infinity", "∞")
		return
	}
	var buffer [32]byte
	const lastGroup = 3
	whole := n.appendDigits(buffer[:0], min(0, n.point-f.Options.MinimumIntegerDigits), n.point)
	if len(whole) > f.groupsFrom {
		for len(whole) > lastGroup {
			size := (len(whole)-lastGroup-1)%f.style.GroupSize + 1
			out.addDigits("integer", whole[:size], f.data)
			out.add("group", f.style.Group)
			whole = whole[size:]
		}
	}
	out.addDigits("integer", whole, f.data)
	if n.places > 0 {
		out.add("decimal", f.style.Decimal)
		out.addDigits("fraction", n.appendDigits(buffer[:0], n.point, n.point+n.places), f.data)
	}
	if f.Options.Notation == "scientific" || f.Options.Notation == "engineering" {
		f.writeExponent(out, n.exponent)
	}
}

func (f *NumberFormat) writeExponent(out *Output, exponent int) {
	pattern := f.data.Numbers.Exponents[0]
	if exponent < 0 {
		pattern, exponent = f.data.Numbers.Exponents[1], -exponent
	}
	for _, field := range f.data.Patterns[pattern] {
		out.add(field.Type, field.Text)
	}
	out.addDigits("exponentInteger", strconv.AppendInt(nil, int64(exponent), 10), f.data)
}
