package bert

import (
	"math"
	"sync"
)

// The library's erf and exp would take as long as all the multiplying, so they are read from tables.
const (
	tableSteps = 4096
	// Past this distance from zero, the normal distribution is 0 or 1 in a float32.
	normalReach = 6
	// exp(-expReach) is too small to count beside exp(0).
	expReach = 18
)

// table holds a function's values at even steps.
type table [tableSteps + 2]float32

func newTable(from, to float64, f func(float64) float64) *table {
	var t table
	for i := range t {
		t[i] = float32(f(from + (to-from)*float64(i)/tableSteps))
	}
	return &t
}

// at interpolates between two steps. Past either end it gives that end's value.
func (t *table) at(step float32) float32 {
	if !(step > 0) {
		return t[0]
	}
	if step >= tableSteps {
		return t[tableSteps]
	}
	i := int(step)
	return t[i] + (t[i+1]-t[i])*(step-float32(i))
}

var (
	normalTable = sync.OnceValue(func() *table {
		return newTable(-normalReach, normalReach, func(x float64) float64 { return (1 + math.Erf(x/math.Sqrt2)) / 2 })
	})
	expTable = sync.OnceValue(func() *table { return newTable(0, -expReach, math.Exp) })
)

func gelu(row []float32) {
	normal := normalTable()
	for i, x := range row {
		row[i] = x * normal.at(x*(tableSteps/(2.0*normalReach))+tableSteps/2)
	}
}

// softmax turns scores, each multiplied by scale, into shares that add up to 1.
func softmax(scores []float32, scale float32) {
	exp, best := expTable(), scores[0]
	for _, score := range scores {
		if score > best {
			best = score
		}
	}
	var sum float32
	for i, score := range scores {
		scores[i] = exp.at((best - score) * scale * (1.0 * tableSteps / expReach))
		sum += scores[i]
	}
	share := 1 / sum
	for i := range scores {
		scores[i] *= share
	}
}
