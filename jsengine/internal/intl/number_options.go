package intl

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"codemode/jsengine/internal/native"
)

type numberData struct {
	Decimal, Percent, NamedCurrency numberStyle
	// CurrencyStyles starts with the style of an unknown currency.
	CurrencyStyles []numberStyle
	Currencies     map[string]currencyData
	// Units has a pattern for each of unitDisplays and each plural category.
	Units map[string][][]int
	NaN   string
	// Exponents are the patterns before a positive and a negative exponent.
	Exponents [2]int
	// Plurals has the categories as digits: of the numbers below 200, and of whole millions.
	Plurals struct{ Whole, Millions, ZeroFraction, Fraction string }
}

// signs are the patterns for a number with no sign, a minus and a plus.
type signs [3]int

type numberStyle struct {
	Signs          signs
	Accounting     *numberStyle
	Decimal, Group string
	// GroupSize is that of all groups but the last. GroupsFrom is the first power of ten with a separator.
	GroupSize, GroupsFrom int
	// Short and Long are the compact forms, by power of ten.
	Short, Long []compactForm
}

type compactForm struct {
	Shift int
	// Forms is by plural category.
	Forms      []signs
	ExactlyOne signs
}

type currencyData struct {
	Digits int
	// Forms is in the order of currencyDisplays.
	Forms []struct {
		Symbol string
		Style  int
	}
	Name []int
}

var (
	currencyDisplays = []string{"symbol", "narrowSymbol", "code", "name"}
	unitDisplays     = []string{"short", "narrow", "long"}
)

// NumberOptions are what resolvedOptions returns.
type NumberOptions struct {
	Locale                   string `json:"locale"`
	NumberingSystem          string `json:"numberingSystem"`
	Style                    string `json:"style"`
	Currency                 string `json:"currency,omitempty"`
	MinimumIntegerDigits     int    `json:"minimumIntegerDigits"`
	MinimumFractionDigits    int    `json:"minimumFractionDigits"`
	MaximumFractionDigits    int    `json:"maximumFractionDigits"`
	MinimumSignificantDigits int    `json:"minimumSignificantDigits,omitzero"`
	MaximumSignificantDigits int    `json:"maximumSignificantDigits,omitzero"`
	Notation                 string `json:"notation"`
	SignDisplay              string `json:"signDisplay"`
	RoundingMode             string `json:"roundingMode"`
	RoundingPriority         string `json:"roundingPriority"`
	TrailingZeroDisplay      string `json:"trailingZeroDisplay"`
}

// NumberFormat is Intl.NumberFormat.
type NumberFormat struct {
	Options NumberOptions
	data    *localeData
	style   *numberStyle
	compact []compactForm
	symbol  string
	// wrappers put a unit or a currency's name around the number, by plural category.
	wrappers []int
	// groupsFrom is the first power of ten with a separator.
	groupsFrom int
}

// NewNumberFormat takes the constructor's arguments as JSON.
func NewNumberFormat(locales, optionsJSON []byte) (*NumberFormat, error) {
	l, err := findLocale(locales, "nu")
	if err != nil {
		return nil, err
	}
	data := load[localeData](l.file)
	options := readOptions("Intl.NumberFormat", optionsJSON)
	f := &NumberFormat{data: data, Options: NumberOptions{
		Locale:               l.tag.String(),
		NumberingSystem:      data.NumberingSystem,
		Style:                options.Choice("style", "decimal", "percent", "currency", "unit"),
		Notation:             options.Choice("notation", "standard", "compact", "scientific", "engineering"),
		SignDisplay:          options.Choice("signDisplay", "auto", "always", "exceptZero", "negative", "never"),
		MinimumIntegerDigits: options.Int("minimumIntegerDigits", 1, 1, 21),
		TrailingZeroDisplay:  options.Choice("trailingZeroDisplay", "auto", "stripIfInteger"),
		RoundingMode: options.Choice("roundingMode",
			"halfExpand", "halfEven", "halfTrunc", "halfCeil", "halfFloor", "ceil", "floor", "expand", "trunc"),
	}}
	least, most, styleErr := f.readStyle(options)
	f.readDigits(options, least, most)
	f.readGrouping(options)
	return f, cmp.Or(readNumbering(options, l, data), options.Err(), styleErr)
}

