package config

import (
	"strings"
	"testing"

	"codemode/internal/testkit/expect"
)

func TestTimeZone(t *testing.T) {
	parse := func(text string) *Config {
		c, err := Parse([]byte(text), testOptions)
		expect.NoError(t, err)
		return c
	}
	equal(t, parse("").Limits.TimeZone.String(), machineTimeZone().String())
	equal(t, parse("tenants: {a: {}}").TenantLimits["a"].TimeZone.String(), "UTC")
	equal(t, parse("tenants: {a: {}}\ntimeZone: europe/berlin").TenantLimits["a"].TimeZone.String(), "Europe/Berlin")
	if _, err := Parse([]byte("timeZone: Berlin"), testOptions); err == nil || !strings.Contains(err.Error(), "such as Europe/Berlin") {
		t.Errorf("got %v", err)
	}
}
