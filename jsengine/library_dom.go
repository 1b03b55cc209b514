package jsengine

import (
	"iter"

	"codemode/jsengine/internal/dom"
	"codemode/jsengine/internal/qjs"
)

func (c *libraryCall) parseDocument() (qjs.Value, error) {
	parse := dom.ParseXML
	if c.args[1].Bool() {
		parse = dom.ParseHTML
	}
	pieces, err := parse(c, c.text(0))
	if err != nil {
		return qjs.Undefined, err
	}
	return c.newBytes(c.args[2], pieces), nil
}

// node reads the arguments (bytes, isHTML, node, request, text). No JavaScript may run while the
// document is in use, since it is a view of the heap.
func (c *libraryCall) node() (document dom.Document, node, request int, text []byte) {
	text = c.text(4)
	return dom.Open(c, c.js.Bytes(c.args[0].js), c.args[1].Bool()), c.args[2].Int(), c.args[3].Int(), text
}

func (c *libraryCall) readNode() (qjs.Value, error) {
	const name, textContent, innerMarkup, outerMarkup = 0, 1, 2, 3 // platform/dom.js has the same list.
	document, node, request, attribute := c.node()
	switch request {
	case name:
		return c.js.NewString(document.Name(node)), nil
	case textContent:
		return c.js.NewString(document.Text(node)), nil
	case innerMarkup, outerMarkup:
		return c.js.NewString(document.Markup(node, request == innerMarkup)), nil
	}
	if value, ok := document.Attribute(node, attribute); ok {
		return c.js.NewString(value), nil
	}
	return qjs.Null, nil
}

func (c *libraryCall) searchNodes() (_ qjs.Value, err error) {
	const first, all, named = 0, 1, 2 // platform/dom.js has the same list.
	document, node, request, selector := c.node()
	var found iter.Seq[int]
	switch request {
	case first, all:
		found, err = document.Select(node, selector)
	case named:
		found = document.Named(node, selector)
	default:
		found, err = document.Matching(node, selector)
	}
	if err != nil {
		return qjs.Undefined, err
	}
	var nodes []qjs.Value
	for node := range found {
		c.Hold(16)
		nodes = append(nodes, qjs.Number(float64(node)))
		if request == first {
			break
		}
	}
	return c.js.NewArray(nodes...), nil
}