// readStyle returns the style's usual numbers of fraction digits.
func (f *NumberFormat) readStyle(options *native.Options) (least, most int, err error) {
	numbers, o := &f.data.Numbers, &f.Options
	currency := strings.ToUpper(options.String("currency", ""))
	display := options.Choice("currencyDisplay", currencyDisplays...)
	accounting := options.Choice("currencySign", "standard", "accounting") == "accounting"
	unit := options.String("unit", "")
	unitDisplay := slices.Index(unitDisplays, options.Choice("unitDisplay", unitDisplays...))
	long := options.Choice("compactDisplay", "short", "long") == "long"

	f.style, most = &numbers.Decimal, 3
	switch o.Style {
	case "percent":
		f.style, most = &numbers.Percent, 0
	case "currency":
		o.Currency = currency
		least, err = f.setCurrency(currency, display)
		most = least
	case "unit":
		if forms, ok := numbers.Units[unit]; ok {
			f.wrappers = forms[unitDisplay]
		} else {
			options.Refuse("unit", "one of "+strings.Join(slices.Sorted(maps.Keys(numbers.Units)), ", "))
		}
	}
	if accounting && f.style.Accounting != nil && o.SignDisplay != "never" {
		f.style = f.style.Accounting
	}
	if o.Notation == "compact" {
		f.compact = f.style.Short
		if long && f.style.Long != nil {
			f.compact = f.style.Long
		}
		if f.compact == nil {
			options.Refuse("notation", "standard for a percentage or with accounting signs")
		}
	}
	return least, most, err
}

func (f *NumberFormat) setCurrency(code, display string) (digits int, err error) {
	if len(code) != 3 || strings.Trim(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
		return 0, native.RangeError("The style currency needs a code of three letters, as in {currency: \"EUR\"}, not %s", native.Excerpt(code))
	}
	numbers := &f.data.Numbers
	currency, known := numbers.Currencies[code]
	switch {
	case display == "name" && currency.Name == nil:
		return 0, native.RangeError("There is no name for the currency %s. Use {currencyDisplay: \"code\"}", code)
	case display == "name":
		f.style, f.wrappers = &numbers.NamedCurrency, currency.Name
	case known:
		form := currency.Forms[slices.Index(currencyDisplays, display)]
		f.style, f.symbol = &numbers.CurrencyStyles[form.Style], form.Symbol
	default:
		f.style, f.symbol = &numbers.CurrencyStyles[0], code
		return 2, nil
	}
	return currency.Digits, nil
}

// readDigits is SetNumberFormatDigitOptions of ECMA-402.
func (f *NumberFormat) readDigits(options *native.Options, usualLeast, usualMost int) {
	const absent = -1
	o := &f.Options
	least := options.Int("minimumFractionDigits", absent, 0, 100)
	most := options.Int("maximumFractionDigits", absent, 0, 100)
	leastSignificant := options.Int("minimumSignificantDigits", absent, 1, 21)
	mostSignificant := options.Int("maximumSignificantDigits", absent, max(leastSignificant, 1), 21)
	o.RoundingPriority = options.Choice("roundingPriority", "auto")
	switch {
	case leastSignificant != absent || mostSignificant != absent:
		o.MinimumSignificantDigits, o.MaximumSignificantDigits = max(leastSignificant, 1), mostSignificant
		if mostSignificant == absent {
			o.MaximumSignificantDigits = 21
		}
	case least == absent && most == absent && o.Notation == "compact":
		o.RoundingPriority = "morePrecision"
		o.MinimumSignificantDigits, o.MaximumSignificantDigits = 1, 2
	case most != absent && most < least:
		options.Refuse("maximumFractionDigits", "no less than minimumFractionDigits")
	default:
		if most == absent {
			most = max(usualMost, least)
		}
		if least == absent {
			least = min(usualLeast, most)
		}
		o.MinimumFractionDigits, o.MaximumFractionDigits = least, most
	}
}

func (f *NumberFormat) readGrouping(options *native.Options) {
	grouping := options.Value("useGrouping")
	if (grouping == nil || grouping == "auto") && f.compact != nil {
		grouping = "min2"
	}
	switch grouping {
	case nil, "auto":
		f.groupsFrom = f.style.GroupsFrom
	case true, "always":
		f.groupsFrom = 3
	case "min2":
		f.groupsFrom = 4
	case false:
		f.groupsFrom = math.MaxInt
	default:
		options.Refuse("useGrouping", "true, false, auto, always or min2")
	}
}
