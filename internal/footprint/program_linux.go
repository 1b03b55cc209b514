package footprint

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// unmapProgram lets go of the pages of our own executable. Starting touches half of them, mostly
// once. They stay in the kernel's file cache while it has room, and come back on use.
func unmapProgram() {
	program, err := os.Readlink("/proc/self/exe")
	if err != nil {
		return
	}
	smaps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		return
	}
	for _, s := range pristine(string(smaps), program) {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, s.start, s.end-s.start, syscall.MADV_DONTNEED) // a refusal costs only memory
	}
}

type span struct{ start, end uintptr }

// pristine lists a file's mappings that cannot be written and never were. Any other would lose its
// changes, such as the relocations of a position-independent build.
func pristine(smaps, file string) (spans []span) {
	var candidate *span
	for line := range strings.Lines(smaps) {
		if strings.HasSuffix(line, " "+file+"\n") {
			var s span
			var access string
			if _, err := fmt.Sscanf(line, "%x-%x %s", &s.start, &s.end, &access); err == nil && !strings.Contains(access, "w") {
				candidate = &s
			}
		} else if changed, ok := strings.CutPrefix(line, "Anonymous:"); ok && candidate != nil {
			if strings.TrimSpace(changed) != "0 kB" {
				candidate = nil
			}
		} else if swapped, ok := strings.CutPrefix(line, "Swap:"); ok && candidate != nil {
			if strings.TrimSpace(swapped) == "0 kB" {
				spans = append(spans, *candidate)
			}
			candidate = nil
		}
	}
	return spans
}
