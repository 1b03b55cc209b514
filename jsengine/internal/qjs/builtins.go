package qjs

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"codemode/jsengine/internal/rewrite"
)

// builtin is an entry in the lists from which QuickJS makes its built-in functions.
type builtin struct {
	address  int
	function uint32
	magic    int16
	hasMagic bool
}

// builtinLists has the entries by name.
type builtinLists map[string][]builtin

// listBuiltins finds what looks like an entry in the module's static data.
func listBuiltins(m *rewrite.Module) (builtinLists, error) {
	const staticSize, longestName = 128 << 10, 32
	data, dataErr := m.InitialMemory(stackEnd, staticSize)
	table, tableErr := m.Table()
	lists := builtinLists{}
	for at := 0; at+entrySize <= len(data); at += 4 {
		entry := data[at:]
		nameAt := binary.LittleEndian.Uint32(entry[entryName:]) - stackEnd
		if nameAt >= staticSize-longestName || entry[entryKind] != entryIsFunction || entry[entryPrototype] > prototypeWithMagic {
			continue
		}
		if function, ok := table[binary.LittleEndian.Uint32(entry[entryFunction:])]; ok {
			name, _, _ := bytes.Cut(data[nameAt:][:longestName], []byte{0})
			magic := int16(binary.LittleEndian.Uint16(entry[entryMagic:]))
			lists[string(name)] = append(lists[string(name)], builtin{at, function, magic, entry[entryPrototype] == prototypeWithMagic})
		}
	}
	return lists, cmp.Or(dataErr, tableErr)
}

// find returns the entry of that name that lies nearest to the only one named neighbour.
func (lists builtinLists) find(name, neighbour string) (nearest builtin, found bool) {
	if len(lists[neighbour]) != 1 {
		return builtin{}, false
	}
	least := 64 * entrySize
	for _, b := range lists[name] {
		if distance := max(b.address-lists[neighbour][0].address, lists[neighbour][0].address-b.address); distance < least {
			nearest, found, least = b, true, distance
		}
	}
	return nearest, found
}
