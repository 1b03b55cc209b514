// Package typescript renders JSON Schemas as compact TypeScript. Time and size are bounded for any
// schema, and no text from a schema can leave its comment or string.
package typescript

import (
	"math"
	"strings"

	"github.com/tidwall/gjson"
)

// Function is the types of one tool.
type Function struct {
	// Parameter is what stands between the brackets: `args: {…}`, `args?: {…}` or nothing.
	Parameter string
	// Result is the declared type of the result, or "" when the schema says nothing of use.
	Result string
	// Aliases declares, each after a newline, the types that are recursive or used more than once.
	Aliases string
	// Folded is set when something was left out.
	Folded bool
}

// Tool is what a function is rendered from.
type Tool struct {
	Name          string
	Input, Output []byte
	// Routine names parameters that most tools of the server have. Where optional, they get no comment,
	// and no place on a line.
	Routine map[string]bool
}

// detail says how much of a schema is shown.
type detail struct {
	// depth counts levels of objects; members, the optional properties of one object.
	depth, members, choices int
	// description and value are lengths in bytes.
	description, value int
}

const (
	all = math.MaxInt32
	// MaxBytes is the largest size to which a function is ever rendered.
	MaxBytes = 2 << 20
)

// levels lists the ways to render the arguments and the result, from whole to barely there. What a
// correct call needs is the last to go.
func levels() [][2]detail {
	whole := detail{all, all, all, all, all}
	outline := func(depth, members int) detail { return detail{depth, members, 6, 0, 0} }
	return [][2]detail{
		{whole, whole},
		{whole, outline(4, 60)},
		{whole, outline(2, 40)},
		{{4, all, 40, 240, 120}, outline(2, 20)},
		{{3, all, 20, 120, 80}, outline(1, 20)},
		{{2, all, 12, 80, 60}, outline(1, 12)},
		{{3, all, 12, 0, 40}, outline(1, 12)},
		{{2, 40, 8, 0, 40}, outline(1, 8)},
		{{1, 40, 8, 0, 40}, outline(1, 8)},
		{{1, 8, 4, 0, 20}, outline(0, 0)},
	}
}

// Render returns the fullest rendering of a tool's schemas that is within the given number of bytes.
func Render(tool Tool, bytes int) Function {
	in, out := parse(tool.Input), parse(tool.Output)
	for _, level := range levels() {
		r := &renderer{tool: tool, room: min(bytes, MaxBytes), names: map[*node]string{}, taken: map[string]int{}}
		f := Function{Parameter: r.parameter(in, level[0]), Result: r.result(out, level[1])}
		f.Aliases, f.Folded = r.aliases.String(), r.folded
		if r.room >= 0 && len(f.Parameter)+len(f.Result)+len(f.Aliases) <= bytes {
			return f
		}
	}
	return Function{Parameter: "args: " + foldedObject, Folded: true}
}

// arguments renders the type of a tool's one argument. Its text is empty for a tool that takes none.
func (r *renderer) arguments(s *schema, d detail) expr {
	root := s.root
	properties := root.get("properties")
	args := r.document(s, d)
	switch {
	case args.text == unknown && bareProperties(root):
		args = r.object(&node{Result: gjson.Parse(`{"properties":` + root.Raw + `}`)}, 0)
	case args.text == unknown:
		args.text = "object"
	case args.text == "object" && properties != nil && root.get("additionalProperties") == nil, args.text == "{}":
		return expr{}
	}
	// The tool's description says what the root's would.
	args.description = ""
	return args
}

func (r *renderer) parameter(s *schema, d detail) string {
	root, args := s.root, r.arguments(s, d)
	if args.text == "" {
		return ""
	}
	name := "args"
	if len(requiredNames(root)) == 0 && !args.compound && root.get("$ref") == nil && root.get("allOf") == nil {
		name = "args?"
	}
	if len(args.notes) > 0 && !strings.Contains(args.text, "\n") {
		return name + ": " + args.text + " // " + args.comment() + "\n"
	}
	return commented(name+": "+args.text, args.comment())
}

// bareProperties reports whether a server has sent the properties in place of the schema.
func bareProperties(root *node) bool {
	for _, member := range root.members() {
		if member.text("type") == "" {
			return false
		}
	}
	return len(root.members()) > 0
}

func (r *renderer) result(s *schema, d detail) string {
	r.tool.Routine = nil
	if result := r.document(s, d); result.text != unknown && result.text != "object" {
		return result.text
	}
	return ""
}

// document renders a schema's root, and then the aliases that this has asked for.
func (r *renderer) document(s *schema, d detail) expr {
	r.schema, r.detail = s, d
	root := r.definition(s.root, 0)
	for ; len(r.pending) > 0; r.pending = r.pending[1:] {
		alias := r.pending[0]
		body := r.render(alias.node, alias.depth)
		r.aliases.WriteString("\n" + commented("type "+r.names[alias.node]+" = "+body.text, body.comment()))
	}
	return root
}
