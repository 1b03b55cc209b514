package edit

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"codemode/internal/testkit/expect"
)

type format func([]byte) (File, error)

var jsonFormat, tomlFormat format = OpenJSON, OpenTOML

func (open format) swap(data []byte, place, remove []string, add []Entry) ([]byte, error) {
	file, err := open(data)
	if err == nil {
		err = file.Swap(place, remove, add)
	}
	if err != nil {
		return nil, err
	}
	return file.Bytes()
}

func (open format) entries(data []byte, place []string) ([]Entry, error) {
	file, err := open(data)
	if err != nil {
		return nil, err
	}
	return file.Entries(place)
}

func TestSwapKeepsTheRest(t *testing.T) {
	inJSON, inTOML := Entry{"new", `{"k":1}`}, Entry{"new", "[s.new]\nk = 1\n"}
	for _, c := range []struct {
		format        format
		add           Entry
		before, after string
	}{
		{jsonFormat, inJSON, `{"z":1,"s":{"a":{},"keep":[1 ],"b":{}}}`, `{"z":1,"s":{"new": {"k":1},"keep":[1 ]}}`},
		{jsonFormat, inJSON,
			"// top\n{\n\t\"s\": {\n\t\t// about a\n\t\t\"a\": {},\n\t\t\"keep\": 1, // kept\n\t\t\"b\": {},\n\t},\n}// end",
			"// top\n{\n\t\"s\": {\n\t\t// about a\n\t\t\"new\": {\n\t\t\t\"k\": 1\n\t\t},\n\t\t\"keep\": 1, // kept\n\t},\n}// end"},
		{jsonFormat, inJSON, `{"z": 1}`, `{"s": {"new": {"k":1}},"z": 1}`},
		{tomlFormat, inTOML,
			"m = 1 # one\n\n# about a\n[s.a]\nx = [\n  1, # in a\n]\n[s.a.env]\ny = '''\n[s.keep]\n'''\n\n# kept\n[s.keep]\n\n[ s . \"b\" ] # b\n\n[z]\n",
			"m = 1 # one\n\n# about a\n[s.new]\nk = 1\n\n# kept\n[s.keep]\n\n[z]\n"},
		{tomlFormat, inTOML, "[s]\na = {x = 1}\nkeep.x = 1\nb.x = 1", "[s]\nkeep.x = 1\n\n[s.new]\nk = 1\n"},
		{tomlFormat, inTOML, "s.a.x = 1\nm = 1", "m = 1\n[s.new]\nk = 1\n"},
	} {
		for _, save := range []func(string) string{
			func(text string) string { return text },
			func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
			func(text string) string {
				wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
				return wide
			},
		} {
			got, err := c.format.swap([]byte(save(c.before)), []string{"s"}, []string{"a", "b"}, []Entry{c.add})
			expect.NoError(t, err)
			expect.Equal(t, string(got), save(c.after))
		}
	}
}

func TestWhatCannotBeEditedIsRefused(t *testing.T) {
	if _, err := tomlFormat.swap([]byte("s = {a = {x = 1}}"), []string{"s"}, []string{"a"}, nil); err == nil {
		t.Error("an inline table was accepted")
	}
	if _, err := jsonFormat.swap([]byte("s: {a: 1}"), []string{"s"}, []string{"a"}, nil); err == nil {
		t.Error("YAML was accepted")
	}
}

func TestEntriesCanBePutBack(t *testing.T) {
	place := []string{"s"}
	entries, err := tomlFormat.entries([]byte("[s]\n'a.b' = {x = 1, env = {y = 2}}\n[s.c] # mine\nx = 3"), place)
	expect.NoError(t, err)
	got, err := tomlFormat.swap([]byte("[s]\n"), place, nil, entries)
	expect.NoError(t, err)
	table, err := tableAt(got, place)
	expect.NoError(t, err)
	expect.Equal(t, fmt.Sprint(table), "map[a.b:map[env:map[y:2] x:1] c:map[x:3]]")
	expect.Contains(t, string(got), "# mine")
}

func TestRandomJSONKeepsItsCommentsAndMembers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 2000 {
		gaps := []string{"", " ", "\n", "\r\n  ", "\n\n\t", "/*c*/", " //c\n", "\r\n //c\r\n "}
		strict := round%2 == 0
		if strict {
			gaps = gaps[:5]
		}
		gap := func() string { return gaps[random.IntN(len(gaps))] }
		var members, remove, want []string
		for i := range random.IntN(5) {
			name := fmt.Sprint("m", i)
			members = append(members, fmt.Sprintf("%s%q: {}%s", gap(), name, gap()))
			if random.IntN(2) == 0 {
				remove = append(remove, name)
			} else {
				want = append(want, name)
			}
		}
		if !strict && len(members) > 0 && random.IntN(2) == 0 {
			members = append(members, gap())
		}
		before := `{` + gap() + `"s": {` + strings.Join(members, ",") + gap() + `}}`
		var add []Entry
		if random.IntN(2) == 0 {
			add, want = []Entry{{"new", `{"k":[1]}`}}, append(want, "new")
		}
		after, err := jsonFormat.swap([]byte(before), []string{"s"}, remove, add)
		expect.NoError(t, err)
		entries, err := jsonFormat.entries(after, []string{"s"})
		var got []string
		for _, entry := range entries {
			got = append(got, entry.Name)
		}
		slices.Sort(got)
		if err != nil || !slices.Equal(got, want) || strings.Count(string(after), "c") != strings.Count(before, "c") || strict && !json.Valid(after) {
			t.Fatalf("%q without %v became %q: %v", before, remove, after, err)
		}
	}
}
