package openapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"codemode/catalog"
)

const (
	// Each tool's schemas carry the shared definitions that they reach, nearest first, up to a
	// budget in bytes.
	inputBudget  = 96 << 10
	outputBudget = 6 << 10
	// maxListing bounds the text of all of a document's tools.
	maxListing = 256 << 20
)

// listingRoom is the size that a document's tools should keep to. Those of real documents are about
// as large as the document.
func listingRoom(documentSize int) int { return min(2*documentSize+8<<20, maxListing/2) }

var errNoRoom = errors.New("the tools are too large")

// deriver makes the operations of one document.
type deriver struct {
	*document
	top      object
	swagger  bool
	supplied supplied
	// used holds the supplied parameters that some operation takes.
	used map[string]bool

	inputs, uploads, outputs *converter
}

// site is one operation where the document declares it.
type site struct {
	method, path string
	item         object
	value        gjson.Result
}

func newDeriver(data []byte, parts parts, supplied supplied) (*deriver, error) {
	text, err := toJSON(data)
	if err != nil {
		return nil, err
	}
	d := &deriver{document: newDocument(text, parts), supplied: supplied, used: map[string]bool{}}
	d.top = d.members(d.root)
	d.swagger = strings.HasPrefix(d.top["swagger"].String(), "2")
	if !d.swagger && !strings.HasPrefix(d.top["openapi"].String(), "3") {
		return nil, errors.New(`it has neither "openapi: 3.x" nor "swagger: 2.0" at its top; point to the document itself, not to a page about it`)
	}
	return d, nil
}

func (d *deriver) derive(ctx context.Context) (*api, error) {
	info := d.members(d.top["info"])
	api := &api{Title: info["title"].String(), Version: scalar(info["version"]), Description: info["description"].Str}
	sites := d.sites(api)
	room := listingRoom(d.size())
	operations, flaws, err := d.operations(ctx, sites, inputBudget, room)
	if errors.Is(err, errNoRoom) {
		// Everything refers to everything here, so the tools share out the room. What they have
		// beside their definitions may take as much again.
		operations, flaws, err = d.operations(ctx, sites, min(inputBudget, room/len(sites)), 2*room)
	}
	if errors.Is(err, errNoRoom) {
		err = fmt.Errorf("its shared parts expand past the limit of %s; keep only the paths that you need", humanize.IBytes(uint64(2*room)))
	}
	if err != nil {
		return nil, err
	}
	api.Operations = operations
	api.Flaws = append(api.Flaws, flaws...)
	nameOperations(api.Operations)
	for _, name := range slices.Sorted(maps.Keys(d.supplied.parameters)) {
		if !d.used[strings.ToLower(name)] {
			api.Flaws = append(api.Flaws, fmt.Sprintf("parameters.%s is never sent, as no operation or API key has that name", name))
		}
	}
	return api, nil
}

// operations gives each tool budget bytes for definitions. It stops with errNoRoom once the text of
// all of them is past limit.
func (d *deriver) operations(ctx context.Context, sites []site, budget, limit int) (operations []*operation, flaws []string, err error) {
	d.inputs = newConverter(d.document, forInput, budget)
	d.uploads = newConverter(d.document, forUpload, budget)
	d.outputs = newConverter(d.document, forOutput, min(outputBudget, budget/4))
	size := 0
	for _, site := range sites {
		if op, err := d.operation(site); err != nil {
			flaws = append(flaws, fmt.Sprintf("%s: %v", site.label(), err))
		} else {
			operations = append(operations, op)
			size += len(op.Tool.Description) + len(op.Tool.InputSchema) + len(op.Tool.OutputSchema) + len(op.Tool.Operation.Examples)
		}
		if size > limit || d.work < 0 {
			return nil, nil, errNoRoom
		}
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
	}
	return operations, flaws, nil
}

func (d *deriver) sites(api *api) []site {
	var sites []site
	paths := d.top["paths"]
	if ref := paths.Get("$ref"); ref.Type == gjson.String {
		var err error
		if paths, err = d.at(ref.Str); err != nil {
			api.Flaws = append(api.Flaws, fmt.Sprintf("paths: %v", err))
		}
	}
	each(paths, func(path string, value gjson.Result) {
		if strings.HasPrefix(path, "x-") {
			return
		}
		item, err := d.resolve(value)
		if err != nil {
			api.Flaws = append(api.Flaws, fmt.Sprintf("%s: %v", path, err))
		}
		for _, method := range []string{"get", "head", "post", "put", "patch", "delete", "options", "query"} {
			if value, ok := item[method]; ok {
				sites = append(sites, site{strings.ToUpper(method), path, item, value})
			}
		}
		each(item["additionalOperations"], func(method string, value gjson.Result) {
			if !strings.EqualFold(method, http.MethodTrace) && !strings.EqualFold(method, http.MethodConnect) {
				sites = append(sites, site{method, path, item, value})
			}
		})
	})
	return sites
}

