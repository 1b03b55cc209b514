package meaning

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"codemode/catalog/internal/bert"
	"codemode/internal/testkit"
	"codemode/internal/testkit/expect"
)

// tiny makes a model of one layer with random weights, and returns it with its files.
var tiny = sync.OnceValues(func() (release, map[string]string) {
	shape := bert.Shape{Words: 7, Positions: maxTokens, Layers: 1, Heads: 12, Width: width, Inner: 8}
	sizes := map[string]int{
		"embeddings.word_embeddings": shape.Words * width, "embeddings.position_embeddings": maxTokens * width,
		"embeddings.token_type_embeddings": 2 * width, "embeddings.LayerNorm": width,
	}
	for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
		sizes["encoder.layer.0.attention."+name] = width * width
	}
	sizes["encoder.layer.0.attention.output.LayerNorm"], sizes["encoder.layer.0.output.LayerNorm"] = width, width
	sizes["encoder.layer.0.intermediate.dense"], sizes["encoder.layer.0.output.dense"] = shape.Inner*width, shape.Inner*width
	header := map[string]any{}
	for name, size := range sizes {
		bias := width
		if strings.Contains(name, "intermediate") {
			bias = shape.Inner
		}
		header[name+".weight"] = map[string]any{"dtype": "F32", "data_offsets": []int{0, 4 * size}}
		header[name+".bias"] = map[string]any{"dtype": "F32", "data_offsets": []int{0, 4 * bias}}
	}
	numbers, r := make([]float32, width*width), rand.New(rand.NewPCG(1, 2))
	for i := range numbers {
		numbers[i] = float32(r.NormFloat64())
	}
	text, _ := json.Marshal(header)
	text = append(text, bytes.Repeat([]byte(" "), 8-len(text)%8)...)
	weights, _ := binary.Append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...), binary.LittleEndian, numbers)
	files := map[string]string{"vocab.txt": "[UNK]\n[CLS]\n[SEP]\nred\ngreen\nblue\nblack\n", "model.safetensors": string(weights)}
	describe := func(name string) file {
		content := []byte(files[name])
		return file{name, int64(len(content)), fmt.Sprintf("%x", sha256.Sum256(content)), crc32.Checksum(content, crc32.MakeTable(crc32.Castagnoli))}
	}
	return release{"tiny", shape, describe("vocab.txt"), describe("model.safetensors")}, files
})

func installed(t *testing.T) Options {
	_, files := tiny()
	options := Options{Dir: t.TempDir(), Cache: filepath.Join(t.TempDir(), "new", "vectors")}
	testkit.WriteFiles(t, options.Dir, files)
	return options
}

func open(t *testing.T, options Options) *Model {
	r, _ := tiny()
	m := r.open(options)
	t.Cleanup(m.Close)
	return m
}

func compare(t *testing.T, m *Model, request string, texts ...string) []float32 {
	t.Helper()
	list := m.NewList(func() []string { return texts })
	expect.NoError(t, list.Wait(t.Context()))
	return list.Similarities(request)[0]
}

func cachedRecords(t *testing.T, options Options) int {
	t.Helper()
	return len(testkit.ReadFile(t, options.Cache)) / len(record{})
}

func TestEachTextIsEmbeddedOnce(t *testing.T) {
	options := installed(t)
	first := compare(t, open(t, options), "green", "red", "green", "red")
	if first[1] < 0.9999 || first[0] >= first[1] || first[0] != first[2] || cachedRecords(t, options) != 2 {
		t.Fatalf("got %v from %d records", first, cachedRecords(t, options))
	}
	// Neither a restart nor another text in the list moves a score.
	second := compare(t, open(t, options), "green", "red", "green", "red", "blue")
	if !reflect.DeepEqual(second[:3], first) || cachedRecords(t, options) != 3 {
		t.Errorf("got %v after %v, from %d records", second, first, cachedRecords(t, options))
	}
}

