package footprint

import (
	"fmt"
	"slices"
	"testing"
)

func TestOnlyUnchangedPagesOfTheProgramAreUnmapped(t *testing.T) {
	mapping := func(span, access, file string, anonymous, swapped int) string {
		return fmt.Sprintf("%s %s 00000000 fe:00 7    %s\nRss:  64 kB\nAnonymous:  %d kB\nSwap:  %d kB\nSwapPss:  0 kB\n", span, access, file, anonymous, swapped)
	}
	const program = "/opt/my tools/codemode"
	smaps := mapping("1000-2000", "r-xp", program, 0, 0) +
		mapping("2000-3000", "r--p", program, 8, 0) +
		mapping("3000-4000", "r--p", program, 0, 8) +
		mapping("4000-5000", "rw-p", program, 0, 0) +
		mapping("5000-6000", "r-xp", "", 0, 0) +
		mapping("6000-7000", "r--p", program+".db", 0, 0) +
		mapping("7000-8000", "r--p", program, 0, 0)
	if got, want := pristine(smaps, program), []span{{0x1000, 0x2000}, {0x7000, 0x8000}}; !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}
