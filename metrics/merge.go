package metrics

import "container/heap"

// longestMerged bounds what is merged at once. A budget of a few thousand tokens has room for most of
// a megabyte of padding, all in one piece, which would take seconds.
const longestMerged = 8 << 10

// countPiece counts the tokens of one piece of a split text. A very long one is counted in slices,
// which may cost a token at each cut.
func (v vocabulary) countPiece(piece string) (count int) {
	var last string
	for tokens := 0; piece != ""; piece = piece[len(last):] {
		if slice := piece[:min(len(piece), longestMerged)]; slice != last {
			last, tokens = slice, v.merge(slice)
		}
		count += tokens
	}
	return count
}

// merge counts by byte-pair encoding: of all neighbouring parts that together are a token, the pair of
// the lowest rank is merged, the leftmost first, until none is left.
func (v vocabulary) merge(piece string) int {
	if _, ok := v.rank(piece); ok {
		return 1
	}
	// A part is known by the offset of its first byte.
	type part struct {
		previous, next int32
		// pair is the rank of this part joined with the next, above this part's offset.
		pair uint64
	}
	const noPair = ^uint64(0)
	size := int32(len(piece))
	parts, pairs := make([]part, size+1), make(pairHeap, 0, size)
	rate := func(at int32) {
		parts[at].pair = noPair
		if next := parts[at].next; next < size {
			if rank, ok := v.rank(piece[at:parts[next].next]); ok {
				parts[at].pair = rank<<32 | uint64(at)
				pairs.add(parts[at].pair)
			}
		}
	}
	for at := size - 1; at >= 0; at-- {
		parts[at].previous, parts[at].next = at-1, at+1
		rate(at)
	}

	count := len(piece)
	for len(pairs) > 0 {
		pair := pairs[0]
		heap.Pop(&pairs)
		at := int32(uint32(pair))
		if parts[at].pair != pair {
			continue // one of the two has been merged since
		}
		merged := &parts[parts[at].next]
		merged.pair, parts[at].next, parts[merged.next].previous = noPair, merged.next, at
		count--
		rate(at)
		if at > 0 {
			rate(parts[at].previous)
		}
	}
	return count
}

// pairHeap holds the least pair first. Pairs do not pass through Push and Pop, which would allocate.
type pairHeap []uint64

func (h *pairHeap) add(pair uint64) {
	*h = append(*h, pair)
	heap.Push(h, nil)
}

func (h *pairHeap) Len() int           { return len(*h) }
func (h *pairHeap) Less(i, j int) bool { return (*h)[i] < (*h)[j] }
func (h *pairHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *pairHeap) Push(any)           {}
func (h *pairHeap) Pop() any           { *h = (*h)[:len(*h)-1]; return nil }
