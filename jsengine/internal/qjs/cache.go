package qjs

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/tetratelabs/wazero"
)

// diskCache is wazero's cache of machine code, with a seal beside each file. wazero writes its files
// atomically, but checks only part of one when it reads it, and would jump to a damaged offset.
//
// A seal is an empty file whose name holds the checksum. Processes that race can at worst remove a
// file that is not sealed yet, which costs one more compilation.
type diskCache struct {
	dir    string
	wazero wazero.CompilationCache
	sealed map[string]bool
}

// openCache removes the files that do not match their seals.
func openCache(root string, wasm []byte) (*diskCache, error) {
	if root == "" {
		return nil, errors.New("no cache folder is set")
	}
	dir := filepath.Join(root, fmt.Sprintf("quickjs-%08x", crc32.ChecksumIEEE(wasm)))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return nil, fmt.Errorf("%s would hold machine code, but is not private", dir)
	}
	c := &diskCache{dir: dir, sealed: map[string]bool{}}
	for _, file := range c.files() {
		seal, err := sealOf(file)
		if err == nil {
			_, err = os.Stat(seal)
		}
		c.sealed[file] = err == nil
		if c.sealed[file] {
			continue
		}
		if err := os.RemoveAll(file); err != nil {
			return nil, err
		}
	}
	var err error
	c.wazero, err = wazero.NewCompilationCacheWithDir(dir)
	return c, err
}

// seal seals what wazero has written since openCache, and reports whether there was anything.
func (c *diskCache) seal() (added bool) {
	for _, file := range c.files() {
		if c.sealed[file] {
			continue
		}
		added = true
		if seal, err := sealOf(file); err == nil {
			_ = os.WriteFile(seal, nil, 0o600) // Without it, the next start compiles again.
		}
	}
	return added
}

// files lists wazero's finished files, which have no extension and lie one folder down.
func (c *diskCache) files() []string {
	var files []string
	folders, _ := os.ReadDir(c.dir) // What cannot be listed cannot be read by wazero either.
	for _, folder := range folders {
		entries, _ := os.ReadDir(filepath.Join(c.dir, folder.Name()))
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == "" {
				files = append(files, filepath.Join(c.dir, folder.Name(), entry.Name()))
			}
		}
	}
	return files
}

func sealOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%s.%08x", path, sum.Sum32()), err
}
