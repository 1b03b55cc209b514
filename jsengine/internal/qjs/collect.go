package qjs

import "math"

// QuickJS frees most values by counting references. It looks for cycles when it makes an object
// and finds that the heap has grown by half since it last did.

func (in *Instance) heapInUse() int { return int(in.u32(in.rt + runtimeMallocSize)) }

func (in *Instance) nextCollection() int { return int(in.u32(in.rt + runtimeGCThreshold)) }

func (in *Instance) collectAt(size int) { in.setU32(in.rt+runtimeGCThreshold, uint32(size)) }

const never = math.MaxUint32

// withoutCollection runs build, which makes no cycles, with the collector held off. A large result
// also postpones the next collection, which would walk all of it, until half the limit is in use.
func (in *Instance) withoutCollection(build func()) {
	if in.heapInUse() > in.nextCollection() {
		in.call(fnRunGC, uint64(in.rt))
		in.collectAt(in.heapInUse() * 3 / 2)
	}
	next, before := in.nextCollection(), in.heapInUse()
	in.collectAt(never)
	build()
	if built := in.heapInUse() - before; built >= workChunk {
		next = max(next, min(next+built*3/2, in.limit/2))
	}
	in.collectAt(next)
	in.hastenCollection()
}

// hastenCollection brings the next collection below the limit, or garbage could end a script whose
// live data fits. A heap that is nearly full of live data is left alone, or it would do little else.
func (in *Instance) hastenCollection() {
	latest := in.limit - in.limit/16
	if next := in.nextCollection(); next > latest && next != never && in.heapInUse() < latest-in.limit/32 {
		in.collectAt(latest)
	}
}
