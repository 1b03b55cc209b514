package rank

import (
	"slices"
	"sync/atomic"
	"testing"

	"codemode/internal/testkit/expect"
)

// numbered is the items with the given keys. Reading those from 1,000 up waits for release.
type numbered struct {
	keys    []uint64
	release chan struct{}
	read    *atomic.Int32
}

func (n numbered) Len() int         { return len(n.keys) }
func (n numbered) Key(i int) uint64 { return n.keys[i] }

func (n numbered) Document(i int) Document {
	if n.read.Add(1); n.keys[i] >= 1000 {
		<-n.release
	}
	return Document{Name: "thing"}
}

func TestLargeChangeHoldsNoSearchUp(t *testing.T) {
	var pool Pool
	items := numbered{keys: []uint64{1, 2, 3}, release: make(chan struct{}), read: &atomic.Int32{}}
	found := func(view *View, err error) int {
		t.Helper()
		expect.NoError(t, err)
		hits, err := view.Search(Request{Text: "thing"}, Span{To: 5000, Limit: 5000})
		expect.NoError(t, err)
		return len(hits[0])
	}
	found(pool.Open("owner", items).View())

	items.keys = []uint64{1, 3}
	for key := range uint64(1000) {
		items.keys = append(items.keys, 1000+key)
	}
	changed := pool.Open("owner", items)
	if n := found(changed.View()); n != 2 {
		t.Errorf("while indexing: %d hits, want the two items that are left", n)
	}
	close(items.release)
	if n, read := found(changed.Wait()), items.read.Load(); n != 1002 || read != 1003 {
		t.Errorf("afterwards: %d hits from %d documents read, want 1002 from 1003", n, read)
	}
}

func TestSmallShardsAreJoined(t *testing.T) {
	var pool Pool
	items := numbered{read: &atomic.Int32{}}
	for key := range uint64(40) {
		items.keys = append(slices.Clone(items.keys), key)
		view, err := pool.Open("owner", items).Wait()
		if err != nil || len(view.parts) > maxSmallShards+1 || view.size != len(items.keys) {
			t.Fatalf("%d items: %v, %+v", len(items.keys), err, view)
		}
	}
}
