package script

import (
	"bytes"
	"iter"
	"net/url"
	"strings"
)

const (
	// markerStart begins what JavaScript makes of an object or a promise that is used as text.
	markerStart = "[object "
	maxMarker   = 40
	// passageMargin is how much text on each side tells one marker from another.
	passageMargin = 12
	maxPassages   = 1000
)

// passages are the markers, with the text around them, that a script was given in its source or in results.
type passages map[string]bool

// markers yields each "[object Tag]" in source, text or JSON, alone and as a passage. A passage ends
// at any character that these write differently.
func markers(data []byte) iter.Seq2[string, string] {
	plain := func(b byte) bool { return b >= ' ' && b <= '~' && strings.IndexByte("\"'`\\", b) < 0 }
	return func(yield func(marker, passage string) bool) {
		for at := 0; ; at++ {
			found := bytes.Index(data[at:], []byte(markerStart))
			if found < 0 {
				return
			}
			at += found
			end := at + bytes.IndexByte(data[at:min(at+maxMarker, len(data))], ']') + 1
			from, to := at, end
			for from > max(at-passageMargin, 0) && plain(data[from-1]) {
				from--
			}
			for to < min(end+passageMargin, len(data)) && plain(data[to]) {
				to++
			}
			if end > at && !yield(string(data[at:end]), string(data[from:to])) {
				return
			}
		}
	}
}

// note takes in text that the script did not make. A marker with nothing around it proves nothing.
func (p *passages) note(data []byte) {
	left := maxPassages - len(*p)
	for marker, passage := range markers(data) {
		left--
		if left < 0 {
			return
		}
		if *p == nil {
			*p = passages{}
		}
		(*p)[passage] = passage != marker
	}
}

// accident returns the first marker in a call's arguments that the script has made itself, or "".
// made holds each marker that it has made so far.
func (p passages) accident(args []byte, made string) string {
	if made == "" {
		return ""
	}
	for marker, passage := range markers(args) {
		if !p[passage] && strings.Contains(made, marker) {
			return marker
		}
	}
	// A query or a path holds the marker in its escaped form.
	for marker := range markers([]byte(made)) {
		for _, escaped := range []string{url.PathEscape(marker), url.QueryEscape(marker)} {
			if bytes.Contains(args, []byte(escaped)) {
				return marker
			}
		}
	}
	return ""
}

func accidentError(label, marker string) error {
	cure := "Use the field that you mean, JSON.stringify(value), or .text(args) for a result as it was sent."
	if marker == "[object Promise]" {
		cure = "An await is missing."
	}
	return typeError("%s was not sent: its arguments hold %q, which the script made by using an object as text. %s "+
		"If the words are meant, call %[1]s.unchecked(args).", label, marker, cure)
}
