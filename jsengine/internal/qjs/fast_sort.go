package qjs

import (
	"bytes"
	"cmp"
	"slices"
)

func (in *Instance) arraySort(this Value, args arguments) Value {
	a := in.denseArray(this)
	items, ok := in.sorted(a, in.argument(args, 0))
	if !ok {
		return declined
	}
	in.setValues(a.items, items)
	return in.Dup(this)
}

func (in *Instance) arrayToSorted(this Value, args arguments) Value {
	items, ok := in.sorted(in.denseArray(this), in.argument(args, 0))
	if !ok {
		return declined
	}
	for _, v := range items {
		in.Dup(v)
		in.Spend(1)
	}
	return in.NewArray(items...)
}

// sorted borrows the items. A stable sort by a consistent order has one result, whatever its method.
func (in *Instance) sorted(a array, comparator Value) ([]Value, bool) {
	if !a.plain {
		return nil, false
	}
	defer func(before int) { in.buffered = before }(in.buffered)
	orders, ok := in.ordersOf(a, comparator)
	if !ok {
		return nil, false
	}
	const indexSize, perComparison = 4, 16
	in.Hold((indexSize + valueSize) * a.count)
	indexes := make([]int32, a.count)
	for i := range indexes {
		indexes[i] = int32(i)
	}
	slices.SortFunc(indexes, func(i, j int32) int {
		in.Spend(perComparison)
		for _, order := range orders {
			if sign := order(i, j); sign != 0 {
				return sign
			}
		}
		return int(i - j)
	})
	items := make([]Value, a.count)
	for i, index := range indexes {
		items[i] = in.item(a, int(index))
		in.Spend(1)
	}
	return items, true
}

// order compares the items at two indexes.
type order func(i, j int32) int

// ordersOf returns the orders that a comparator tries in turn.
func (in *Instance) ordersOf(a array, comparator Value) (orders []order, ok bool) {
	if comparator == Undefined {
		return []order{func(i, j int32) int { return in.compareStrings(in.item(a, int(i)), in.item(a, int(j))) }},
			in.eachKey(a, nil, func(key Value) bool { return key.tag() == tagString })
	}
	const worthReading = 32
	if a.count < worthReading || in.classOf(comparator) != classFunction {
		return nil, false
	}
	code := in.u32(comparator.pointer() + functionCode)
	for _, term := range parseComparator(in.span(in.u32(code+codeSource), in.u32(code+codeSourceLength))) {
		orderBy := in.numericOrder
		if term.collated {
			orderBy = in.collatedOrder
		}
		ascending, ok := orderBy(a, term.path)
		switch {
		case !ok:
			return nil, false
		case term.descending:
			orders = append(orders, func(i, j int32) int { return ascending(j, i) })
		default:
			orders = append(orders, ascending)
		}
	}
	return orders, orders != nil
}

func (in *Instance) numericOrder(a array, path []pathStep) (order, bool) {
	in.Hold(valueSize * a.count)
	keys := make([]float64, 0, a.count)
	ok := in.eachKey(a, path, func(key Value) bool {
		keys = append(keys, key.Float())
		return isFinite(key)
	})
	return func(i, j int32) int { return cmp.Compare(keys[i], keys[j]) }, ok
}

func (in *Instance) collatedOrder(a array, path []pathStep) (order, bool) {
	// Many items may share one string, so the copies could be far larger than the heap.
	const mostBytes = 8 << 20
	var all []byte
	ends := []int32{0}
	ok := in.isOriginal(originalLocaleCompare) && in.eachKey(a, path, func(key Value) bool {
		t, isText := in.flatText(key)
		if !isText || len(all)+len(t.chars)+valueSize*len(ends) > min(mostBytes, in.limit/8) {
			return false
		}
		all = in.AppendText(all, key)
		ends = append(ends, int32(len(all)))
		return true
	})
	if !ok {
		return nil, false
	}
	in.Hold(len(all))
	collate := in.owner.Collator()
	return func(i, j int32) int {
		first, second := all[ends[i]:ends[i+1]], all[ends[j]:ends[j+1]]
		in.Spend(len(first) + len(second))
		return collate(first, second)
	}, true
}

// eachKey lends accept the value at a path in each item. It is false at the first that is refused,
// or that is not a plain value of an object's own.
func (in *Instance) eachKey(a array, path []pathStep, accept func(key Value) bool) bool {
	atoms := make([]uint32, len(path))
	for i, step := range path {
		name := in.latin1String([]byte(step.name))
		atoms[i] = in.newAtom(name)
		in.Free(name)
	}
	all := true
	for i := 0; i < a.count && all; i++ {
		key := in.item(a, i)
		for depth, step := range path {
			key = in.plainMember(key, step, atoms[depth])
		}
		all = accept(key)
		in.Spend(valueSize * (1 + len(path)))
	}
	for _, atom := range atoms {
		in.callContext(fnFreeAtom, uint64(atom))
	}
	return all
}

// plainMember returns no number and no string unless reading the member would run no code.
func (in *Instance) plainMember(v Value, step pathStep, atom uint32) Value {
	if step.name == "" {
		if a := in.denseArray(v); step.index < a.count {
			return in.item(a, step.index)
		}
		return Undefined
	}
	if class := in.classOf(v); class != classObject && class != classArray {
		return Undefined
	}
	member, _ := in.ownValue(v.pointer(), atom)
	return member
}

// compareStrings orders by code units.
func (in *Instance) compareStrings(x, y Value) int {
	a, _ := in.flatText(x)
	b, _ := in.flatText(y)
	common := min(a.len(), b.len())
	if !a.wide && !b.wide && common <= longestCopy {
		return bytes.Compare(a.chars, b.chars)
	}
	for i := range common {
		if order := a.unit(i) - b.unit(i); order != 0 {
			return order
		}
		in.Spend(1)
	}
	return cmp.Compare(a.len(), b.len())
}
