package qjs

// JSON writes the Number 1e20 and the BigInt 10n**20n alike. So that each comes back as what it
// was, the instance notes the digits of the large Numbers that it has written, as the keys of an
// object in its own heap.

// noteWritten records whether those digits were last written for a Number.
func (in *Instance) noteWritten(digits []byte, number bool) {
	if in.Root(rootWritten) == 0 {
		if !number {
			return
		}
		in.SetRoot(rootWritten, in.newPlainObject())
	}
	if number != in.wasWrittenNumber(digits) {
		in.define(in.Root(rootWritten), in.NewString(digits), Bool(number))
	}
}

func (in *Instance) wasWrittenNumber(digits []byte) bool {
	const longest = len("-100000000000000000000") // From 1e21 on, a Number has an exponent.
	if in.Root(rootWritten) == 0 || len(digits) > longest {
		return false
	}
	key := in.NewString(digits)
	atom := in.newAtom(key)
	noted, _ := in.ownValue(in.Root(rootWritten).pointer(), atom)
	in.callContext(fnFreeAtom, uint64(atom))
	in.Free(key)
	return noted == True
}
