package intl

import (
	"bytes"
	"strconv"
	"time"
)

// narrowSpace stays only in parts. V8 writes a plain space, which too much code expects before AM.
const narrowSpace = "\u202f"

// Format writes a moment, given in milliseconds since 1970.
func (f *DateFormat) Format(out *Output, milliseconds int64) {
	t := time.UnixMilli(milliseconds).In(f.zone)
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	for _, field := range f.pattern {
		switch field.Type {
		case "weekday":
			out.add(field.Type, field.Words[t.Weekday()])
		case "year":
			f.writeYear(out, field, year)
		case "month":
			out.add(field.Type, field.Words[month-1])
		case "day":
			f.writeNumber(out, field.Type, day, field.Width)
		case "dayPeriod":
			out.add(field.Type, field.Words[hour])
		case "hour":
			f.writeNumber(out, field.Type, inCycle(hour, f.Options.HourCycle), field.Width)
		case "minute":
			f.writeNumber(out, field.Type, minute, field.Width)
		case "second":
			f.writeNumber(out, field.Type, second, field.Width)
			f.writeFraction(out, t)
		case "timeZoneName":
			out.add(field.Type, zoneName(t, f.zoneStyle, f.locale, f.data))
		default:
			out.add(field.Type, field.Text)
		}
	}
	if !out.WithParts && bytes.Contains(out.Text, []byte(narrowSpace)) {
		out.Text = bytes.ReplaceAll(out.Text, []byte(narrowSpace), []byte(" "))
	}
}

func inCycle(hour int, cycle string) int {
	switch cycle {
	case "h11":
		return hour % 12
	case "h12":
		return (hour+11)%12 + 1
	}
	return hour
}

func (f *DateFormat) writeYear(out *Output, field field, year int) {
	year += f.data.Dates.YearOffset
	if year < 1 {
		year = 1 - year
	}
	if field.Width == 2 {
		f.writeNumber(out, field.Type, year%100, 2)
	} else {
		f.writeNumber(out, field.Type, year, 1)
	}
}

func (f *DateFormat) writeFraction(out *Output, t time.Time) {
	if digits := f.Options.FractionalSecondDigits; digits > 0 {
		out.add("literal", f.data.Dates.FractionSeparator)
		f.writeNumber(out, "fractionalSecond", t.Nanosecond()/[]int{1e8, 1e7, 1e6}[digits-1], digits)
	}
}

func (f *DateFormat) writeNumber(out *Output, kind string, value, width int) {
	const zeros = "000"
	var buffer [24]byte
	padded := strconv.AppendInt(append(buffer[:0], zeros...), int64(value), 10)
	out.addDigits(kind, padded[min(len(zeros), len(padded)-width):], f.data)
}
