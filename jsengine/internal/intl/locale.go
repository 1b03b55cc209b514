// Package intl formats numbers and dates and orders text as Intl does, for the locales in its data.
// Any other locale is an error. The data is made from the Unicode CLDR by generate/main.js.
package intl

import (
	"compress/gzip"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/language"

	"codemode/jsengine/internal/native"
)

//go:generate node generate/main.js

//go:embed data/*.json.gz
var dataFiles embed.FS

var loadedFiles sync.Map

// load returns a data file, which is read once and never changed.
func load[T any](name string) *T {
	if loaded, ok := loadedFiles.Load(name); ok {
		return loaded.(*T)
	}
	value := new(T)
	if err := readData(name, value); err != nil {
		panic(fmt.Errorf("the embedded locale data %s: %w", name, err))
	}
	loadedFiles.Store(name, value)
	return value
}

func readData(name string, value any) error {
	file, err := dataFiles.Open("data/" + name + ".json.gz")
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	return json.UnmarshalRead(text, value, json.MatchCaseInsensitiveNames(true))
}

// localeData is one locale's file. An int that stands for a pattern is its place in Patterns.
type localeData struct {
	NumberingSystem string
	Digits          [10]string
	Numbers         numberData
	Dates           dateData
	Patterns        [][]field
}

// field is a part of a pattern: fixed text, or the place for a value.
type field struct {
	Type string
	Text string
	// Width is the least number of digits, and Words has the text for each value of a date's field.
	Width int
	Words []string
}

// locale is a locale as a script asked for it.
type locale struct {
	tag language.Tag
	// file names its data.
	file string
}

// usualLocale is for a script that names none.
const usualLocale = "en-US"

// maxLocales bounds the JSON of a list of locales.
const maxLocales = 1 << 10

// findLocale takes a tag or an array of them as JSON, and returns the first that has data. keys are
// the Unicode extensions that the caller applies.
func findLocale(locales []byte, keys ...string) (locale, error) {
	names, err := readLocales(locales)
	if err != nil {
		return locale{}, err
	}
	if len(names) == 0 || names[0] == "default" {
		names = []string{usualLocale}
	}
	for _, name := range names {
		tag, err := language.Parse(name)
		if err != nil || strings.Contains(name, "_") {
			return locale{}, native.RangeError("%s is not a locale. Write one as in \"en-GB\"", native.Excerpt(name))
		}
		if file := fileOf(tag); file != "" {
			return locale{tag, file}, checkExtensions(tag, keys)
		}
	}
	known := slices.Compact(slices.Sorted(maps.Values(*load[map[string]string]("locales"))))
	return locale{}, native.RangeError("There is no data for the locale %s. These have it, a language also with its usual region: %s",
		strings.Join(names, ", "), strings.Join(known, " "))
}

func readLocales(text []byte) (names []string, err error) {
	if len(text) == 0 {
		return nil, nil
	}
	list := text
	if text[0] != '[' {
		list = slices.Concat([]byte("["), text, []byte("]"))
	}
	if len(text) > maxLocales || json.Unmarshal(list, &names) != nil || slices.Contains(names, "") {
		return nil, native.RangeError("The locale must be undefined, a tag such as \"en-GB\" or an array of tags, and options come after it. It is %s",
			native.Excerpt(text))
	}
	return names, nil
}

func fileOf(tag language.Tag) string {
	name, _, _ := strings.Cut(tag.String(), "-u-")
	return (*load[map[string]string]("locales"))[name]
}

func checkExtensions(tag language.Tag, keys []string) error {
	extension, _ := tag.Extension('u')
	for _, token := range extension.Tokens() {
		if len(token) == 2 && !slices.Contains(keys, token) {
			return native.RangeError("The extension -u-%s of the locale %s is not supported. Use options instead", token, tag)
		}
	}
	return nil
}

// Supported returns those of the locales, given as JSON, that have data.
func Supported(locales []byte) ([]string, error) {
	names, err := readLocales(locales)
	return slices.DeleteFunc(names, func(name string) bool { return fileOf(language.Make(name)) == "" }), err
}

// readOptions starts on the options, with those that all of Intl takes.
func readOptions(function string, text []byte) *native.Options {
	options := native.ReadOptions(function, text)
	options.Tolerate("localeMatcher", "lookup", "best fit")
	return options
}

// readNumbering accepts only the locale's own digits, since others come with other separators.
func readNumbering(options *native.Options, l locale, data *localeData) error {
	options.Choice("numberingSystem", data.NumberingSystem)
	if asked := l.tag.TypeForKey("nu"); asked != "" && asked != data.NumberingSystem {
		return native.RangeError("The locale %s is written only with the digits %s", l.file, data.NumberingSystem)
	}
	return nil
}

// Part is an item of formatToParts.
type Part struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

// Output is formatted text, and if WithParts is set also its parts.
type Output struct {
	WithParts bool
	Text      []byte
	Parts     []Part
}

func (o *Output) add(kind, text string) {
	start := len(o.Text)
	o.Text = append(o.Text, text...)
	o.endPart(kind, start)
}

// addDigits writes ASCII digits as the locale's.
func (o *Output) addDigits(kind string, digits []byte, data *localeData) {
	start := len(o.Text)
	for _, digit := range digits {
		o.Text = append(o.Text, data.Digits[digit-'0']...)
	}
	o.endPart(kind, start)
}

func (o *Output) endPart(kind string, start int) {
	if !o.WithParts {
		return
	}
	if last := len(o.Parts) - 1; kind == "literal" && last >= 0 && o.Parts[last].Type == kind {
		o.Parts[last].Value += string(o.Text[start:])
	} else {
		o.Parts = append(o.Parts, Part{kind, string(o.Text[start:])})
	}
}
