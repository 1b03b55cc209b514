package rank

import (
	"errors"
	"slices"
	"strings"

	"github.com/blugelabs/bluge/index"
	segment "github.com/blugelabs/bluge_segment_api"
)

// The fields of a document.
const (
	// Name is the tool's or skill's own name.
	Name = iota
	// Summary is its title and the first sentence of its description.
	Summary
	// Description is the rest of its description.
	Description
	// Group is its server and tags.
	Group
	// Details is its parameters, or a skill's headings.
	Details
	fieldCount
)

// Document is the text of each field.
type Document [fieldCount]string

// counts packs how often a term occurs in each field into one posting's frequency, so that scoring
// all fields of a term reads one list.
type counts int

const (
	bitsPerCount = 3
	maxCount     = 1<<bitsPerCount - 1
)

func (c counts) in(field int) int { return int(c>>(field*bitsPerCount)) & maxCount }

// blugeField is the one field of the bluge index.
const blugeField = "text"

// shard is an immutable bluge index of some documents, numbered from 0.
type shard struct {
	snapshot *index.Snapshot
	keys     []uint64
	lengths  [][fieldCount]uint16
	// vocabulary is every term and the words of names, for finding those near a typo: a slip can
	// change a stem by more than it changes the word.
	vocabulary []spelling
	// has spares looking up a term that is not here.
	has map[string]struct{}
}

// newShard indexes the items at the given positions.
func newShard(items Items, keys []uint64, positions []int) (*shard, error) {
	s := &shard{has: map[string]struct{}{}}
	batch, analyzer := index.NewBatch(), newAnalyzer()
	terms, nameWords := map[string]*term{}, map[string]*term{}
	var inDocument []*term
	for _, position := range positions {
		var lengths [fieldCount]uint16
		for field, text := range items.Document(position) {
			analyzer.analyze(text, func(t token) {
				entry := terms[t.term]
				if entry == nil {
					entry = &term{text: []byte(t.term)}
					terms[strings.Clone(t.term)] = entry
				}
				if field == Name && t.word != "" && t.word != t.term {
					nameWords[t.word] = entry
				}
				if entry.counts == 0 {
					inDocument = append(inDocument, entry)
				}
				if entry.counts.in(field) < maxCount {
					entry.counts += 1 << (field * bitsPerCount)
				}
				if !t.extra {
					lengths[field]++
				}
			})
		}
		doc := make(document, len(inDocument))
		for i, entry := range inDocument {
			doc[i], entry.counts = *entry, 0
		}
		inDocument = inDocument[:0]
		batch.Insert(&doc)
		s.keys = append(s.keys, keys[position])
		s.lengths = append(s.lengths, lengths)
	}
	for text := range terms {
		s.has[text] = struct{}{}
		s.vocabulary = append(s.vocabulary, newSpelling(text, text))
	}
	for word, entry := range nameWords {
		s.vocabulary = append(s.vocabulary, newSpelling(strings.Clone(word), string(entry.text)))
	}
	s.vocabulary = slices.Clip(s.vocabulary)

	// Not WithUnsafeBatches: closing a writer that is still persisting is a data race in bluge.
	config := index.InMemoryOnlyConfig().WithNormCalc(func(string, int) float32 { return 1 })
	writer, err := index.OpenWriter(config)
	if err != nil {
		return nil, err
	}
	if err = writer.Batch(batch); err == nil {
		// A snapshot in memory outlives its writer, and is freed by the garbage collector.
		s.snapshot, err = writer.Reader()
	}
	return s, errors.Join(err, writer.Close())
}

// postings calls visit for each document that holds the term.
func (s *shard) postings(term string, visit func(number int, c counts)) error {
	if _, ok := s.has[term]; !ok {
		return nil
	}
	postings, err := s.snapshot.PostingsIterator([]byte(term), blugeField, true, false, false)
	if err != nil {
		return err
	}
	for {
		posting, err := postings.Next()
		if posting == nil || err != nil {
			return errors.Join(err, postings.Close())
		}
		visit(int(posting.Number()), counts(posting.Frequency()))
	}
}

// document is an analysed document as bluge reads it. It is its own single field.
type document []term

func (d *document) Analyze()                           {}
func (d *document) EachField(visit segment.VisitField) { visit(d) }
func (d *document) Name() string                       { return blugeField }
func (d *document) Length() int                        { return len(*d) }
func (d *document) Value() []byte                      { return nil }
func (d *document) Index() bool                        { return true }
func (d *document) Store() bool                        { return false }
func (d *document) IndexDocValues() bool               { return false }

func (d *document) EachTerm(visit segment.VisitTerm) {
	for i := range *d {
		visit(&(*d)[i])
	}
}

type term struct {
	text   []byte
	counts counts
}

func (t *term) Term() []byte                       { return t.text }
func (t *term) Frequency() int                     { return int(t.counts) }
func (t *term) EachLocation(segment.VisitLocation) {}
