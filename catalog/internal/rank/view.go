package rank

import (
	"math"
	"sync"
)

// saturation is BM25's k1: how slowly further occurrences of a term stop counting.
const saturation = 1.8

// fieldWeights gives each field's weight, and BM25's b: how much less a long field counts.
func fieldWeights() [fieldCount]struct{ weight, slope float32 } {
	return [...]struct{ weight, slope float32 }{
		Name:        {3, 0.7},
		Summary:     {1.2, 0.5},
		Description: {0.35, 0.6},
		Group:       {1.5, 0.3},
		Details:     {0.45, 0.6},
	}
}

// View is a searchable list of items, which it knows by their positions. It is safe for concurrent use.
type View struct {
	// Missing lists the items that are not indexed yet.
	Missing []int

	parts []part
	size  int
	items []item
	// boards holds scratch space for searches.
	boards sync.Pool
}

// part is a shard, with the position of each of its documents in the view, or -1.
type part struct {
	shard     *shard
	positions []int32
	used      int
}

type item struct {
	// weights is what one occurrence in each field counts, given the field's length.
	weights   [fieldCount]float32
	nameTerms float32
}

func newView(keys []uint64, shards []*shard) *View {
	v := &View{items: make([]item, len(keys))}
	wanted := make(map[uint64]int32, len(keys))
	for i := len(keys) - 1; i >= 0; i-- {
		wanted[keys[i]] = int32(i)
	}
	var total, filled [fieldCount]int
	for _, s := range shards {
		p := part{shard: s, positions: make([]int32, len(s.keys))}
		for number, key := range s.keys {
			position, ok := wanted[key]
			if !ok {
				p.positions[number] = -1
				continue
			}
			delete(wanted, key)
			p.positions[number] = position
			p.used++
			for field, length := range s.lengths[number] {
				total[field] += int(length)
				filled[field] += min(1, int(length))
			}
		}
		if p.used > 0 {
			v.parts = append(v.parts, p)
			v.size += p.used
		}
	}
	for i, key := range keys {
		if position, ok := wanted[key]; ok && int(position) == i {
			v.Missing = append(v.Missing, i)
		}
	}
	for _, p := range v.parts {
		for number, position := range p.positions {
			if position >= 0 {
				v.items[position] = newItem(p.shard.lengths[number], total, filled)
			}
		}
	}
	return v
}

func newItem(lengths [fieldCount]uint16, total, filled [fieldCount]int) item {
	it := item{nameTerms: float32(max(1, lengths[Name]))}
	for field, f := range fieldWeights() {
		relative := float32(lengths[field]) * float32(filled[field]) / float32(max(1, total[field]))
		it.weights[field] = f.weight / (1 - f.slope + f.slope*relative)
	}
	return it
}

// match is how well one item matches one term.
type match struct {
	position int32
	score    float32
	// named is the weight with which the term stands in the item's name.
	named float32
}

// lookup appends the items that hold a term, with a score from 0 to 1 that leaves rarity aside.
func (v *View) lookup(term string, matches []match) ([]match, error) {
	for _, p := range v.parts {
		err := p.shard.postings(term, func(number int, c counts) {
			position := p.positions[number]
			if position < 0 {
				return
			}
			var frequency float32
			for field, weight := range &v.items[position].weights {
				frequency += weight * float32(c.in(field))
			}
			matches = append(matches, match{position, frequency / (saturation + frequency), float32(min(1, c.in(Name)))})
		})
		if err != nil {
			return nil, err
		}
	}
	return matches, nil
}

// rarity is the inverse document frequency of a term that so many items hold. bluge's own formula
// lacks a pair of brackets, and counts documents that are not in this view.
func (v *View) rarity(holders int) float32 {
	return float32(math.Log(1 + (float64(v.size-holders)+0.5)/(float64(holders)+0.5)))
}
