package qjs

import (
	"slices"
	"unsafe"
)

// What Go does for a script is held to the script's limits, as what QuickJS does is.

// Spend records that Go code has handled that many bytes for the script, and reaches a checkpoint
// as often as metered code would.
func (in *Instance) Spend(bytes int) {
	in.work += bytes
	if in.work >= workChunk {
		in.work = 0
		in.owner.Checkpoint()
	}
}

// workChunk is how many bytes Go code handles between two checkpoints.
const workChunk = 32 << 10

// hold counts bytes that a conversion keeps beside the buffer that it is filling, or gives them back.
func (in *Instance) hold(bytes int) {
	in.buffered += bytes
	if in.buffered > in.limit {
		panic(ErrOutOfMemory)
	}
}

// Hold is hold for a conversion outside this package.
func (in *Instance) Hold(bytes int) { in.hold(bytes) }

// require is hold for memory that is let go before anything else can be held.
func (in *Instance) require(bytes int) {
	in.hold(bytes)
	in.hold(-bytes)
}

// reserve makes room in a buffer that a script can fill. It doubles, where append would copy a
// large buffer again for each further quarter, and would not pause while it did.
func reserve[T byte | Value](in *Instance, buffer []T, room int) []T {
	if cap(buffer)-len(buffer) >= room {
		return buffer
	}
	const leastBytes = 64
	itemSize := int(unsafe.Sizeof(*new(T)))
	left := (in.limit-in.buffered)/itemSize - len(buffer)
	if left < 0 {
		panic(ErrOutOfMemory)
	}
	grown := make([]T, 0, len(buffer)+max(leastBytes/itemSize, room+room/4, min(len(buffer), left+workChunk)))
	for piece := range slices.Chunk(buffer, workChunk) {
		grown = append(grown, piece...)
		in.Spend(itemSize * len(piece))
	}
	return grown
}
