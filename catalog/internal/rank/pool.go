// Package rank finds the documents that best match a request: BM25F over bluge indexes, with
// synonyms, typos and several intents, joined with a measure of meaning where the caller has one.
//
// Documents are indexed in immutable shards that any number of collections share. Every statistic
// is counted over one collection's own documents, so neither sharing nor history moves a score.
package rank

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"golang.org/x/sync/errgroup"
)

const (
	shardSize = 2048
	// More than maxSmallShards with under smallShard documents in use are indexed anew as one.
	smallShard     = 64
	maxSmallShards = 4
	// A search waits for up to quickChange new documents, and for no longer than patience for more.
	quickChange = 512
	patience    = 50 * time.Millisecond
)

// Items is a list of things to index. Its methods are called concurrently.
type Items interface {
	Len() int
	// Key is a hash of everything that Document returns.
	Key(i int) uint64
	Document(i int) Document
}

// Pool keeps the shards that are in use. The zero value is ready, and safe for concurrent use.
type Pool struct {
	mu     sync.Mutex
	shards []weak.Pointer[shard]
	owners map[string]*owner
}

// owner is someone whose collections replace each other.
type owner struct {
	// latest keeps the shards of the last collection alive for the next.
	latest   atomic.Pointer[View]
	searched atomic.Bool
	// indexing makes a collection wait for the shards that the one before it is building.
	indexing sync.Mutex
}

// Collection is a list of items that is indexed, or being so.
type Collection struct {
	owner *owner
	// meanwhile is what was indexed already, if a search may use that while the rest is.
	meanwhile *View
	done      chan struct{}
	view      *View
	err       error
}

// Open starts to index those of the items that no shard holds yet. With no owner's name, every
// search waits for all of them.
func (p *Pool) Open(ownerName string, items Items) *Collection {
	keys := make([]uint64, items.Len())
	for i := range keys {
		keys[i] = items.Key(i)
	}
	c := &Collection{owner: p.owner(ownerName), done: make(chan struct{})}
	view := newView(keys, p.live())
	isLarge := len(view.Missing) > quickChange
	if isLarge && ownerName != "" && c.owner.searched.Load() && len(view.parts) > 0 {
		c.meanwhile = view
	}
	go func() {
		defer close(c.done)
		if isLarge {
			c.owner.indexing.Lock()
			defer c.owner.indexing.Unlock()
			view = newView(keys, p.live())
		}
		if c.view, c.err = p.complete(view, items, keys); c.err == nil {
			c.owner.latest.Store(c.view)
		}
	}()
	return c
}

// Wait returns the view of all items, when they are indexed.
func (c *Collection) Wait() (*View, error) {
	<-c.done
	return c.view, c.err
}

// View returns a view to search now. An owner's first search waits for all items. After that, a
// large change holds no search up: the view then lacks the new items, and lists them as Missing.
func (c *Collection) View() (*View, error) {
	defer c.owner.searched.Store(true)
	if c.meanwhile != nil {
		select {
		case <-c.done:
		case <-time.After(patience):
			return c.meanwhile, nil
		}
	}
	return c.Wait()
}

func (p *Pool) owner(name string) *owner {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.owners == nil {
		p.owners = map[string]*owner{}
	}
	if p.owners[name] == nil {
		p.owners[name] = &owner{}
	}
	return p.owners[name]
}

// live returns the shards that some view still uses, the largest first.
func (p *Pool) live() []*shard {
	p.mu.Lock()
	defer p.mu.Unlock()
	var shards []*shard
	p.shards = slices.DeleteFunc(p.shards, func(pointer weak.Pointer[shard]) bool {
		s := pointer.Value()
		if s != nil {
			shards = append(shards, s)
		}
		return s == nil
	})
	slices.SortStableFunc(shards, func(a, b *shard) int { return cmp.Compare(len(b.keys), len(a.keys)) })
	return shards
}

// complete indexes what a view lacks.
func (p *Pool) complete(view *View, items Items, keys []uint64) (*View, error) {
	var kept, large []*shard
	for _, part := range view.parts {
		kept = append(kept, part.shard)
		if part.used >= smallShard {
			large = append(large, part.shard)
		}
	}
	if len(kept)-len(large) > maxSmallShards {
		kept, view = large, newView(keys, large)
	}
	if len(view.Missing) == 0 {
		return view, nil
	}

	chunks := (len(view.Missing) + shardSize - 1) / shardSize
	built := make([]*shard, chunks)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range built {
		positions := view.Missing[i*len(view.Missing)/chunks : (i+1)*len(view.Missing)/chunks]
		group.Go(func() (err error) {
			built[i], err = newShard(items, keys, positions)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	p.mu.Lock()
	for _, s := range built {
		p.shards = append(p.shards, weak.Make(s))
	}
	p.mu.Unlock()
	return newView(keys, append(kept, built...)), nil
}
