package bert

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomMatrix(r *rand.Rand, rows, columns int) matrix {
	m := matrix{rows: rows, columns: columns, stride: columns + r.IntN(5)}
	m.data = make([]float32, rows*m.stride)
	for i := range m.data {
		m.data[i] = float32(r.NormFloat64())
	}
	return m
}

func checkDot(t *testing.T, got float32, a, b []float32) {
	t.Helper()
	var want float64
	for i := range a {
		want += float64(a[i]) * float64(b[i])
	}
	if math.Abs(float64(got)-want) > 1e-3 {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestProductsAgreeWithTheDefinition(t *testing.T) {
	defer func(was bool) { hasVectorCode = was }(hasVectorCode)
	r := rand.New(rand.NewPCG(1, 2))
	for _, hasVectorCode = range []bool{hasVectorCode, false} {
		for range 40 {
			columns := lanes * (1 + r.IntN(60))
			x, w := randomMatrix(r, 1+r.IntN(10), columns), randomMatrix(r, tileWidth*(1+r.IntN(30)), columns)
			out := randomMatrix(r, x.rows, w.rows)
			multiply(out, x, w)
			var probes, vectors [][]float32
			for i := range x.rows {
				probes = append(probes, x.row(i))
			}
			for j := range w.rows {
				vectors = append(vectors, w.row(j))
			}
			dots := Dots(probes, vectors)
			for i := range x.rows {
				for j := range w.rows {
					checkDot(t, out.row(i)[j], x.row(i), w.row(j))
					checkDot(t, dots[i][j], x.row(i), w.row(j))
				}
			}
		}
	}
}

func TestTablesFollowTheirFunctions(t *testing.T) {
	for x := -30.0; x < 30; x += 0.013 {
		row, shares := []float32{float32(x)}, []float32{float32(x), 0}
		gelu(row)
		softmax(shares, 1)
		if want := x * (1 + math.Erf(x/math.Sqrt2)) / 2; math.Abs(float64(row[0])-want) > 1e-5 {
			t.Fatalf("gelu(%v) is %v, want %v", x, row[0], want)
		}
		if want := 1 / (1 + math.Exp(-x)); math.Abs(float64(shares[0])-want) > 1e-5 {
			t.Fatalf("the share of %v is %v, want %v", x, shares[0], want)
		}
	}
}

func TestTokens(t *testing.T) {
	tokenizer := NewTokenizer("[UNK]\n[CLS]\n[SEP]\nread\n##me\n##m\n.\ncafe\n火\n")
	for text, want := range map[string][]int{
		"":                    {1, 2},
		"README.Café":         {1, 3, 4, 6, 7, 2},
		"readx 火车\xff":        {1, 0, 8, 0, 2},
		"read readme readmem": {1, 3, 3, 4, 3, 2},
	} {
		if got := tokenizer.Tokens(text, 6); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}
