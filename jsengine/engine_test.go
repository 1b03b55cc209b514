package jsengine

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"testing"

	"codemode/jsengine/internal/qjs"
)

func TestVendoredModuleMatchesItsChecksum(t *testing.T) {
	if got := fmt.Sprintf("%x  quickjs.wasm\n", sha256.Sum256(quickJS)); got != quickJSChecksum {
		t.Errorf("the module has %q, and SHA256SUMS says %q", got, quickJSChecksum)
	}
}

// TestRewritesChangeNoResult runs scripts on the module as it is vendored, and as it would run after
// an update that the tuning has not caught up with.
func TestRewritesChangeNoResult(t *testing.T) {
	vendored := newEngine(Options{CacheDir: cacheDir, Prelude: testPrelude})
	untuned := newEngine(Options{CacheDir: cacheDir, Prelude: testPrelude}, qjs.AddFastPaths, meter)
	defer func() { _, _ = vendored.Close(), untuned.Close() }()
	scripts := []string{
		`const a = Uint8Array.from({length: 1e5}, (_, i) => i % 251), b = new Uint8Array(1e6);
		for (let i = 0; i < 10; i++) b.set(a, i * 1e5);
		b.copyWithin(7, 0).copyWithin(0, 3).fill(9, 5, 6e5).copyWithin(1, 3e5);
		return b.toBase64()`,
		`class A { #p = 1n; static s = [..."héllo"]; get p() { return this.#p << 70n } }
		class B extends A { *[Symbol.iterator]() { yield super.p; yield* A.s } }
		async function* g(...rest) { try { yield rest } finally { yield typeof missing } }
		const out = [...new B()], {x = 2 ** 0.5, ...others} = {y: null ?? -1 >>> 1};
		for await (const v of g(x, others)) out.push(v);
		outer: for (const k in {a: 1, b: 2}) switch (k) { case "a": continue outer; default: out.push(k?.length, eval("k + x")) }
		with ({w: 3}) try { null[w] } catch ({message}) { out.push(message, w instanceof Object, delete out.z, String.raw({raw: "ab"}, ~w)) }
		return out`,
	}
	for _, work := range workloads {
		scripts = append(scripts, work.js)
	}
	for _, body := range scripts {
		for _, e := range []*Engine{vendored, untuned} {
			s := open(t.Context(), t, e, patient)
			want, err := s.run(body, nil)
			if s.Close(); err != nil || eval(t, body, nil) != want {
				t.Errorf("%s: the results differ, or %v", body, err)
			}
		}
	}
	if !bytes.Equal(vendored.pool.image, untuned.pool.image) {
		t.Error("the images differ")
	}
}
