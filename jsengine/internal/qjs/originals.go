package qjs

import "errors"

// Some built-ins look others up as they work, so their fast paths hold only while a script has
// replaced none of those. originalsSource lists them, in the order of the constants below. It
// returns their descriptors too, so that they live on and no other object can take their addresses.
const originalsSource = `[
	[[RegExp.prototype, "exec"]],
	[
		...["exec", "constructor", "flags", "global", "ignoreCase", "multiline", "dotAll", "unicode", "unicodeSets", "sticky",
			"hasIndices", Symbol.match, Symbol.replace, Symbol.split].map((key) => [RegExp.prototype, key]),
		[RegExp, Symbol.species],
	],
	[[Array.prototype, Symbol.iterator], [Object.getPrototypeOf([].values()), "next"]],
	[[Array, Symbol.species]],
	[[String.prototype, "localeCompare"]],
].map((group) => group.map(([object, key]) => [object, key, Object.getOwnPropertyDescriptor(object, key)]))`

type originalGroup int

const (
	originalExec originalGroup = iota
	originalRegExp
	originalArrayIterator
	originalArraySpecies
	originalLocaleCompare
	originalGroups
)

// original is a property as it was at the boot. Every instance starts from that boot's image.
type original struct {
	object, atom, flags uint32
	slot                Value
}

// NoteOriginals is for the boot, once the platform has defined localeCompare. The platform must
// replace none of the others.
func (in *Instance) NoteOriginals() error {
	groups := in.Evaluate(in.Compile(originalsSource, "platform"))
	if groups == Thrown {
		return errors.New("QuickJS lacks a built-in")
	}
	in.SetRoot(rootOriginals, groups)
	for g := range originalGroups {
		group := in.denseArray(in.item(in.denseArray(groups), int(g)))
		in.module.originals[g] = nil
		for i := range group.count {
			property := in.denseArray(in.item(group, i))
			object, atom := in.item(property, 0).pointer(), in.newAtom(in.item(property, 1))
			index, flags, _ := in.findProperty(in.u32(object+objectShape), atom)
			in.module.originals[g] = append(in.module.originals[g], original{object, atom, flags, in.slot(object, index)})
		}
	}
	in.setValue(rootSpecies.address(), in.module.originals[originalArraySpecies][0].slot)
	return nil
}

func (in *Instance) isOriginal(group originalGroup) bool {
	for _, o := range in.module.originals[group] {
		index, flags, found := in.findProperty(in.u32(o.object+objectShape), o.atom)
		if !found || flags != o.flags || in.slot(o.object, index) != o.slot {
			return false
		}
	}
	return true
}
