package yaml

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"codemode/jsengine/internal/native"
)

// literalOf returns the JSON of a scalar, or "" for a string. It follows the core schema of YAML 1.2,
// where the parser would also take 1_000 for a number and 010 for eight.
func literalOf(node *yaml.Node) (string, error) {
	typed := false
	if node.Style&yaml.TaggedStyle != 0 {
		typed = node.Tag == "!!int" || node.Tag == "!!float" || node.Tag == "!!bool" || node.Tag == "!!null"
	}
	if node.Style != 0 && !typed {
		return "", nil
	}
	switch node.Value {
	case "", "~", "null", "Null", "NULL":
		return "null", nil
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return strings.ToLower(node.Value), nil
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return "1e999", nil
	case "-.inf", "-.Inf", "-.INF":
		return "-1e999", nil
	case ".nan", ".NaN", ".NAN":
		return "", fault(node, "%s cannot be read. Replace it in the text first, such as with null", node.Value)
	}
	literal := numberLiteral(node.Value)
	if typed && literal == "" {
		return "", fault(node, "%s is not a %s", native.Excerpt(node.Value), node.Tag)
	}
	return literal, nil
}

var decimalNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([-+]?)(\d*)(\.\d*)?([eE][-+]?\d+)?$`)
})

// longestNumber bounds the conversion. A longer run of digits stays a string.
const longestNumber = 1000

func numberLiteral(text string) string {
	if len(text) > longestNumber || strings.Trim(text, "0123456789abcdefABCDEFxo.+-") != "" {
		return ""
	}
	if text[0] != '0' && strings.Trim(text, "0123456789") == "" {
		return text
	}
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0o") {
		if n, ok := new(big.Int).SetString(text, 0); ok {
			return n.String()
		}
	}
	parts := decimalNumber().FindStringSubmatch(text)
	if parts == nil || parts[2] == "" && len(parts[3]) < 2 {
		return ""
	}
	sign, whole, fraction, exponent := strings.TrimPrefix(parts[1], "+"), strings.TrimLeft(parts[2], "0"), parts[3], parts[4]
	if whole == "" {
		whole = "0"
	}
	if fraction == "." {
		fraction = ".0"
	}
	literal := sign + whole + fraction + exponent
	if _, err := strconv.ParseFloat(literal, 64); err != nil && exponent != "" {
		return "" // No Number is that large, and it is likelier a commit such as 123e456.
	}
	return literal
}
