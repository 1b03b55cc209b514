package config

import (
	"fmt"
	"os"
	"strings"
	"time"

	"codemode/jsengine"
)

func setTimeZone(to **time.Location) setter {
	return func(text string) (err error) {
		if *to, err = jsengine.FindTimeZone(text); err != nil {
			return fmt.Errorf("%q is not an IANA time zone such as Europe/Berlin, or an offset such as +05:30", text)
		}
		return nil
	}
}

// machineTimeZone is time.Local, under its IANA name if the system tells that, since scripts can ask for the name.
func machineTimeZone() *time.Location {
	if time.Local.String() != "Local" {
		return time.Local
	}
	link, _ := os.Readlink("/etc/localtime") // Without it there is no name to find.
	if _, name, ok := strings.Cut(link, "zoneinfo/"); ok {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone
		}
	}
	return time.Local
}
