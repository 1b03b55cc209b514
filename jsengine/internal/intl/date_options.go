package intl

import (
	"cmp"
	"slices"
	"time"

	"codemode/jsengine/internal/native"
)

type dateData struct {
	Calendar   string
	YearOffset int
	// Cycles are the hour cycles when hour12 is absent, true and false.
	Cycles [3]string
	// These tables have a pattern for each combination of some options, as generate/dates.js lists them.
	Days, Times, WeekdayTimes, Styles []int
	// Joiners put a date and a time together, for a date that is full, long, medium and short.
	Joiners           [4]int
	FractionSeparator string
	// Offsets are the short and the long templates of offsetName.
	Offsets [2][5]string
}

var (
	numericStyles = []string{"", "numeric", "2-digit"}
	nameStyles    = []string{"", "long", "short", "narrow"}
	monthStyles   = []string{"", "numeric", "2-digit", "long", "short", "narrow"}
	wholeStyles   = []string{"", "full", "long", "medium", "short"}
	zoneStyles    = []string{"", "short", "long", "shortOffset", "longOffset"}
	cycleTables   = []string{"", "h12", "h23"}
)

// DateOptions are what resolvedOptions returns.
type DateOptions struct {
	Locale                 string `json:"locale"`
	Calendar               string `json:"calendar"`
	NumberingSystem        string `json:"numberingSystem"`
	TimeZone               string `json:"timeZone"`
	HourCycle              string `json:"hourCycle,omitempty"`
	Weekday                string `json:"weekday,omitempty"`
	Year                   string `json:"year,omitempty"`
	Month                  string `json:"month,omitempty"`
	Day                    string `json:"day,omitempty"`
	Hour                   string `json:"hour,omitempty"`
	Minute                 string `json:"minute,omitempty"`
	Second                 string `json:"second,omitempty"`
	FractionalSecondDigits int    `json:"fractionalSecondDigits,omitzero"`
	TimeZoneName           string `json:"timeZoneName,omitempty"`
	DateStyle              string `json:"dateStyle,omitempty"`
	TimeStyle              string `json:"timeStyle,omitempty"`
}

func (o *DateOptions) hasDate() bool { return cmp.Or(o.Weekday, o.Year, o.Month, o.Day) != "" }
func (o *DateOptions) hasTime() bool { return cmp.Or(o.Hour, o.Minute, o.Second) != "" }

// DateMethod is who asks for a format. Each shows other fields when the options name none.
type DateMethod int

// The order is that of platform/core.js.
const (
	Constructor DateMethod = iota
	ToLocaleString
	ToLocaleDateString
	ToLocaleTimeString
)

// DateFormat is Intl.DateTimeFormat.
type DateFormat struct {
	Options   DateOptions
	locale    locale
	data      *localeData
	zone      *time.Location
	zoneStyle string
	pattern   []field
}

// NewDateFormat takes the constructor's arguments as JSON. zone is for options that name none.
func NewDateFormat(method DateMethod, locales, optionsJSON []byte, zone *time.Location) (*DateFormat, error) {
	l, err := findLocale(locales, "nu", "hc")
	if err != nil {
		return nil, err
	}
	data := load[localeData](l.file)
	options := readOptions("Intl.DateTimeFormat", optionsJSON)
	options.Tolerate("formatMatcher", "best fit")
	f := &DateFormat{locale: l, data: data, zone: zone, Options: DateOptions{
		Locale:                 l.tag.String(),
		NumberingSystem:        data.NumberingSystem,
		DateStyle:              options.Choice("dateStyle", wholeStyles...),
		TimeStyle:              options.Choice("timeStyle", wholeStyles...),
		Weekday:                options.Choice("weekday", nameStyles...),
		Year:                   options.Choice("year", numericStyles...),
		Month:                  options.Choice("month", monthStyles...),
		Day:                    options.Choice("day", numericStyles...),
		Hour:                   options.Choice("hour", numericStyles...),
		Minute:                 options.Choice("minute", numericStyles...),
		Second:                 options.Choice("second", numericStyles...),
		FractionalSecondDigits: options.Int("fractionalSecondDigits", 0, 1, 3),
		TimeZoneName:           options.Choice("timeZoneName", zoneStyles...),
		Calendar:               options.Choice("calendar", data.Dates.Calendar),
	}}
	var zoneErr error
	if name := options.String("timeZone", zone.String()); name != zone.String() {
		f.zone, zoneErr = FindZone(name)
	}
	cycleTable := f.readHourCycle(options)
	if err := cmp.Or(readNumbering(options, l, data), options.Err(), zoneErr, f.addUsualFields(method)); err != nil {
		return nil, err
	}
	f.Options.TimeZone = f.zone.String()
	f.choosePattern(cycleTable)
	return f, nil
}

