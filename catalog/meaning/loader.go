package meaning

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/blevesearch/mmap-go"

	"codemode/catalog/internal/bert"
)

const (
	// maxTokens bounds the time that one text takes. More than this ranks no better.
	maxTokens = 64
	// keepLoaded spans a burst of searches. Loading again takes a few milliseconds.
	keepLoaded = 5 * time.Second
)

// loader maps the model's files while they are in use, so that their memory is shared with other
// processes, and an idle process holds none of it.
type loader struct {
	release release
	dir     string

	mu sync.Mutex
	// fault is what was wrong with the files when they had the stamp verified.
	verified stamp
	fault    error
	loaded   *loaded
	users    int
	idle     *time.Timer
}

type loaded struct {
	stamp     stamp
	weights   mmap.MMap
	tokenizer *bert.Tokenizer
	encoder   *bert.Encoder
}

// check reports what is wrong with the files. It reads them only if they have changed.
func (l *loader) check() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.checkLocked()
}

func (l *loader) checkLocked() error {
	current, err := l.release.stampIn(l.dir)
	if err != nil {
		return err
	}
	if current != l.verified {
		l.verified = current
		l.fault = errors.Join(l.release.vocabulary.verifyIn(l.dir), l.release.weights.verifyIn(l.dir))
	}
	return l.fault
}

// encode returns a vector for each text.
func (l *loader) encode(texts ...string) (vectors [][]float32, err error) {
	model, err := l.acquire()
	if err != nil {
		return nil, err
	}
	defer l.done()
	// Reading a mapped file that someone has just cut short would otherwise end the process.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the model in %s failed: %v", l.dir, cause)
		}
	}()
	var sentences [][]int
	for _, text := range texts {
		sentences = append(sentences, model.tokenizer.Tokens(text, maxTokens))
	}
	vectors = model.encoder.Encode(sentences...)
	// What came of a file that changed meanwhile must not reach the cache.
	if current, _ := l.release.stampIn(l.dir); current != model.stamp {
		return nil, fmt.Errorf("the model in %s changed while in use", l.dir)
	}
	return vectors, nil
}

func (l *loader) acquire() (*loaded, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.checkLocked(); err != nil {
		return nil, err
	}
	if l.loaded != nil && l.loaded.stamp != l.verified {
		l.unloadLocked()
	}
	if l.loaded == nil {
		model, err := l.load()
		if err != nil {
			return nil, err
		}
		l.loaded = model
	}
	l.users++
	return l.loaded, nil
}

func (l *loader) done() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.users--
	if l.idle == nil {
		l.idle = time.AfterFunc(keepLoaded, l.unload)
	}
	l.idle.Reset(keepLoaded)
}

func (l *loader) load() (*loaded, error) {
	vocabulary, err := os.ReadFile(filepath.Join(l.dir, l.release.vocabulary.name))
	if err != nil {
		return nil, err
	}
	content, err := os.Open(filepath.Join(l.dir, l.release.weights.name))
	if err != nil {
		return nil, err
	}
	defer content.Close()
	weights, err := mmap.Map(content, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	encoder, err := bert.NewEncoder(weights, l.release.shape)
	if err != nil {
		return nil, errors.Join(err, weights.Unmap())
	}
	return &loaded{l.verified, weights, bert.NewTokenizer(string(vocabulary)), encoder}, nil
}

func (l *loader) unload() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unloadLocked()
}

// unloadLocked does nothing while the model is in use. Its last user sets the timer again.
func (l *loader) unloadLocked() {
	if l.loaded != nil && l.users == 0 {
		_ = l.loaded.weights.Unmap() // It fails only for memory that is not mapped.
		l.loaded = nil
	}
}
