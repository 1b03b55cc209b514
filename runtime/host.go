package runtime

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"

	"codemode/jsengine"
)

// The operations that the prelude asks of the host, in the order of prelude.js.
const (
	opReturn = iota
	opThrow
	opUnobserved
	opLog
	opCall
	opSetTimer
	opClearTimer
	opToolNames
	opCatalog
	opToolField
)

// unawaited is how the engine writes a promise inside a value.
const unawaited = `"[Promise: use await]"`

func (r *run) host(op int, args []jsengine.Value) (any, error) {
	switch op {
	case opReturn:
		return r.takeValue(args[0], args[1].Bool())
	case opThrow:
		r.fail(r.thrown(args[0].String(), args[1].String(), args[2].Int()))
	case opUnobserved:
		r.noteRejection(r.thrown(args[0].String(), args[1].String(), args[2].Int()))
	case opLog:
		r.mu.Lock()
		defer r.mu.Unlock()
		r.Logs.add(args[0].String())
	case opCall:
		return r.takeCall(form(args[0].Int()), args[1], args[2], args[3])
	case opSetTimer:
		return r.Timers.add(r.clock(), args[0].Float(), args[1].Bool())
	case opClearTimer:
		r.Timers.remove(args[0].Int())
	case opToolNames:
		return r.toolNames(args[0].String())
	case opCatalog:
		return catalogForScript(r.searched), nil
	case opToolField:
		if tools, index := r.searched.Tools(), args[0].Int(); index >= 0 && index < len(tools) {
			return toolField(tools[index], args[1].String()), nil
		}
	}
	return nil, nil
}

// takeValue accepts what the script returned, unless promises in it can still be awaited.
func (r *run) takeValue(returned jsengine.Value, last bool) (accepted bool, err error) {
	if returned.IsString() {
		if r.value.data = returned.Bytes(); r.value.data == nil {
			r.value.data = []byte{} // Nil would stand for undefined.
		}
	} else {
		data, err := returned.JSON()
		if err != nil || !last && bytes.Contains(data, []byte(unawaited)) {
			return false, err
		}
		r.value = value{data: data, isJSON: true}
	}
	if count := r.traffic.unsettled(); count > 0 {
		r.Notices.add("The script returned with " + english.Plural(count, "call", "") + " pending. If the value lacks something, an await is missing.")
	}
	r.returned = true
	r.wall.Stop() // From here on the grace bounds the run.
	return true, nil
}

// takeCall checks the form of a request and queues it. It is sent when the script next waits.
func (r *run) takeCall(form form, server, name, args jsengine.Value) (id int, err error) {
	c := &call{Form: form, Server: server.String(), Name: name.String()}
	switch {
	case r.searched != nil:
		return 0, typeError("search cannot call tools: use execute for that")
	case len(c.Server)+len(c.Name) > maxName:
		return 0, typeError("a name or URI of %d bytes is too long: the limit is %d", len(c.Server)+len(c.Name), maxName)
	case form == formKept && c.Name == "":
		return 0, typeError(`codemode.result takes the id of an earlier run, as in codemode.result("run_…")`)
	case form == formResource && (c.Server == "" || c.Name == ""):
		return 0, typeError(`codemode.read takes two strings, as in codemode.read("server", "file:///notes.md")`)
	case !c.isTool():
		return r.enqueue(c)
	case server.IsUndefined():
		var found bool
		if c.Server, c.Name, found = r.splitID(c.Name); !found {
			return 0, typeError(`codemode.call takes a tool's id, as in codemode.call("server/tool", {…})`)
		}
	}
	if c.Args, err = args.ExactJSON(); err != nil {
		return 0, err
	}
	if args.IsUndefined() || string(c.Args) == "null" {
		c.Args = []byte("{}")
	}
	if !bytes.HasPrefix(c.Args, []byte("{")) {
		return 0, typeError("%s takes one object of named arguments, as in %[1]s({name: value}).%s", c.label(), r.signatureOf(c))
	}
	return r.enqueue(c)
}

// splitID reads "server/tool", and also "server.tool", which is how search and skills write it.
func (r *run) splitID(id string) (server, tool string, found bool) {
	if server, tool, found = strings.Cut(id, "/"); found {
		return server, tool, true
	}
	for dot := strings.LastIndexByte(id, '.'); dot > 0; dot = strings.LastIndexByte(id[:dot], '.') {
		if _, ok := r.view.Lookup(id[:dot]); ok {
			return id[:dot], id[dot+1:], true
		}
	}
	return strings.Cut(id, ".")
}

// signatureOf returns a line with the tool's signature, if the catalog knows the tool yet.
func (r *run) signatureOf(c *call) string {
	known := r.view.Catalog(r.scriptCtx, 0)
	if tool := known.Tool(c.Server, c.Name); tool != nil {
		return "\n" + known.Signature(tool)
	}
	return ""
}

// toolNames lists a server's tools. It fails while they are unknown, since a host call cannot wait.
func (r *run) toolNames(server string) (jsengine.JSON, error) {
	known := r.view.Catalog(r.scriptCtx, 0).Server(server)
	if known == nil || known.Unavailable != "" && len(known.Tools) == 0 {
		return nil, fmt.Errorf("the tools of %s are not known yet: use search to list them", server)
	}
	return toScript(known.ToolNames()), nil
}

// toScript encodes plain data, which cannot fail.
func toScript(data any) jsengine.JSON {
	encoded, _ := json.Marshal(data)
	return encoded
}

func typeError(format string, args ...any) error {
	return &jsengine.Exception{Name: "TypeError", Message: fmt.Sprintf(format, args...)}
}