func TestDamagedCacheLosesOnlyItsDamagedRecords(t *testing.T) {
	options := installed(t)
	texts := []string{"red", "green", "blue"}
	want := compare(t, open(t, options), "black", texts...)
	damaged := []byte("cut short" + testkit.ReadFile(t, options.Cache))
	damaged[100]++
	expect.NoError(t, os.WriteFile(options.Cache, damaged, 0o600))
	if got := compare(t, open(t, options), "black", texts...); !reflect.DeepEqual(got, want) || cachedRecords(t, options) != 4 {
		t.Errorf("got %v from %d records, want %v", got, cachedRecords(t, options), want)
	}
}

func TestCacheThatCannotBeWrittenIsReported(t *testing.T) {
	options, log := installed(t), &bytes.Buffer{}
	options.Cache, options.Logger = filepath.Join(options.Dir, "vocab.txt", "vectors"), slog.New(slog.NewTextHandler(log, nil))
	compare(t, open(t, options), "red", "red", "green")
	if strings.Count(log.String(), "cannot be cached") != 1 {
		t.Errorf("the log has %q", log)
	}
}

func TestModelMayComeAndGo(t *testing.T) {
	_, files := tiny()
	dir := t.TempDir()
	m := open(t, Options{Dir: dir})
	list := m.NewList(func() []string { return []string{"red"} })
	if !errors.Is(m.Check(), ErrMissing) || list.Similarities("red") != nil {
		t.Fatal("a missing model is in use")
	}
	testkit.WriteFiles(t, dir, files)
	if list.Wait(t.Context()) != nil || list.Similarities("red") == nil {
		t.Fatal("a model that arrived later is not in use")
	}
	if m.loader.unload(); m.loader.loaded != nil {
		t.Fatal("an idle model stays loaded")
	}
	testkit.WriteFiles(t, dir, map[string]string{"model.safetensors": files["model.safetensors"][:5000]})
	if err := m.Check(); err == nil || !strings.Contains(err.Error(), "model.safetensors is damaged") || list.Similarities("red") != nil {
		t.Fatalf("a damaged model gives %v", err)
	}
	testkit.WriteFiles(t, dir, files)
	if list.Similarities("red") == nil {
		t.Fatal("a mended model is not in use")
	}
}

func TestLargeChangeHoldsNoRequestUp(t *testing.T) {
	options := installed(t)
	options.Workers = 1
	m := open(t, options)
	m.slots <- struct{}{}
	var texts []string
	for i := range quickChange + 1 {
		texts = append(texts, fmt.Sprint(i))
	}
	list := m.NewList(func() []string { return texts })
	if list.Similarities("red") != nil || !list.job.waitUntil.IsZero() {
		t.Error("the request waited")
	}
	<-m.slots
	if list.Wait(t.Context()) != nil || len(list.Similarities("red")[0]) != len(texts) {
		t.Error("the list was not finished")
	}
}

func TestFetch(t *testing.T) {
	r, files := tiny()
	var fault atomic.Value
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		folder, name := path.Split(request.URL.Path)
		switch content := files[name]; {
		case folder != "/"+Name+"/resolve/tiny/" || fault.Load() == "404":
			http.NotFound(w, request)
		case fault.Load() == "SHA-256":
			fmt.Fprint(w, "x"+content[1:])
		default:
			fmt.Fprint(w, content)
		}
	}))
	defer hub.Close()
	var done, total int64
	download := Download{Dir: filepath.Join(t.TempDir(), "new"), Hub: hub.URL + "/", Progress: func(d, t int64) { done, total = d, t }}
	for _, want := range []string{"404", "SHA-256"} {
		fault.Store(want)
		_, err := r.fetch(t.Context(), download)
		if left, _ := os.ReadDir(download.Dir); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("got %v and the files %v, want %s and none", err, left, want)
		}
	}
	fault.Store("")
	fetch := func(want int64) {
		t.Helper()
		if got, err := r.fetch(t.Context(), download); err != nil || got != want || done != total {
			t.Errorf("got %d bytes and %v, want %d; the progress ended at %d of %d", got, err, want, done, total)
		}
		expect.NoError(t, open(t, Options{Dir: download.Dir}).Check())
	}
	fetch(r.vocabulary.size + r.weights.size)
	fetch(0)
	testkit.WriteFiles(t, download.Dir, map[string]string{"vocab.txt": strings.ToUpper(files["vocab.txt"])})
	fetch(r.vocabulary.size)
}
