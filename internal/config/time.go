package config

import (
	"errors"
	"time"
)

// ParseTime reads how long ago something was, a local date or time, or an RFC 3339 time.
func ParseTime(text string) (time.Time, error) {
	if ago, err := ParseDuration(text); err == nil {
		return time.Now().Add(-ago), nil
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if at, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("write how long ago (12h, 7d), a date (2027-01-31) or a time (2027-01-31T09:00:00Z)")
}
