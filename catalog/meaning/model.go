// Package meaning tells how near a request is to each of many texts, by a small language model that
// runs in this process. Only Fetch uses the network.
package meaning

import (
	"context"
	"crypto/sha256"
	"log/slog"
	"maps"
	"runtime"
	"sync"
	"weak"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"
)

// Options say where a model and its vectors are kept.
type Options struct {
	// Dir is the folder with the model's files. They may arrive later.
	Dir string
	// Cache is the file that keeps vectors for later processes. Empty means none.
	Cache string
	// Workers is how many texts are embedded at once. 0 means half of the processors, and at most four.
	Workers int
	Logger  *slog.Logger
}

// Model embeds texts, each once. It is safe for concurrent use.
type Model struct {
	loader loader
	cache  cacheFile
	// log gets each kind of trouble once, since every search would meet it again.
	log                      *slog.Logger
	warnOfModel, warnOfCache sync.Once

	// slots holds a token for each text that is being embedded. Lists take turns for them.
	slots   chan struct{}
	flights singleflight.Group
	closed  context.Context
	close   context.CancelFunc

	mu sync.Mutex
	// known finds the vectors that some list still holds.
	known map[key]weak.Pointer[vector]
}

// Open reads nothing yet. The caller closes the model.
func Open(options Options) *Model { return pinned.open(options) }

func (r release) open(options Options) *Model {
	if options.Workers <= 0 {
		options.Workers = min(max(1, runtime.GOMAXPROCS(0)/2), 4)
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	m := &Model{
		loader: loader{release: r, dir: options.Dir},
		cache:  cacheFile(options.Cache),
		log:    options.Logger,
		slots:  make(chan struct{}, options.Workers),
		known:  map[key]weak.Pointer[vector]{},
	}
	m.closed, m.close = context.WithCancel(context.Background())
	return m
}

// Check returns nil if the model is in use, and else ErrMissing or what is wrong with its files.
func (m *Model) Check() error { return m.loader.check() }

// Close stops the embedding, and waits for the texts that are in hand.
func (m *Model) Close() {
	m.close()
	for range cap(m.slots) {
		m.slots <- struct{}{}
	}
	for range cap(m.slots) {
		<-m.slots
	}
	m.loader.unload()
}

func (m *Model) keyOf(text string) key {
	sum := sha256.Sum256([]byte(m.loader.release.revision + text))
	return key(sum[:])
}

// lookUp returns the vectors that are in memory or in the cache, with nil for the others.
func (m *Model) lookUp(texts []string) (vectors [][]float32, missing int) {
	keys, found := make([]key, len(texts)), make(map[key]*vector, len(texts))
	for i, text := range texts {
		keys[i] = m.keyOf(text)
	}
	m.mu.Lock()
	maps.DeleteFunc(m.known, func(_ key, v weak.Pointer[vector]) bool { return v.Value() == nil })
	isComplete := true
	for _, k := range keys {
		found[k] = m.known[k].Value()
		isComplete = isComplete && found[k] != nil
	}
	m.mu.Unlock()
	if !isComplete {
		m.cache.each(func(r *record) {
			if v, isWanted := found[r.key()]; isWanted && v == nil {
				found[r.key()] = m.remember(r)
			}
		})
	}
	vectors = make([][]float32, len(texts))
	for i, k := range keys {
		if v := found[k]; v != nil {
			vectors[i] = v[:]
		} else {
			missing++
		}
	}
	return vectors, missing
}

func (m *Model) remember(r *record) *vector {
	v := r.vector()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.known[r.key()] = weak.Make(v)
	return v
}

// complete embeds the texts whose vector is nil.
func (m *Model) complete(texts []string, vectors [][]float32) error {
	group, ctx := errgroup.WithContext(m.closed)
	group.SetLimit(cap(m.slots))
	for i, text := range texts {
		if vectors[i] != nil || ctx.Err() != nil {
			continue
		}
		group.Go(func() error {
			v, err, _ := m.flights.Do(text, func() (any, error) { return m.embed(text) })
			if err == nil {
				vectors[i] = v.(*vector)[:]
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return m.closed.Err()
}

func (m *Model) embed(text string) (*vector, error) {
	k := m.keyOf(text)
	m.mu.Lock()
	v := m.known[k].Value()
	m.mu.Unlock()
	if v != nil {
		return v, nil
	}
	m.slots <- struct{}{}
	defer func() { <-m.slots }()
	if err := m.closed.Err(); err != nil {
		return nil, err
	}
	encoded, err := m.loader.encode(text)
	if err != nil {
		return nil, err
	}
	// A fresh vector is rounded like a cached one, so that a restart changes no score.
	r := newRecord(k, encoded[0])
	if err := m.cache.add(r); err != nil {
		m.warnOfCache.Do(func() { m.log.Warn("search vectors cannot be cached, so each start computes them again", "error", err) })
	}
	return m.remember(r), nil
}
