package intl

import (
	"bytes"
	"math"
	"strconv"
	"strings"
)

// Decimal is a number as its digits. Rounding works on them, so 1.005 goes up where toFixed takes it down.
type Decimal struct {
	// digits has no zero at either end, and point is how many of them stand before the point.
	digits   []byte
	point    int
	negative bool

	nan, infinite bool
}

// FromFloat returns the shortest digits that identify f. It keeps them in buffer.
func FromFloat(buffer []byte, f float64) Decimal {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return Decimal{nan: math.IsNaN(f), infinite: !math.IsNaN(f), negative: f < 0}
	}
	d, _ := FromText(strconv.AppendFloat(buffer[:0], f, 'f', -1, 64))
	return d
}

// MaxDigits bounds a BigInt or a string that is formatted.
const MaxDigits = 10_000

// FromText reads digits with an optional minus and point, and takes over text.
func FromText(text []byte) (d Decimal, ok bool) {
	text, d.negative = bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	if len(text) > MaxDigits {
		return d, false
	}
	all := append(whole, fraction...)
	for _, c := range all {
		if c < '0' || c > '9' {
			return d, false
		}
	}
	d.digits = bytes.TrimLeft(all, "0")
	d.point = len(whole) - (len(all) - len(d.digits))
	d.trim()
	return d, true
}

func (d *Decimal) trim() {
	d.digits = bytes.TrimRight(d.digits, "0")
	if d.isZero() {
		d.point = 1
	}
}

func (d *Decimal) isZero() bool { return len(d.digits) == 0 }

// shift multiplies by a power of ten.
func (d *Decimal) shift(places int) {
	if !d.isZero() {
		d.point += places
	}
}

// appendDigits appends the digits from one place to another, counted as point is.
func (d *Decimal) appendDigits(out []byte, from, to int) []byte {
	for i := from; i < to; i++ {
		if 0 <= i && i < len(d.digits) {
			out = append(out, d.digits[i])
		} else {
			out = append(out, '0')
		}
	}
	return out
}

// round keeps that many places after the point, which may be negative.
func (d *Decimal) round(places int, mode string) {
	keep := d.point + places
	if keep >= len(d.digits) || d.isZero() {
		return
	}
	if !d.roundsAway(keep, mode) {
		d.digits = d.digits[:max(keep, 0)]
		d.trim()
		return
	}
	kept := bytes.TrimRight(d.digits[:max(keep, 0)], "9")
	if len(kept) == 0 {
		d.digits = append(d.digits[:0], '1')
		d.point += 1 - min(keep, 0)
		return
	}
	d.digits = d.digits[:len(kept)]
	d.digits[len(kept)-1]++
}

func (d *Decimal) roundsAway(keep int, mode string) bool {
	if strings.HasPrefix(mode, "half") {
		if keep < 0 || d.digits[keep] < '5' {
			return false
		}
		if d.digits[keep] > '5' || len(d.digits) > keep+1 {
			return true
		}
	}
	switch mode {
	case "ceil", "halfCeil":
		return !d.negative
	case "floor", "halfFloor":
		return d.negative
	case "halfEven":
		return keep > 0 && d.digits[keep-1]%2 == 1
	}
	return mode == "expand" || mode == "halfExpand"
}
