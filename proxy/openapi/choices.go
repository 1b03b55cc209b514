package openapi

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The media types of a patch.
const (
	jsonPatchType      = "application/json-patch+json"
	mergePatchType     = "application/merge-patch+json"
	strategicPatchType = "application/strategic-merge-patch+json"
	applyPatchType     = "application/apply-patch+yaml"
)

const jsonPatchSchema = `{"type":"array","description":"A JSON Patch.","items":{"type":"object","required":["op","path"],` +
	`"properties":{"op":{"type":"string"},"path":{"type":"string"},"from":{"type":"string"},"value":{}}}}`

// preference ranks the JSON types of a body, the best first. Kubernetes' strategic patch comes before
// a merge patch, which would replace a whole list of containers to change one.
func preference(mediaType string) int {
	switch essence(mediaType) {
	case jsonType:
		return 0
	case strategicPatchType:
		return 1
	case mergePatchType:
		return 2
	case jsonPatchType:
		return 4
	}
	return 3
}

func isPatch(mediaType string) bool {
	return slices.Contains([]string{jsonPatchType, mergePatchType, strategicPatchType, applyPatchType}, essence(mediaType))
}

func isMergePatch(mediaType string) bool {
	return isPatch(mediaType) && essence(mediaType) != jsonPatchType
}

// mediaType is that of a JSON body. configured may name a dialect of JSON, but not turn a patch into another kind.
func (b *body) mediaType(value gjson.Result, configured string) string {
	switch {
	case value.IsArray() && b.TakesJSONPatch:
		return jsonPatchType
	case isJSON(configured) && (!isPatch(b.ContentType) || isMergePatch(configured) == isMergePatch(b.ContentType) && isPatch(configured)):
		return configured
	}
	return b.ContentType
}

// choice is an optional argument that sets Accept or Content-Type.
type choice struct {
	Argument, Header string
	// Values is empty when the document leaves the value open.
	Values []string
}

func (op *operation) offer(c choice, description string, taken map[string]int, arguments *objectSchema) {
	c.Argument = unique(c.Argument, taken)
	op.Choices = append(op.Choices, c)
	schema := appendMember([]byte(`{"type":"string",`), "description", string(appendQuoted(nil, description)))
	if len(c.Values) > 0 {
		schema = appendStrings(schema, "enum", c.Values)
	}
	arguments.addJSON(c.Argument, false, closeWith(schema, '}'))
}

// offerContentType lets a script pick the kind of patch, where an object can be more than one.
func (op *operation) offerContentType(c *content, taken map[string]int, arguments *objectSchema) {
	if c.encoding == asJSON && slices.ContainsFunc(c.patches, func(other string) bool { return isMergePatch(other) && other != c.mediaType }) {
		values := distinct(append([]string{c.mediaType}, c.patches...))
		op.offer(choice{"contentType", "Content-Type", values}, "The kind of patch. The first is the default for an object.", taken, arguments)
	}
}

// offerAccept sets the usual Accept, and lets a script pick another that the operation has.
// offered are the media types of its answer, and header is its own Accept parameter, if it has one.
func (d *deriver) offerAccept(op *operation, offered []string, header declaration, taken map[string]int, arguments *objectSchema) {
	schema, _ := d.resolve(first(header.members["schema"], inlineSchema(header.members)))
	usual := offered
	if declared := cmp.Or(schema["default"].Str, schema["enum"].Get("0").Str); declared != "" {
		usual = []string{declared}
	} else if i := slices.IndexFunc(offered, isJSON); i >= 0 {
		usual = []string{offered[max(i, slices.Index(offered, jsonType))]}
	}
	if accept := strings.Join(usual, ", "); isHeaderValue(accept) {
		op.Accept = accept
	}
	// ASP.NET lists text/json and text/plain beside every JSON answer.
	values := slices.DeleteFunc(distinct(slices.Concat(offered, stringsOf(schema["enum"]))), func(value string) bool {
		return strings.Contains(value, "*") || slices.Contains(offered, "text/json") && (value == "text/json" || value == "text/plain")
	})
	c := choice{cmp.Or(header.name, "accept"), "Accept", values}
	if header.name != "" && !schema["enum"].Exists() {
		c.Values = nil
	} else if len(values) < 2 {
		return
	}
	op.offer(c, "The answer's media type.", taken, arguments)
}

// choose sets the headers that a script has picked.
func (op *operation) choose(arguments object, header http.Header) error {
	for _, c := range op.Choices {
		value := arguments[c.Argument]
		if isAbsent(value) {
			continue
		}
		if value.Type != gjson.String || !isHeaderValue(value.Str) {
			return errors.New("argument " + c.Argument + ": it must be a media type")
		}
		header.Set(c.Header, value.Str)
	}
	return nil
}
