package app_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"codemode/internal/app"
)

func TestShortArgsAreBoundedAndKeepWhatFollowsALongString(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		padding := strings.Repeat([]string{"x", "é", `"`, `\`, "👍", "a\n"}[random.IntN(6)], random.IntN(40_000))
		args, _ := json.Marshal(map[string]any{"a": padding, "force": true, "list": make([]int, random.IntN(20_000))})
		short, whole := app.ShortArgs(string(args))
		if whole != (short == string(args)) || len(short) > 17<<10 || !utf8.ValidString(short) || !strings.Contains(short, `"force":true`) {
			t.Fatalf("%d bytes became %d, whole %v: %.700s", len(args), len(short), whole, short)
		}
		if !whole && !strings.Contains(short, "…(+") {
			t.Fatalf("nothing marks the cut in %.700s", short)
		}
	}
}
