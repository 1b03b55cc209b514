package script

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestThePreludeAndTheHostKnowTheSameOperations(t *testing.T) {
	var used, known []string
	for _, match := range regexp.MustCompile(`\bop\.(\w+)`).FindAllStringSubmatch(Prelude(), -1) {
		used = append(used, match[1])
	}
	for _, operation := range operations {
		known = append(known, operation.name)
	}
	slices.Sort(used)
	slices.Sort(known)
	if used = slices.Compact(used); !slices.Equal(used, known) {
		t.Errorf("the prelude uses %v, and the host has %v", used, known)
	}
}

func TestACommentInThePreludeSparesParkedRuns(t *testing.T) {
	before, original := Prelude(), prelude
	defer func() { prelude = original }()
	prelude = strings.Replace(prelude, "  // Timers\n", "  // Timers, reworded\n  // over two lines\n", 1)
	if prelude == original || Prelude() != before {
		t.Error("the comment is not there, or it changes the engine's hash")
	}
}

func FuzzScriptPosition(f *testing.F) {
	f.Add("    at f (script:3:14)\n")
	f.Fuzz(func(t *testing.T, frame string) {
		if name, _, column := scriptPosition(frame); name != "" && (column < 1 || !strings.Contains(frame, name+":")) {
			t.Fatalf("%q gave column %d", frame, column)
		}
	})
}
