package bert

// The inner loop multiplies tileHeight rows by tileWidth rows, lanes columns at a time. That fills the
// sixteen vector registers of an x86 processor.
const (
	tileHeight = 3
	tileWidth  = 4
	lanes      = 8
)

// matrix is rows of numbers, which start stride apart.
type matrix struct {
	data                  []float32
	rows, columns, stride int
}

func (m matrix) row(i int) []float32 { return m.data[i*m.stride:][:m.columns] }

func (m matrix) rowRange(first, count int) matrix {
	return matrix{m.data[first*m.stride:], count, m.columns, m.stride}
}

func (m matrix) columnRange(first, count int) matrix {
	return matrix{m.data[first:], m.rows, count, m.stride}
}

// resize keeps the memory if it can, and leaves spare rows at the end for padding.
func (m *matrix) resize(rows, columns int) {
	size := (rows + lanes) * columns
	if cap(m.data) < size {
		m.data = make([]float32, size)
	}
	*m = matrix{m.data[:size], rows, columns, columns}
}

func add(sum, row []float32) {
	sum = sum[:len(row)]
	for i, value := range row {
		sum[i] += value
	}
}

// multiply sets out[i][j] to the dot product of row i of x and row j of w. The number of w's rows is
// a multiple of tileWidth, and that of the columns a multiple of lanes.
func multiply(out, x, w matrix) {
	// A block of w stays in the processor's cache while all of x passes by.
	const blockFloats = 16 << 10
	block := max(1, blockFloats/w.columns/tileWidth) * tileWidth
	for first := 0; first < w.rows; first += block {
		part := w.rowRange(first, min(block, w.rows-first))
		for top := 0; top < x.rows; top += tileHeight {
			var outs, xs [tileHeight][]float32
			for i := range tileHeight {
				// The last row stands in for those that are missing.
				row := min(top+i, x.rows-1)
				outs[i], xs[i] = out.row(row)[first:], x.row(row)
			}
			multiplyStrip(&outs, &xs, part)
		}
	}
}

// multiplyStrip is multiply for tileHeight rows of x, which may lie anywhere.
func multiplyStrip(out, x *[tileHeight][]float32, w matrix) {
	if !hasVectorCode {
		multiplyPortably(out, x, w)
		return
	}
	// The assembly checks no bounds.
	_ = w.row(w.rows - 1)
	for i := range tileHeight {
		_, _ = out[i][w.rows-1], x[i][w.columns-1]
	}
	multiplyVectors(out, x, &w.data[0], w.rows, w.columns, w.stride)
}

func multiplyPortably(out, x *[tileHeight][]float32, w matrix) {
	for j := 0; j < w.rows; j += 2 {
		left := w.row(j)
		right, x0, x1, x2 := w.row(j + 1)[:len(left)], x[0][:len(left)], x[1][:len(left)], x[2][:len(left)]
		var l0, l1, l2, r0, r1, r2 float32
		for k, l := range left {
			r := right[k]
			l0, r0 = l0+x0[k]*l, r0+x0[k]*r
			l1, r1 = l1+x1[k]*l, r1+x1[k]*r
			l2, r2 = l2+x2[k]*l, r2+x2[k]*r
		}
		out[0][j], out[0][j+1] = l0, r0
		out[1][j], out[1][j+1] = l1, r1
		out[2][j], out[2][j+1] = l2, r2
	}
}

// Dots returns the dot product of each probe with each vector, by probe and then by vector. All have
// one length, which is a multiple of 8.
func Dots(probes, vectors [][]float32) [][]float32 {
	width := len(probes[0])
	var w, products matrix
	w.resize((len(probes)+tileWidth-1)/tileWidth*tileWidth, width)
	products.resize(tileHeight, w.rows)
	dots := make([][]float32, len(probes))
	for i, probe := range probes {
		copy(w.row(i), probe)
		dots[i] = make([]float32, len(vectors))
	}
	outs := [...][]float32{products.row(0), products.row(1), products.row(2)}
	last := len(vectors) - 1
	for top := 0; top <= last; top += tileHeight {
		multiplyStrip(&outs, &[...][]float32{vectors[top], vectors[min(top+1, last)], vectors[min(top+2, last)]}, w)
		for i := range min(tileHeight, len(vectors)-top) {
			for probe := range probes {
				dots[probe][top+i] = outs[i][probe]
			}
		}
	}
	return dots
}
