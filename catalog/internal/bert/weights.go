package bert

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"unsafe"
)

// Shape is the size of a model.
type Shape struct {
	Words, Positions, Layers, Heads int
	// Width is the length of a token's vector, and Inner its length inside a layer.
	Width, Inner int
}

type layer struct {
	query, key, value, mix, expand, contract affine
	afterAttention, afterFeedForward         scaling
}

// affine is a linear map with a bias.
type affine struct {
	weights matrix
	bias    []float32
}

// scaling is the learnt part of a layer norm.
type scaling struct{ weights, bias []float32 }

// NewEncoder reads a model in the safetensors format. It copies nothing: the file's bytes must stay
// as they are while the encoder is in use.
func NewEncoder(file []byte, shape Shape) (*Encoder, error) {
	t, err := readTensors(file)
	if err != nil {
		return nil, err
	}
	e := &Encoder{
		shape:          shape,
		words:          t.matrix("embeddings.word_embeddings.weight", shape.Words, shape.Width),
		positions:      t.matrix("embeddings.position_embeddings.weight", shape.Positions, shape.Width),
		segments:       t.matrix("embeddings.token_type_embeddings.weight", 2, shape.Width),
		afterEmbedding: t.scaling("embeddings.LayerNorm", shape.Width),
	}
	for i := range shape.Layers {
		name := fmt.Sprintf("encoder.layer.%d.", i)
		e.layers = append(e.layers, layer{
			query:            t.affine(name+"attention.self.query", shape.Width, shape.Width),
			key:              t.affine(name+"attention.self.key", shape.Width, shape.Width),
			value:            t.affine(name+"attention.self.value", shape.Width, shape.Width),
			mix:              t.affine(name+"attention.output.dense", shape.Width, shape.Width),
			afterAttention:   t.scaling(name+"attention.output.LayerNorm", shape.Width),
			expand:           t.affine(name+"intermediate.dense", shape.Inner, shape.Width),
			contract:         t.affine(name+"output.dense", shape.Width, shape.Inner),
			afterFeedForward: t.scaling(name+"output.LayerNorm", shape.Width),
		})
	}
	return e, t.err
}

// tensors finds the arrays of a safetensors file, and remembers a failure to.
type tensors struct {
	header map[string]struct {
		Type    string `json:"dtype"`
		Offsets [2]int `json:"data_offsets"`
	}
	data []byte
	err  error
}

func readTensors(file []byte) (*tensors, error) {
	const sizeBytes = 8
	if len(file) < sizeBytes || binary.LittleEndian.Uint64(file) > uint64(len(file)-sizeBytes) {
		return nil, errors.New("the weights are not in the safetensors format")
	}
	end := sizeBytes + int(binary.LittleEndian.Uint64(file))
	t := &tensors{data: file[end:]}
	return t, json.Unmarshal(file[sizeBytes:end], &t.header)
}

func (t *tensors) floats(name string, count int) []float32 {
	tensor := t.header[name]
	from, to := tensor.Offsets[0], tensor.Offsets[1]
	if tensor.Type != "F32" || from < 0 || to > len(t.data) || to-from != 4*count {
		t.err = fmt.Errorf("the weights lack %s, with %d numbers", name, count)
		return nil
	}
	return unsafe.Slice((*float32)(unsafe.Pointer(&t.data[from])), count)
}

func (t *tensors) matrix(name string, rows, columns int) matrix {
	return matrix{t.floats(name, rows*columns), rows, columns, columns}
}

func (t *tensors) affine(name string, outputs, inputs int) affine {
	return affine{t.matrix(name+".weight", outputs, inputs), t.floats(name+".bias", outputs)}
}

func (t *tensors) scaling(name string, width int) scaling {
	return scaling{t.floats(name+".weight", width), t.floats(name+".bias", width)}
}
