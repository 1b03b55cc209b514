package qjs

import (
	"math"
	"time"
)

// dateParse takes a date alone, or a time in UTC with or without milliseconds. The Date constructor
// comes here too.
func (in *Instance) dateParse(_ Value, args arguments) Value {
	t, _ := in.flatText(in.argument(args, 0))
	if hasZeroMonthOrDay(t) {
		return Number(math.NaN())
	}
	var form string
	for _, candidate := range [...]string{"0000-00-00", "0000-00-00T00:00:00Z", "0000-00-00T00:00:00.000Z"} {
		if len(candidate) == t.len() {
			form = candidate
		}
	}
	var fields [8]int
	field := 0
	for i := range len(form) {
		switch unit := t.unit(i); {
		case form[i] == '0' && isDigit(unit):
			fields[field] = 10*fields[field] + unit - '0'
		case int(form[i]) == unit:
			field++
		default:
			return declined
		}
	}
	year, month, day, hour, minute, second, milli := fields[0], fields[1], fields[2], fields[3], fields[4], fields[5], fields[6]
	if year < 100 || month < 1 || month > 12 || day < 1 || day > 31 || hour > 23 || minute > 59 || second > 59 {
		return declined
	}
	return Number(float64(time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC).UnixMilli() + int64(milli)))
}

// hasZeroMonthOrDay finds what databases write for no date, such as 0000-00-00. This is the one place
// where a fast path differs from QuickJS, which takes the "-00" for a time zone and returns a real date.
func hasZeroMonthOrDay(t text) bool {
	isZero := func(at int) bool { return t.unit(at) == '0' && t.unit(at+1) == '0' }
	return t.len() >= len("0000-00-00") && t.unit(4) == '-' && t.unit(7) == '-' && (isZero(5) || isZero(8))
}

func (in *Instance) dateToISOString(this Value, _ arguments) Value {
	const year10000 = 253402300800000
	if in.classOf(this) != classDate {
		return declined
	}
	milli := in.value(this.pointer() + dateValue).Float()
	if math.IsNaN(milli) || milli < 0 || milli >= year10000 {
		return declined
	}
	var room [32]byte
	out := time.UnixMilli(int64(milli)).UTC().AppendFormat(room[:0], time.RFC3339)
	fraction := int64(milli) % 1000
	return in.latin1String(append(out[:len(out)-1], '.', '0'+byte(fraction/100), '0'+byte(fraction/10%10), '0'+byte(fraction%10), 'Z'))
}
