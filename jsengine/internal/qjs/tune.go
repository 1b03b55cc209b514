package qjs

import (
	"cmp"
	_ "embed"

	"codemode/jsengine/internal/rewrite"
)

// TunedFor is the checksum of the one module that Tune knows. Any other runs as it is, only slower.
const TunedFor = "620dec23ff7e306113f6c5512f7db94aa1539700a4c5e6e8fe6c2290457d33e8"

//go:embed shortcuts.wat
var shortcuts string

// privateFunctions has the indexes of the functions that the module does not export, by their names
// in QuickJS's source.
var privateFunctions = map[string]uint32{
	"strv": 52, "js_free_shape": 54, "find_own_property": 102, "JS_CopyDataProperties": 133, "JS_GetPropertyInternal": 145,
	"add_property": 178, "js_new_string_char": 210, "js_strict_eq2": 235, "JS_ToStringInternal": 241, "JS_ToNumberHintFree": 337,
	"js_string_memcmp": 372, "hash_string8": 395, "map_hash_key": 518, "host_callback": 1675,
	"free_gc_object": 47, "JS_NewObjectFromShape": 106, "js_array_iterator_next": 136, "js_get_fast_array_element": 147,
	"expand_fast_array": 222, "JS_DefinePropertyValueInt64": 413, "JS_ArraySpeciesCreate": 837, "JS_DefinePropertyValueInt64Const": 840,
	"js_parseFloat": 1263,
}

// Tune makes the module faster. It comes after AddFastPaths and Meter. A tuned module lays out
// a Map differently, so it cannot share a snapshot with one that is not.
func Tune(m *rewrite.Module) error {
	if err := m.Streamline(); err != nil {
		return err
	}
	if err := m.Define(shortcuts, rewrite.Names{Functions: privateFunctions, Constants: shortcutConstants()}); err != nil {
		return err
	}
	return cmp.Or(m.Inline(), m.SpillBeforeDispatch())
}

func shortcutConstants() map[string]int64 {
	return map[string]int64{
		"arenaBlocks": arenaBlocks, "arenaFirstFree": arenaFirstFree, "arenaUsed": arenaUsed,
		"arrayCapacity": arrayCapacity, "arrayCount": arrayCount, "arrayValues": arrayValues,
		"atomConstructor": atomConstructor, "atomHashFactor": atomHashFactor, "atomLength": atomLength,
		"atomSpecies": atomSpecies, "atomTypeShift": atomTypeShift, "atomTypeString": atomTypeString,
		"blockHeaderSize": blockHeaderSize, "blockRefCount": blockRefCount, "blockSizeClass": blockSizeClass,
		"blockType": blockType, "characters": characters, "classArray": classArray,
		"classArrayIterator": classArrayIterator, "classObject": classObject,
		"contextArrayConstructor": contextArrayConstructor, "contextArrayShape": contextArrayShape,
		"contextClassProtos": contextClassProtos, "contextRuntime": contextRuntime, "flagExotic": flagExotic,
		"flagExtensible": flagExtensible, "flagFastArray": flagFastArray, "iteratorIndex": iteratorIndex,
		"iteratorKind": iteratorKind, "iteratorTarget": iteratorTarget, "kindValues": kindValues, "listNext": listNext,
		"listPrev": listPrev, "noBlock": noBlock, "objectClass": objectClass, "objectFlags": objectFlags,
		"objectOpaque": objectOpaque, "objectProps": objectProps, "objectShape": objectShape, "objectSize": objectSize,
		"objectWeakRefs": objectWeakRefs, "phaseRemovingCycles": phaseRemovingCycles, "propertyAtom": propertyAtom,
		"propertyFlagsShift": propertyFlagsShift, "propertyOrdinary": propertyOrdinary, "propertySize": propertySize,
		"recentShapes": recentShapes, "runtimeAtoms": runtimeAtoms, "runtimeFreeArenas": runtimeFreeArenas,
		"runtimeGCObjects": runtimeGCObjects, "runtimeGCPhase": runtimeGCPhase, "runtimeGCThreshold": runtimeGCThreshold,
		"runtimeMallocCount": runtimeMallocCount, "runtimeMallocSize": runtimeMallocSize, "shapeCapacity": shapeCapacity,
		"shapeCount": shapeCount, "shapeHash": shapeHash, "shapeHashMask": shapeHashMask, "shapeHashTable": shapeHashTable,
		"shapeIsHashed": shapeIsHashed, "shapeProto": shapeProto, "stringChars": stringChars, "stringFlags": stringFlags,
		"stringHashFactor": stringHashFactor, "stringKindShift": stringKindShift, "stringLength": stringLength,
		"stringLink": stringLink, "tagBigInt": tagBigInt, "tagObject": tagObject, "tagString": tagString,
		"propertyKindMask": propertyKindMask, "propertyWritable": propertyWritable, "stringNextAtom": stringNextAtom,
		"runtimeAtomBucketCount": runtimeAtomBucketCount, "runtimeAtomBuckets": runtimeAtomBuckets,

		"stringHashMask": 1<<stringKindShift - 1, "plainAtom": atomTypeString << atomTypeShift,
		"firstCounted": tagBigInt << 32, "tagCount": tagFloat - tagBigInt, "declined": int64(declined),
		"stringKindMask": 3 << stringKindShift, "propertyNextMask": 1<<propertyFlagsShift - 1, "propertyKindShift": propertyFlagsShift + 4,
		"objectProto": classObject * valueSize, "stringProto": classString * valueSize, "functionProto": classFunction * valueSize,
		"foundProperty": int64(rootFound.address()), "speciesGetter": int64(rootSpecies.address()),
		"plainArrayMask": 0xffff<<16 | flagExtensible | flagFastArray, "plainArray": classArray<<16 | flagExtensible | flagFastArray,
		"callHost": callHost, "numberToString": numberToString, "floatBias": floatBias,
	}
}
