package edit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"codemode/internal/config/document"
)

type jsonFile struct {
	original, text []byte
	tree           hujson.Value
}

// OpenJSON reads JSON, which may have comments and trailing commas.
func OpenJSON(data []byte) (File, error) {
	text, err := document.Text(data)
	if err != nil {
		return nil, err
	}
	// The shared reader bounds the nesting, and keeps values out of its errors.
	if _, err := document.Parse(text); err != nil {
		return nil, err
	}
	// The line break ends a comment on the last line.
	tree, err := hujson.Parse(append(bytes.Clone(text), '\n'))
	if err != nil {
		return nil, errors.New("the file is not JSON")
	}
	tree.AfterExtra = tree.AfterExtra[:len(tree.AfterExtra)-1]
	return &jsonFile{data, text, tree}, nil
}

func (f *jsonFile) Bytes() ([]byte, error) { return encodeLike(f.original, f.tree.Pack()) }

func nameOf(member hujson.ObjectMember) string { return member.Name.Value.(hujson.Literal).String() }

// objectAt returns the object at a place, which it creates if need be, and the white space before its key.
func objectAt(file *hujson.Value, place []string) (object *hujson.Object, margin string, err error) {
	object, ok := file.Value.(*hujson.Object)
	for _, key := range place {
		if !ok {
			break
		}
		i := slices.IndexFunc(object.Members, func(member hujson.ObjectMember) bool { return nameOf(member) == key })
		if i < 0 {
			i = 0
			object.Members = slices.Insert(object.Members, 0, newMember(key, &hujson.Object{}, marginOf(object, margin)))
		}
		margin = lastLine(object.Members[i].Name.BeforeExtra)
		object, ok = object.Members[i].Value.Value.(*hujson.Object)
	}
	if !ok {
		return nil, "", fmt.Errorf("%s is not an object", strings.Join(place, "."))
	}
	return object, margin, nil
}

func newMember(name string, value hujson.ValueTrimmed, margin string) hujson.ObjectMember {
	return hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: hujson.Extra(margin), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value},
	}
}

// lastLine returns the line break and the indentation with which extra ends, or "".
func lastLine(extra hujson.Extra) string {
	rest := bytes.TrimRight(extra, " \t")
	if !bytes.HasSuffix(rest, []byte("\n")) {
		return ""
	}
	return string(extra[len(bytes.TrimSuffix(rest[:len(rest)-1], []byte("\r"))):])
}

// marginOf is the white space that goes before a member of an object whose own key has outer.
func marginOf(object *hujson.Object, outer string) string {
	if len(object.Members) > 0 {
		return lastLine(object.Members[0].Name.BeforeExtra)
	}
	if outer == "" {
		return ""
	}
	return outer + "  "
}

func (f *jsonFile) Entries(place []string) ([]Entry, error) {
	object, _, err := objectAt(&f.tree, place)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, member := range object.Members {
		entries = append(entries, Entry{nameOf(member), string(hujson.Value{Value: member.Value.Value}.Pack())})
	}
	return entries, nil
}

func (f *jsonFile) Swap(place, remove []string, add []Entry) error {
	object, outer, err := objectAt(&f.tree, place)
	if err != nil {
		return err
	}
	margin := marginOf(object, outer)
	var added []hujson.ObjectMember
	for _, entry := range add {
		value, err := hujson.Parse([]byte(lineEndsOf(f.text, indented(entry.Text, outer, margin))))
		if err != nil {
			return fmt.Errorf("the entry %s is not JSON", entry.Name)
		}
		added = append(added, newMember(entry.Name, value.Value, margin))
	}
	swapMembers(object, remove, added)
	return nil
}

// indented spreads a value of one line over several, if the file's members each start a line.
func indented(value, outer, margin string) string {
	if margin == "" || strings.Contains(value, "\n") || strings.Contains(value, `": `) {
		return value
	}
	prefix := strings.TrimLeft(margin, "\r\n")
	step := strings.TrimPrefix(prefix, strings.TrimLeft(outer, "\r\n"))
	spread := jsontext.Value(value)
	if err := spread.Indent(jsontext.WithIndentPrefix(prefix), jsontext.WithIndent(step)); err != nil {
		return value
	}
	return string(spread)
}

// swapMembers keeps the comments between the members, and a trailing comma if there is one.
func swapMembers(object *hujson.Object, remove []string, added []hujson.ObjectMember) {
	old := object.Members
	// hujson marks a trailing comma by an AfterExtra that is not nil.
	trailingComma := len(old) > 0 && old[len(old)-1].Value.AfterExtra != nil
	var members []hujson.ObjectMember
	var comments hujson.Extra
	keep := func(member hujson.ObjectMember) {
		member.Name.BeforeExtra = joinExtra(comments, member.Name.BeforeExtra)
		members = append(members, member)
		comments = nil
	}
	for _, member := range old {
		if !slices.Contains(remove, nameOf(member)) {
			keep(member)
			continue
		}
		for _, extra := range []hujson.Extra{member.Name.BeforeExtra, member.Value.AfterExtra} {
			if len(bytes.TrimSpace(extra)) > 0 {
				comments = joinExtra(comments, extra)
			}
		}
		for _, member := range added {
			keep(member)
		}
		added = nil
	}
	// With nothing removed they go first, where no comment at the end of a line is in the way.
	object.Members = append(added, members...)
	object.AfterExtra = joinExtra(comments, object.AfterExtra)
	if len(object.Members) == 0 {
		return
	}
	last := &object.Members[len(object.Members)-1].Value
	if trailingComma {
		last.AfterExtra = append(hujson.Extra{}, last.AfterExtra...)
	} else {
		object.AfterExtra, last.AfterExtra = slices.Concat(last.AfterExtra, object.AfterExtra), nil
	}
}

// joinExtra joins two runs of comments and white space, with no empty line between them.
func joinExtra(a, b hujson.Extra) hujson.Extra {
	if bytes.HasPrefix(bytes.TrimLeft(b, " \t\r"), []byte("\n")) {
		a = a[:len(a)-len(lastLine(a))]
	}
	return slices.Concat(a, b)
}
