// Package bert turns a sentence into a vector with a small BERT model, as sentence-transformers does:
// the mean of the last layer's vectors, scaled to length 1.
package bert

import (
	"math"
	"sync"
)

// Encoder runs a model. It is safe for concurrent use.
type Encoder struct {
	shape                      Shape
	words, positions, segments matrix
	afterEmbedding             scaling
	layers                     []layer
	workspaces                 sync.Pool
}

// workspace holds the intermediate results of one call, with a row for each token.
type workspace struct {
	state, queries, keys, values, attended, change, inner matrix
	// scores and turned serve one sentence at a time.
	scores, turned matrix
}

// Encode returns a vector for each list of tokens. Several short lists take less time together than
// apart, since the weights are then read once.
func (e *Encoder) Encode(sentences ...[]int) [][]float32 {
	w, _ := e.workspaces.Get().(*workspace)
	if w == nil {
		w = &workspace{}
	}
	defer e.workspaces.Put(w)
	e.embed(w, sentences)
	for i := range e.layers {
		e.runLayer(&e.layers[i], w, sentences)
	}
	var vectors [][]float32
	first := 0
	for _, tokens := range sentences {
		vectors = append(vectors, direction(w.state.rowRange(first, len(tokens))))
		first += len(tokens)
	}
	return vectors
}

func (e *Encoder) embed(w *workspace, sentences [][]int) {
	rows := 0
	for _, tokens := range sentences {
		rows += len(tokens)
	}
	for _, m := range []*matrix{&w.state, &w.queries, &w.keys, &w.values, &w.attended, &w.change} {
		m.resize(rows, e.shape.Width)
	}
	w.inner.resize(rows, e.shape.Inner)
	next := 0
	for _, tokens := range sentences {
		for position, token := range tokens {
			row := w.state.row(next)
			copy(row, e.words.row(token))
			add(row, e.segments.row(0))
			add(row, e.positions.row(position))
			e.afterEmbedding.normalize(row)
			next++
		}
	}
}

func (e *Encoder) runLayer(l *layer, w *workspace, sentences [][]int) {
	l.query.apply(w.queries, w.state)
	l.key.apply(w.keys, w.state)
	l.value.apply(w.values, w.state)
	first := 0
	for _, tokens := range sentences {
		e.attend(w, first, len(tokens))
		first += len(tokens)
	}
	l.mix.apply(w.change, w.attended)
	l.afterAttention.addAndNormalize(w.state, w.change)

	l.expand.apply(w.inner, w.state)
	for i := range w.inner.rows {
		gelu(w.inner.row(i))
	}
	l.contract.apply(w.change, w.inner)
	l.afterFeedForward.addAndNormalize(w.state, w.change)
}

// attend lets each token of one sentence gather the values of the others, head by head.
func (e *Encoder) attend(w *workspace, first, count int) {
	// The padding's scores are set to zero, so whatever stands in its rows has no effect.
	padded := (count + lanes - 1) / lanes * lanes
	w.scores.resize(count, padded)
	w.turned.resize(e.shape.Width, padded)
	clear(w.turned.data)
	for token := range count {
		for i, value := range w.values.row(first + token) {
			w.turned.data[i*padded+token] = value
		}
	}
	queries, keys, attended := w.queries.rowRange(first, count), w.keys.rowRange(first, padded), w.attended.rowRange(first, count)
	size := e.shape.Width / e.shape.Heads
	scale := float32(1 / math.Sqrt(float64(size)))
	for at := 0; at < e.shape.Width; at += size {
		multiply(w.scores, queries.columnRange(at, size), keys.columnRange(at, size))
		for token := range count {
			scores := w.scores.row(token)
			softmax(scores[:count], scale)
			clear(scores[count:])
		}
		multiply(attended.columnRange(at, size), w.scores, w.turned.rowRange(at, size))
	}
}

func (a affine) apply(out, in matrix) {
	multiply(out, in, a.weights)
	for i := range out.rows {
		add(out.row(i), a.bias)
	}
}

func (s scaling) addAndNormalize(state, change matrix) {
	for i := range state.rows {
		add(state.row(i), change.row(i))
		s.normalize(state.row(i))
	}
}

func (s scaling) normalize(row []float32) {
	const epsilon = 1e-12
	var sum, squares float64
	for _, value := range row {
		sum += float64(value)
		squares += float64(value) * float64(value)
	}
	mean := sum / float64(len(row))
	scale := float32(1 / math.Sqrt(max(0, squares/float64(len(row))-mean*mean)+epsilon))
	for i, value := range row {
		row[i] = (value-float32(mean))*scale*s.weights[i] + s.bias[i]
	}
}

// direction is the mean of the rows, scaled to length 1.
func direction(m matrix) []float32 {
	sum := make([]float32, m.columns)
	for i := range m.rows {
		add(sum, m.row(i))
	}
	var squares float64
	for _, value := range sum {
		squares += float64(value * value)
	}
	for i := range sum {
		sum[i] /= float32(math.Sqrt(squares))
	}
	return sum
}
