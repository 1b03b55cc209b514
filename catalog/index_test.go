package catalog_test

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"

	"codemode/catalog"
)

// Whatever an Index holds from other viewers and earlier catalogs, answers are those of a fresh one.
func TestSharedIndexMovesNoResult(t *testing.T) {
	w, index := newWriter(5), &catalog.Index{}
	all := w.servers(600)
	var group sync.WaitGroup
	for viewer := range 3 {
		group.Go(func() {
			w := newWriter(uint64(viewer))
			for range 8 {
				servers := slices.DeleteFunc(slices.Clone(all), func(*catalog.Server) bool { return w.IntN(3) > 0 })
				servers = append(servers, server("own", w.word()+": "+w.words(9, " ")))
				shared := catalog.New(catalog.Source{Servers: servers, Index: index, Viewer: fmt.Sprint(viewer)})
				fresh := of(servers...)
				for range 10 {
					q := catalog.Query{Text: w.words(2, " ") + " and " + w.word() + "x", Limit: 10}
					if got, want := shared.Search(q), fresh.Search(q); got.Text != want.Text {
						t.Errorf("%s: got %q, want %q", q.Text, got.Hits, want.Hits)
					}
				}
				runtime.GC()
			}
		})
	}
	group.Wait()
}

func TestChangedToolIsIndexedAnew(t *testing.T) {
	index := &catalog.Index{}
	find := func(description, text string) []string {
		c := catalog.New(catalog.Source{Servers: []*catalog.Server{server("s", "t: "+description)}, Index: index, Viewer: "v"})
		return c.Search(catalog.Query{Text: text}).Hits
	}
	equal(t, find("apples", "apples"), "s/t")
	equal(t, find("oranges", "apples"))
	equal(t, find("oranges", "oranges"), "s/t")
}