// readHourCycle returns one of cycleTables.
func (f *DateFormat) readHourCycle(options *native.Options) string {
	cycles := f.data.Dates.Cycles
	cycle := cmp.Or(options.Choice("hourCycle", cycleTables...), f.locale.tag.TypeForKey("hc"))
	if options.Value("hour12") != nil {
		cycle = cycles[2]
		if options.Bool("hour12", false) {
			cycle = cycles[1]
		}
	}
	f.Options.HourCycle = cmp.Or(cycle, cycles[0])
	switch cycle {
	case "h11", "h12":
		return "h12"
	case "h23", "":
	default:
		options.Refuse("hourCycle", "h12 or h23, also in the locale")
	}
	return cycle
}

func (f *DateFormat) addUsualFields(method DateMethod) error {
	o := &f.Options
	if o.FractionalSecondDigits > 0 && (o.Second == "" || o.Hour != "" && o.Minute == "") {
		return native.RangeError("The option fractionalSecondDigits needs the options minute and second")
	}
	if o.DateStyle != "" || o.TimeStyle != "" {
		switch {
		case o.hasDate() || o.hasTime() || o.TimeZoneName != "":
			return native.TypeError("The options dateStyle and timeStyle cannot be used with others such as weekday, hour or timeZoneName")
		case method == ToLocaleDateString && o.TimeStyle != "", method == ToLocaleTimeString && o.DateStyle != "":
			return native.TypeError("Use toLocaleString for a style of both the date and the time")
		}
		return nil
	}
	if o.hasDate() && method != ToLocaleTimeString || o.hasTime() && method != ToLocaleDateString {
		return nil
	}
	if method != ToLocaleTimeString {
		o.Year, o.Month, o.Day = "numeric", "numeric", "numeric"
	}
	if method == ToLocaleString || method == ToLocaleTimeString {
		o.Hour, o.Minute, o.Second = "numeric", "numeric", "numeric"
	}
	return nil
}

// place counts through the combinations of options, as the generator does.
type place int

func (p place) then(values []string, value string) place {
	return p*place(len(values)) + place(slices.Index(values, value))
}

func (f *DateFormat) choosePattern(cycleTable string) {
	o, dates, patterns := &f.Options, &f.data.Dates, f.data.Patterns
	f.zoneStyle = o.TimeZoneName
	if o.DateStyle != "" || o.TimeStyle != "" {
		f.pattern = patterns[dates.Styles[place(0).then(cycleTables, cycleTable).then(wholeStyles, o.DateStyle).then(wholeStyles, o.TimeStyle)]]
		f.zoneStyle = "short"
		if o.TimeStyle == "full" {
			f.zoneStyle = "long"
		}
		return
	}
	withClock := func(p place) place {
		return p.then(cycleTables, cycleTable).then(numericStyles, o.Hour).then(numericStyles, o.Minute).then(numericStyles, o.Second)
	}
	date := patterns[dates.Days[place(0).then(nameStyles, o.Weekday).then(numericStyles, o.Year).then(monthStyles, o.Month).then(numericStyles, o.Day)]]
	clock := []field{{Type: "timeZoneName"}}
	if o.hasTime() {
		clock = patterns[dates.Times[withClock(place(0).then(zoneStyles, o.TimeZoneName))]]
	}
	switch {
	case !o.hasTime() && o.TimeZoneName == "":
		f.pattern = date
	case !o.hasDate():
		f.pattern = clock
	case cmp.Or(o.Year, o.Month, o.Day, o.TimeZoneName) == "" && o.FractionalSecondDigits == 0:
		f.pattern = patterns[dates.WeekdayTimes[withClock(place(0).then(nameStyles[1:], o.Weekday))]]
	default:
		f.join(date, clock)
	}
}

func (f *DateFormat) join(date, clock []field) {
	joiners := f.data.Dates.Joiners
	joiner := joiners[3]
	switch o := &f.Options; {
	case o.Month == "long" && o.Weekday != "":
		joiner = joiners[0]
	case o.Month == "long":
		joiner = joiners[1]
	case o.Month == "short":
		joiner = joiners[2]
	}
	for _, part := range f.data.Patterns[joiner] {
		switch part.Type {
		case "date":
			f.pattern = append(f.pattern, date...)
		case "time":
			f.pattern = append(f.pattern, clock...)
		default:
			f.pattern = append(f.pattern, part)
		}
	}
}
