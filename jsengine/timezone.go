package jsengine

import (
	"cmp"
	"math"
	"time"

	"codemode/jsengine/internal/intl"
	"codemode/jsengine/internal/qjs"
)

func (vm *VM) timeZone() *time.Location { return cmp.Or(vm.limits.TimeZone, time.UTC) }

func (vm owner) ZoneOffset(seconds int64) int {
	if vm.library.readsWallTime {
		return intl.OffsetAtWallTime(vm.timeZone(), seconds)
	}
	_, offset := time.Unix(seconds, 0).In(vm.timeZone()).Zone()
	return offset
}

// zoneChanges tells whether the zone has ever had another offset. At the boot it is not yet known.
func (c *libraryCall) zoneChanges() (qjs.Value, error) {
	if c.js.Booting() {
		return qjs.Undefined, nil
	}
	start, end := time.Now().In(c.timeZone()).ZoneBounds()
	return qjs.Bool(!start.IsZero() || !end.IsZero()), nil
}

func (c *libraryCall) fromWallTime() (qjs.Value, error) {
	wall := c.args[0].Float()
	if math.IsNaN(wall) {
		return c.args[0].js, nil
	}
	// QuickJS reads local times with an offset of whole minutes, so they are made with the same.
	minutes := intl.OffsetAtWallTime(c.timeZone(), int64(math.Floor(wall/1000))) / 60
	return qjs.Number(wall - float64(minutes)*60_000), nil
}

func (c *libraryCall) parseWallTime() (qjs.Value, error) {
	c.library.readsWallTime = true
	defer func() { c.library.readsWallTime = false }()
	return c.js.Call(c.args[0].js, c.args[1].js), nil
}

// FindTimeZone returns the zone that a script means by a name: an IANA name in any letter case, or
// an offset such as +05:30.
func FindTimeZone(name string) (*time.Location, error) { return intl.FindZone(name) }
