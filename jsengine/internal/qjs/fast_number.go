package qjs

import (
	"math"
	"strconv"
)

func isDigit(unit int) bool { return '0' <= unit && unit <= '9' }

func isFinite(v Value) bool {
	return v.tag() == tagInt || v.tag() == tagFloat && math.Abs(v.Float()) <= math.MaxFloat64
}

// exactDigits is how many decimal digits a Number always holds.
const exactDigits = 15

// decimal is the start of a text, as a sign and digits.
type decimal struct {
	digits          uint64
	count, decimals int
	negative        bool
	// end is the position after them.
	end int
}

// readDecimal is false unless the text starts with few enough digits to be exact.
func readDecimal(t text, withPoint bool) (d decimal, ok bool) {
	d.negative = t.len() > 0 && t.unit(0) == '-'
	if d.negative {
		d.end++
	}
	point := -1
	for ; d.end < t.len() && d.count <= exactDigits; d.end++ {
		unit := t.unit(d.end)
		if unit == '.' && withPoint && point < 0 {
			point = d.count
			continue
		}
		if !isDigit(unit) {
			break
		}
		d.digits, d.count = 10*d.digits+uint64(unit-'0'), d.count+1
	}
	if point >= 0 {
		d.decimals = d.count - point
	}
	return d, 0 < d.count && d.count <= exactDigits
}

// value rounds once, since both operands of the division are exact.
func (d decimal) value() Value {
	f := float64(d.digits) / math.Pow10(d.decimals)
	if d.negative {
		f = -f
	}
	return Number(f)
}

// followedBy reports whether that letter comes next, in either case.
func (d decimal) followedBy(t text, letter int) bool {
	return d.end < t.len() && t.unit(d.end)|0x20 == letter
}

func (in *Instance) parseFloat(_ Value, args arguments) Value {
	t, _ := in.flatText(in.argument(args, 0))
	if d, ok := readDecimal(t, true); ok && !d.followedBy(t, 'e') {
		return d.value()
	}
	return declined
}

func (in *Instance) parseInt(_ Value, args arguments) Value {
	t, _ := in.flatText(in.argument(args, 0))
	radix, isInteger := integer(in.argument(args, 1), 10)
	if d, ok := readDecimal(t, false); ok && isInteger && radix == 10 && !d.followedBy(t, 'x') {
		return d.value()
	}
	return declined
}

// numberToFixed rounds the scaled number, unless that lies so near a half that its own rounding matters.
func (in *Instance) numberToFixed(this Value, args arguments) Value {
	const mostDecimals, largest, doubt = 10, 1e12, 1e-3
	decimals, ok := integer(in.argument(args, 0), 0)
	if !ok || !isFinite(this) || decimals < 0 || decimals > mostDecimals {
		return declined
	}
	scaled := math.Abs(this.Float()) * math.Pow10(decimals)
	rounded := math.Round(scaled)
	if scaled >= largest || math.Abs(scaled-rounded) > 0.5-doubt {
		return declined
	}
	var room [32]byte
	out, scale := room[:0], uint64(math.Pow10(decimals))
	if this.Float() < 0 {
		out = append(out, '-')
	}
	out = strconv.AppendUint(out, uint64(rounded)/scale, 10)
	if point := len(out); decimals > 0 {
		out = strconv.AppendUint(out, scale+uint64(rounded)%scale, 10)
		out[point] = '.' // It replaces the 1 that kept the leading zeros.
	}
	return in.latin1String(out)
}

func (in *Instance) numberToString(number Value) Value {
	if !isFinite(number) {
		return declined
	}
	var room [32]byte
	return in.latin1String(appendNumber(room[:0], number.Float()))
}
