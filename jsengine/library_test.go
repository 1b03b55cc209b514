package jsengine

import (
	"os"
	"strings"
	"testing"
)

// checkRefusals wants each expression to throw an error that says the text.
func checkRefusals(t *testing.T, cases []expression) {
	t.Helper()
	for _, c := range cases {
		if got, err := evalWith(t, patient, "return "+c.js, nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\n got %s %v\nwant an error with %s", c.js, got, err, c.want)
		}
	}
}

// seeded returns JavaScript that declares random, below, pick and maybe.
func seeded(t *testing.T) string {
	t.Helper()
	source, err := os.ReadFile("testdata/cases.js")
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}
