package openapi

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// maxHops bounds a chain of references that lead to references.
	maxHops = 32
	// Shared parts are read once for each use. Real documents scan about 20 times their size;
	// one that needs more than workFactor times, plus workFloor bytes, is refused.
	workFactor = 100
	workFloor  = 256 << 20
)

// document reads parts of a document's JSON as they are needed. Nothing is decoded up front, so
// examples and unused components cost nothing, and a flaw troubles only those who reach it.
type document struct {
	root  gjson.Result
	parts parts
	// parsed holds the parts that a reference has reached, by name.
	parsed map[string]parsedPart
	// indexes holds the members of each object that a reference has passed through, by file and pointer.
	indexes map[[2]string]object
	// work is how many more bytes may be scanned.
	work int
}

type object map[string]gjson.Result

type parsedPart struct {
	root gjson.Result
	err  error
}

func newDocument(text string, parts parts) *document {
	d := &document{root: gjson.Parse(text), parts: parts, parsed: map[string]parsedPart{}, indexes: map[[2]string]object{}}
	d.work = d.size()*workFactor + workFloor
	return d
}

func (d *document) size() int { return len(d.root.Raw) + d.parts.size }

// file returns the document itself, or one of its parts.
func (d *document) file(name string) (gjson.Result, error) {
	if name == d.parts.root {
		return d.root, nil
	}
	part, known := d.parsed[name]
	if !known {
		text, err := d.parts.text(name)
		part = parsedPart{gjson.Parse(text), err}
		d.parsed[name] = part
	}
	return part.root, part.err
}

// members is nil for a value that is not an object.
func (d *document) members(value gjson.Result) object {
	d.work -= len(value.Raw)
	if !value.IsObject() || d.work < 0 {
		return nil
	}
	return value.Map()
}

// each visits an object's members in the document's order.
func each(value gjson.Result, visit func(name string, member gjson.Result)) {
	if value.IsObject() {
		value.ForEach(func(name, member gjson.Result) bool {
			visit(name.Str, member)
			return true
		})
	}
}

// items is nil for a value that is not an array.
func items(value gjson.Result) []gjson.Result {
	if !value.IsArray() {
		return nil
	}
	return value.Array()
}

func stringsOf(value gjson.Result) []string {
	var list []string
	for _, item := range items(value) {
		list = append(list, item.String())
	}
	return list
}

// at returns what a reference points to.
func (d *document) at(ref string) (gjson.Result, error) {
	name, pointer := locateRef(d.parts.root, ref)
	value, err := d.file(name)
	if err != nil {
		return gjson.Result{}, fmt.Errorf("$ref %q is not followed: %w", strings.TrimSuffix(ref, "#"), err)
	}
	pointer = strings.TrimPrefix(pointer, "/")
	if pointer == "" {
		return value, nil
	}
	walked := 0
	for token := range strings.SplitSeq(pointer, "/") {
		key := [2]string{name, pointer[:walked]}
		index, known := d.indexes[key]
		if !known {
			index = d.members(value)
			if value.IsArray() {
				index = object{}
				for i, item := range value.Array() {
					index[fmt.Sprint(i)] = item
				}
			}
			d.indexes[key] = index
		}
		walked = min(walked+len(token)+1, len(pointer))
		value = index[unescapeToken(token)]
		if !value.Exists() {
			return value, fmt.Errorf("$ref %q points to nothing", ref)
		}
	}
	return value, nil
}

func unescapeToken(token string) string {
	if decoded, err := url.PathUnescape(token); err == nil {
		token = decoded
	}
	return strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
}

// resolve returns an object's members. Those beside a $ref win over the ones that it leads to.
func (d *document) resolve(value gjson.Result) (object, error) {
	members := d.members(value)
	for range maxHops {
		ref := members["$ref"]
		if ref.Type != gjson.String {
			return members, nil
		}
		target, err := d.at(ref.Str)
		if err != nil {
			return nil, err
		}
		delete(members, "$ref")
		for name, member := range d.members(target) {
			if _, own := members[name]; !own {
				members[name] = member
			}
		}
	}
	return nil, fmt.Errorf("$ref %q leads in a circle", members["$ref"].Str)
}
