package linear

import "golang.org/x/sys/unix"

// smallPages is how much of a region stays on small pages, so that a small VM stays small.
const smallPages = 4 << 20

// advise asks for huge pages for the rest, where page faults would cost more than the work itself.
// It is only advice, which a kernel without huge pages refuses.
func advise(space []byte) {
	split := min(smallPages, len(space))
	_ = unix.Madvise(space[:split], unix.MADV_NOHUGEPAGE)
	_ = unix.Madvise(space[split:], unix.MADV_HUGEPAGE)
}
