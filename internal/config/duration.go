package config

import "time"

// ParseDuration reads a time above zero as the configuration spells it, such as 500ms or 30d.
func ParseDuration(text string) (d time.Duration, err error) {
	err = setDuration(&d)(text)
	return d, err
}
