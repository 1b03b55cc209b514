package skills

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"codemode/catalog"
)

// The limits of the Agent Skills format, in characters, and its advice on a body's size.
const (
	maxName          = 64
	maxDescription   = 1024
	maxCompatibility = 500
	advisedLines     = 500
	advisedTokens    = 5000

	maxFrontMatterBytes = 64 << 10
	maxSkillBytes       = 1 << 20
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// parse fills a skill, which comes named after its folder, from its SKILL.md. An error means that
// it cannot be used; with problems it can.
func parse(skill *catalog.Skill, data []byte) ([]Problem, error) {
	if len(data) > maxSkillBytes {
		return nil, fmt.Errorf("it is %d bytes, and the limit is %d; move the details into bundled files", len(data), maxSkillBytes)
	}
	data, _, err := transform.Bytes(encoding.BOMOverride(encoding.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	text := lineEnds.Replace(string(data))
	header, body, err := split(text)
	if err != nil {
		return nil, err
	}
	front, problems, err := readHeader(header)
	if err != nil {
		return nil, fmt.Errorf("front matter: %w", err)
	}
	report := func(key, format string, args ...any) {
		problems = append(problems, Problem{Line: front[key].line, Message: fmt.Sprintf(format, args...)})
	}
	skill.Description, skill.Body = front["description"].text(), body
	skill.BodyLine = strings.Count(text[:len(text)-len(body)], "\n")
	if skill.Description == "" {
		return nil, errors.New("the front matter has no description; say what the skill does and when to use it")
	}

	folder, name := skill.Name, front["name"].text()
	switch {
	case name == "":
		report("name", "the front matter has no name; add `name: %s`", folder)
	case !isAddressable(name):
		report("name", "the name %q is not lower-case letters, digits and hyphens; the folder's name is used instead", name)
	default:
		skill.Name = name
		if name != folder {
			report("name", "the name %q differs from its folder, %q; make them the same", name, folder)
		}
	}
	if !isAddressable(skill.Name) {
		return nil, fmt.Errorf("%q cannot be a skill's name; use lower-case letters, digits and hyphens", skill.Name)
	}
	if !isWellFormed(skill.Name) {
		report("name", "the name %q should be lower-case letters and digits, with single hyphens between them", skill.Name)
	}
	for _, field := range []struct {
		name, value string
		limit       int
	}{{"name", skill.Name, maxName}, {"description", skill.Description, maxDescription}, {"compatibility", front["compatibility"].text(), maxCompatibility}} {
		if length := utf8.RuneCountInString(field.value); length > field.limit {
			report(field.name, "the %s has %d characters, and the format allows %d", field.name, length, field.limit)
		}
	}
	if skill.Requires, err = requires(front["metadata"].value); err != nil {
		report("metadata", "metadata should be a map, and its requires the names of skills: %v", err)
	}
	return problems, nil
}

// FrontMatter returns every field of a SKILL.md's front matter as it is written, mending nothing.
func FrontMatter(data []byte) (fields map[string]any, err error) {
	header, _, err := split(lineEnds.Replace(strings.TrimPrefix(string(data), "\ufeff")))
	if err != nil {
		return nil, err
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(header), &root); err != nil {
		return nil, err
	}
	keepDatesAsText(&root)
	err = root.Decode(&fields)
	return fields, err
}

func keepDatesAsText(node *yaml.Node) {
	if node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		keepDatesAsText(child)
	}
}

// split cuts a file at the lines of dashes, before which only comments may stand. The header keeps
// its place, so that YAML's line numbers are the file's.
func split(text string) (header, body string, err error) {
	start, offset, inComment := -1, 0, false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		isFence := strings.TrimRight(line, " \t\n") == "---"
		switch {
		case offset > maxFrontMatterBytes:
			return "", "", fmt.Errorf("the front matter is not closed by a line of --- within %d bytes", maxFrontMatterBytes)
		case start >= 0 && (isFence || line == "...\n"): // YAML's own end of a document
			return strings.Repeat("\n", strings.Count(text[:start], "\n")) + text[start:offset], text[offset+len(line):], nil
		case start >= 0:
		case inComment || strings.HasPrefix(trimmed, "<!--"):
			inComment = !strings.Contains(line, "-->")
		case isFence:
			start = offset + len(line)
		case trimmed != "" && trimmed[0] != '#':
			return "", "", errNoFrontMatter
		}
		offset += len(line)
	}
	if start < 0 {
		return "", "", errNoFrontMatter
	}
	return "", "", errors.New("it needs front matter between two lines of ---, with a name and a description")
}

var errNoFrontMatter = errors.New("it has no front matter; start it with ---, name, description and ---")

// requires reads metadata.requires: a list, or names in one string, as the format has only strings there.
func requires(metadata *yaml.Node) ([]string, error) {
	if metadata == nil {
		return nil, nil
	}
	fields, _, err := fieldsOf(metadata)
	listed := fields["requires"]
	if listed.value == nil {
		return nil, err
	}
	if listed.value.Kind == yaml.ScalarNode {
		return strings.FieldsFunc(listed.text(), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }), nil
	}
	var names []string
	err = listed.value.Decode(&names)
	return names, err
}

// isAddressable reports whether a name can stand in NAME/PATH#PAGE, in a URI and as a folder.
func isAddressable(name string) bool {
	return name != "" && name[0] != '.' && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	})
}

func isWellFormed(name string) bool {
	return name == strings.ToLower(name) && name == strings.Trim(name, "-") && !strings.Contains(name, "--") && !strings.ContainsAny(name, "_.")
}
