package qjs

import (
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"codemode/internal/testkit/expect"
)

// tinyModule has one function that does nothing. The cache treats it as it does QuickJS.
const tinyModule = "\x00asm\x01\x00\x00\x00\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00\x0a\x04\x01\x02\x00\x0b"

func cached(t *testing.T, dir string) bool {
	t.Helper()
	m, err := Compile([]byte(tinyModule), dir)
	if err != nil {
		t.Error(err)
		return false
	}
	defer m.Close()
	return m.Cached
}

func TestDamagedMachineCodeIsNeverUsed(t *testing.T) {
	dir := t.TempDir()
	if cached(t, dir) || !cached(t, dir) {
		t.Fatal("the second start, and only that, should come from the cache")
	}
	cache, err := openCache(dir, []byte(tinyModule))
	if err != nil || len(cache.files()) != 1 {
		t.Fatal(err)
	}
	file := cache.files()[0]
	size := 0
	for at := 0; at <= size; at += 7 {
		code, _ := os.ReadFile(file)
		size = len(code) - 1
		code[at] ^= 0x40
		expect.NoError(t, os.WriteFile(file, code, 0o600))
		if cached(t, dir) || !cached(t, dir) {
			t.Fatalf("damage at byte %d was not noticed, or not repaired", at)
		}
	}
}

func TestAnUnusableCacheOnlyCostsTime(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	expect.NoError(t, os.WriteFile(file, nil, 0o600))
	for _, dir := range []string{"", file} {
		if cached(t, dir); cached(t, dir) {
			t.Errorf("%q served as a cache", dir)
		}
	}
}

func TestACacheThatOthersCanWriteIsNotUsed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	dir := t.TempDir()
	cached(t, dir)
	cache, err := openCache(dir, []byte(tinyModule))
	if err != nil || os.Chmod(cache.dir, 0o777) != nil {
		t.Fatal(err)
	}
	if cached(t, dir) {
		t.Error("it was used")
	}
}

func TestStartsMayRaceForTheCache(t *testing.T) {
	dir := t.TempDir()
	var starts sync.WaitGroup
	for range 16 {
		starts.Go(func() { cached(t, dir) })
	}
	starts.Wait()
	if cached(t, dir); !cached(t, dir) {
		t.Error("the cache did not recover")
	}
}
