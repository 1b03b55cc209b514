package config

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"codemode/proxy"
)

// setter parses a scalar, from the file or from the environment, into its place.
type setter func(text string) error

func setText(to *string) setter {
	return func(text string) error {
		*to = text
		return nil
	}
}

func setChoice[T ~string](to *T, choices ...string) setter {
	return func(text string) error {
		if !slices.Contains(choices, strings.ToLower(text)) {
			return fmt.Errorf("%q is not one of %s", text, strings.Join(choices, ", "))
		}
		*to = T(strings.ToLower(text))
		return nil
	}
}

func setBool(to *bool) setter {
	return func(text string) error {
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			*to = true
		case "false", "no", "off", "0":
			*to = false
		default:
			return fmt.Errorf("%q is neither true nor false", text)
		}
		return nil
	}
}

func setCount(to *int) setter {
	return func(text string) error {
		n, err := strconv.ParseInt(strings.TrimSuffix(strings.ReplaceAll(text, "_", ""), ".0"), 10, 32)
		if err != nil || n < 1 {
			return fmt.Errorf("%q is not a whole number from 1 to %d", text, math.MaxInt32)
		}
		*to = int(n)
		return nil
	}
}

func setBudget(to *proxy.Budget) setter {
	return func(text string) error {
		tokens := int(proxy.NoBudget)
		if !strings.EqualFold(text, "none") && setCount(&tokens)(text) != nil {
			return fmt.Errorf("%q is not a budget; write a number of tokens above zero, or none for no budget", text)
		}
		*to = proxy.Budget(tokens)
		return nil
	}
}

// ParseDuration reads a time above zero as the configuration writes it: 500ms, 1h30m or 30d.
func ParseDuration(text string) (time.Duration, error) {
	spelt, scale := strings.ToLower(strings.ReplaceAll(text, " ", "")), time.Duration(1)
	if days, ok := strings.CutSuffix(spelt, "d"); ok && strings.Trim(days, "0123456789.") == "" {
		spelt, scale = days+"h", 24
	}
	d, err := time.ParseDuration(spelt)
	if err != nil || d <= 0 || d > math.MaxInt64/24 {
		return 0, fmt.Errorf("%q is not a time above zero with its unit, such as 500ms, 5s, 10m, 1h or 30d", text)
	}
	return d * scale, nil
}

func setDuration(to *time.Duration) setter {
	return func(text string) (err error) {
		*to, err = ParseDuration(text)
		return err
	}
}

func setSize(to *int64, least, most uint64) setter {
	return func(text string) error {
		n, err := humanize.ParseBytes(text)
		// The parser would read the decimal comma of "1,5GiB" as a separator of thousands.
		if err != nil || n < least || n > most || strings.Contains(text, ",") {
			return fmt.Errorf("%q is not a size from %s to %s, such as 128MiB", text, humanize.IBytes(least), humanize.IBytes(most))
		}
		*to = int64(n)
		return nil
	}
}

func setURL(to *string) setter {
	return func(text string) error {
		*to = text
		return checkURL(text)
	}
}

// checkURL does not repeat the address, which may hold a credential.
func checkURL(text string) error {
	u, err := url.Parse(withAnyCaller(text))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return fmt.Errorf("must be an address that starts with http:// or https://")
	}
	return nil
}

// withAnyCaller fills in the names that are not known yet, so that an address can be parsed.
func withAnyCaller(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, proxy.TenantVariable, "0"), proxy.UserVariable, "0")
}

func isURL(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && !strings.ContainsAny(scheme, `/\ `)
}