func (s site) label() string {
	if id := s.value.Get("operationId").String(); id != "" {
		return fmt.Sprintf("%s (%s %s)", id, s.method, s.path)
	}
	return s.method + " " + s.path
}

func (d *deriver) operation(site site) (*operation, error) {
	declared, err := d.resolve(site.value)
	if err != nil || declared == nil {
		return nil, cmp.Or(err, errors.New("the operation is not an object"))
	}
	if !isToken(site.method) {
		return nil, errors.New("HTTP does not allow that method")
	}
	op := &operation{
		Server: d.server(declared, site.item),
		Tool: catalog.Tool{
			Name:        strings.TrimSpace(declared["operationId"].String()),
			Description: describe(site, declared),
			ReadOnly:    site.method == http.MethodGet || site.method == http.MethodHead || site.method == "QUERY",
			Destructive: site.method == http.MethodDelete,
			Operation:   &catalog.Operation{Method: site.method, Path: site.path, Tags: stringsOf(declared["tags"])},
		},
	}
	answers := d.answer(op, declared)
	return op, d.arguments(op, site, declared, answers)
}

func describe(site site, declared object) string {
	summary := strings.TrimSpace(cmp.Or(declared["summary"].Str, site.item["summary"].Str))
	text := strings.TrimSpace(cmp.Or(declared["description"].Str, site.item["description"].Str))
	if !strings.HasPrefix(strings.ToLower(text), strings.ToLower(summary)) {
		text = strings.TrimSpace(strings.TrimSuffix(summary, ".") + ". " + text)
	}
	text = cmp.Or(text, site.method+" "+site.path)
	if declared["deprecated"].Bool() {
		return "Deprecated. " + text
	}
	return text
}

// server returns the nearest address that the document gives for an operation.
func (d *deriver) server(declared, item object) string {
	if d.swagger {
		base, host := "/"+strings.TrimPrefix(d.top["basePath"].Str, "/"), d.top["host"].Str
		if host == "" {
			return base
		}
		schemes := stringsOf(first(declared["schemes"], d.top["schemes"]))
		if len(schemes) == 0 {
			return "//" + host + base
		} else if slices.Contains(schemes, "https") {
			return "https://" + host + base
		}
		return schemes[0] + "://" + host + base
	}
	for _, scope := range []object{declared, item, d.top} {
		server := d.members(scope["servers"].Get("0"))
		if !server["url"].Exists() {
			continue
		}
		address := server["url"].Str
		each(server["variables"], func(name string, variable gjson.Result) {
			address = strings.ReplaceAll(address, "{"+name+"}", variable.Get("default").String())
		})
		return address
	}
	return "/"
}

func first(values ...gjson.Result) gjson.Result {
	for _, value := range values {
		if value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// answer notes what a success looks like, and returns its media types. A flaw here costs only the output schema.
func (d *deriver) answer(op *operation, declared object) (types []string) {
	responses := d.members(declared["responses"])
	var response object
	for _, status := range []string{"200", "201", "202", "2XX", "2xx"} {
		if value, ok := responses[status]; ok {
			response, _ = d.resolve(value)
			break
		}
	}
	schema := response["schema"]
	if d.swagger {
		types = stringsOf(first(declared["produces"], d.top["produces"]))
	}
	each(response["content"], func(mediaType string, media gjson.Result) {
		types = append(types, mediaType)
		if isJSON(mediaType) && (!schema.Exists() || mediaType == jsonType) {
			members, _ := d.resolve(media)
			schema = first(members["schema"], schema)
		}
	})
	if schema.IsObject() && op.Tool.Operation.Method != http.MethodHead && (len(types) == 0 || slices.ContainsFunc(types, isJSON)) {
		op.Tool.OutputSchema = d.outputs.standalone(schema)
	}
	return types
}

// nameOperations gives every operation a name of its own. The document's names come first.
func nameOperations(operations []*operation) {
	taken := map[string]int{}
	var rest []*operation
	for _, op := range operations {
		if op.Tool.Name == "" || taken[op.Tool.Name] > 0 {
			rest = append(rest, op)
		} else {
			taken[op.Tool.Name] = 1
		}
	}
	for _, op := range rest {
		words := strings.FieldsFunc(strings.ReplaceAll(op.Tool.Operation.Path, "{", "/by/"), func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r)
		})
		fromPath := strings.Join(append([]string{strings.ToLower(op.Tool.Operation.Method)}, words...), "_")
		op.Tool.Name = unique(cmp.Or(op.Tool.Name, fromPath), taken)
	}
}

// unique returns name, or name with the next free number, and marks it taken.
func unique(name string, taken map[string]int) string {
	free := name
	for taken[free] > 0 {
		taken[name]++
		free = fmt.Sprintf("%s_%d", name, taken[name])
	}
	taken[free] = 1
	return free
}
