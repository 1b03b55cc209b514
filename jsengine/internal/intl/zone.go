package intl

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Windows and small containers have no database of their own.

	"codemode/jsengine/internal/native"
)

// zoneData is an IANA time zone. zones.json.gz has them by their names in lower case.
type zoneData struct {
	Name string
	Eras []struct {
		From int64
		// Names leads from an offset to a place in a locale's zoneNames.
		Names map[int]int
	}
}

// zoneNames are the short and the long names of a locale. An empty one is written as the offset.
type zoneNames [][2]string

var loadedZones sync.Map

func zoneCalled(name string) zoneData {
	return (*load[map[string]zoneData]("zones"))[strings.ToLower(name)]
}

// FindZone returns an IANA time zone, whatever the case of its letters, or a fixed offset.
func FindZone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, name); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(t.Format("-07:00"), offset), nil
		}
	}
	proper := zoneCalled(name).Name
	if zone, ok := loadedZones.Load(proper); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(proper)
	if proper == "" || err != nil {
		return nil, native.RangeError("%s is not a time zone. Use an IANA name such as \"America/Los_Angeles\", or an offset such as \"+05:30\"", native.Excerpt(name))
	}
	loadedZones.Store(proper, zone)
	return zone, nil
}

// zoneName returns what a locale calls t's zone at that moment, in one of zoneStyles.
func zoneName(t time.Time, style string, l locale, data *localeData) string {
	_, offset := t.Zone()
	long := 0
	if strings.HasPrefix(style, "long") {
		long = 1
	}
	if !strings.HasSuffix(style, "Offset") {
		zone := zoneCalled(t.Location().String())
		for i, era := range slices.Backward(zone.Eras) {
			// Only the name of UTC holds before 1970.
			if era.From > t.Unix() && (i > 0 || !isUTC(zone.Name)) {
				continue
			}
			if place, ok := era.Names[offset]; ok {
				if name := (*load[zoneNames]("zones." + l.file))[place][long]; name != "" {
					return name
				}
			}
			break
		}
	}
	return offsetName(offset, data.Dates.Offsets[long], data)
}

func isUTC(zone string) bool {
	return slices.Contains([]string{"UTC", "UCT", "Universal", "Zulu"}, strings.TrimPrefix(zone, "Etc/"))
}

// offsetName takes the templates for zero, for whole hours east and west, and for other offsets east and west.
func offsetName(offset int, templates [5]string, data *localeData) string {
	kind := 0
	if offset > 0 {
		kind = 1
	} else if offset < 0 {
		kind, offset = 2, -offset
	}
	if offset%3600 != 0 {
		kind += 2
	}
	minutes := fmt.Sprintf("%02d", offset/60%60)
	if offset%60 != 0 {
		minutes += fmt.Sprintf(":%02d", offset%60)
	}
	text := strings.NewReplacer("{HH}", fmt.Sprintf("%02d", offset/3600), "{H}", fmt.Sprint(offset/3600), "{mm}", minutes).Replace(templates[kind])
	for digit, local := range data.Digits {
		text = strings.ReplaceAll(text, fmt.Sprint(digit), local)
	}
	return text
}

// OffsetAtWallTime returns a zone's offset in seconds when its clocks show a time, given as if it
// were UTC. A time that a change of offset repeats or skips has the offset from before the change.
func OffsetAtWallTime(zone *time.Location, wall int64) int {
	offsetAt := func(moment int64) int {
		_, offset := time.Unix(moment, 0).In(zone).Zone()
		return offset
	}
	const day = 24 * 60 * 60
	before, after := offsetAt(wall-day), offsetAt(wall+day)
	if offsetAt(wall-int64(before)) != before && offsetAt(wall-int64(after)) == after {
		return after
	}
	return before
}
