package script

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/go-json-experiment/json/jsontext"

	"codemode/catalog/texts"
	"codemode/jsengine"
	"codemode/proxy"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/calls"
	"codemode/runtime/source"
)

const (
	// maxName bounds the names in a request, and the URI of a resource.
	maxName = 16 << 10
	// unawaited is how the engine writes a promise inside a value.
	unawaited = `"[Promise: use await]"`
)

//go:embed prelude.js
var prelude string

type operation func(s *Script, args []jsengine.Value) (any, error)

// operations are what the prelude can ask of the host. It knows each as op.NAME.
var operations = []struct {
	name string
	do   operation
}{
	{"return", (*Script).takeValue},
	{"throw", (*Script).takeThrown},
	{"savedReturn", (*Script).takeSavedValue},
	{"savedThrow", (*Script).takeSavedThrown},
	{"unobserved", (*Script).takeUnobserved},
	{"log", (*Script).log},
	{"callForData", callFor(calls.Call{Form: calls.Data})},
	{"callForText", callFor(calls.Call{Form: calls.Text})},
	{"callForRaw", callFor(calls.Call{Form: calls.Raw})},
	{"callUnchecked", callFor(calls.Call{Form: calls.Data, Unchecked: true})},
	{"read", (*Script).read},
	{"result", (*Script).result},
	{"store", (*Script).store},
	{"load", (*Script).load},
	{"setTimer", (*Script).setTimer},
	{"clearTimer", (*Script).clearTimer},
	{"toolNames", (*Script).toolNames},
	{"catalog", (*Script).listCatalog},
	{"toolField", (*Script).toolField},
}

// Prelude is the engine's prelude for scripts. It has no comments, since a snapshot can be restored
// only under the same text.
func Prelude() string {
	numbers := map[string]int{}
	for number, operation := range operations {
		numbers[operation.name] = number
	}
	return fmt.Sprintf("(engine) => %s(engine, %s)", strings.TrimSuffix(source.WithoutComments(prelude), ";"), toScript(numbers))
}

func (s *Script) host(op int, args []jsengine.Value) (any, error) { return operations[op].do(s, args) }

// takeValue accepts what the script returned, unless promises in it can still be awaited.
func (s *Script) takeValue(args []jsengine.Value) (accepted any, err error) {
	value, whole, err := valueOf(args)
	if !whole {
		return false, err
	}
	s.value = value
	if count := s.options.Calls.Unsettled(); count > 0 {
		s.options.Notices.Add("The script returned with " + english.Plural(count, "call", "") + " pending. If the value lacks something, an await is missing.")
	}
	s.returned = true
	s.options.Returned()
	return true, nil
}

// valueOf takes a value, whether this is the last try, and its attachments. Before the last try, a
// value that holds promises is not whole.
func valueOf(args []jsengine.Value) (value answer.Value, whole bool, err error) {
	returned, last := args[0], args[1].Bool()
	if returned.IsString() {
		value.Data = returned.Bytes()
		if value.Data == nil {
			value.Data = []byte{} // Nil would stand for undefined.
		}
		return value, true, nil
	}
	value.IsJSON = true
	value.Data, err = returned.JSON()
	if err != nil || !last && bytes.Contains(value.Data, []byte(unawaited)) {
		return value, false, err
	}
	value.Attachments, err = args[2].JSON()
	return value, err == nil, err
}

func (s *Script) takeThrown(args []jsengine.Value) (any, error) {
	s.fail(thrownFrom(args))
	return nil, nil
}

func (s *Script) takeUnobserved(args []jsengine.Value) (any, error) {
	rejection := thrownFrom(args)
	rejection.text = texts.Clip(rejection.text, 2000)
	s.unobserved = append(s.unobserved, rejection)
	return nil, nil
}

func (s *Script) log(args []jsengine.Value) (any, error) {
	s.state.Logs.add(args[0].String())
	s.lastLog.Store(new(s.state.Logs.Last()))
	return nil, nil
}

func (s *Script) setTimer(args []jsengine.Value) (any, error) {
	return s.state.Timers.add(s.options.Clock(), args[0].Float(), args[1].Bool())
}

func (s *Script) clearTimer(args []jsengine.Value) (any, error) {
	s.state.Timers.remove(args[0].Int())
	return nil, nil
}

// callFor takes a server, a tool, the arguments, what objects have become as text, and whether a
// saved script calls. Without a server, the tool is an id.
func callFor(kind calls.Call) operation {
	return func(s *Script, args []jsengine.Value) (id any, err error) {
		c := new(kind)
		c.Server, c.Name, c.Inner = args[0].String(), args[1].String(), args[4].Bool()
		if err := s.checkRequest(c.Server, c.Name); err != nil {
			return nil, err
		}
		if args[0].IsUndefined() {
			var found bool
			if c.Server, c.Name, found = s.splitID(c.Name); !found {
				return nil, typeError(`codemode.call takes a tool's id, as in codemode.call("server/tool", {…})`)
			}
		}
		if c.Args, err = args[2].ExactJSON(); err != nil {
			return nil, err
		}
		if args[2].IsUndefined() || string(c.Args) == "null" {
			c.Args = []byte("{}")
		}
		if !bytes.HasPrefix(c.Args, []byte("{")) {
			return nil, typeError("%s takes one object of named arguments, as in %[1]s({name: value}).%s", c.Label(), s.signatureOf(c))
		}
		if marker := s.given.accident(c.Args, args[3].String()); marker != "" && !c.Unchecked {
			return nil, accidentError(c.Label(), marker)
		}
		return s.add(c)
	}
}

func (s *Script) read(args []jsengine.Value) (id any, err error) {
	server, uri := args[0].String(), args[1].String()
	if err := s.checkRequest(server, uri); err != nil {
		return nil, err
	}
	if server == "" || uri == "" {
		return nil, typeError(`codemode.read takes two strings, as in codemode.read("server", "file:///notes.md")`)
	}
	quoted, _ := jsontext.AppendQuote(nil, uri) // A script's strings are valid UTF-8.
	return s.add(&calls.Call{Form: calls.Read, Server: server, Name: proxy.ReadTool, Args: fmt.Appendf(nil, `{"uri":%s}`, quoted)})
}

func (s *Script) checkRequest(server, name string) error {
	if s.options.Searched != nil {
		return typeError("search cannot call tools: use execute for that")
	}
	if size := len(server) + len(name); size > maxName {
		return typeError("a name or URI of %d bytes is too long: the limit is %d", size, maxName)
	}
	return nil
}

// add queues a call, which is sent when the script next waits. A limit ends the script.
func (s *Script) add(c *calls.Call) (id any, err error) {
	if s.err == nil {
		id, failure := s.options.Calls.Add(c)
		if failure == nil {
			return id, nil
		}
		s.fail(failure)
	}
	s.halt(s.err)
	return nil, s.err
}

// splitID reads "server/tool", and also "server.tool", which is how search and skills write it.
func (s *Script) splitID(id string) (server, tool string, found bool) {
	if server, tool, found = strings.Cut(id, "/"); found {
		return server, tool, true
	}
	for dot := strings.LastIndexByte(id, '.'); dot > 0; dot = strings.LastIndexByte(id[:dot], '.') {
		if s.catalog.Server(id[:dot]) != nil {
			return id[:dot], id[dot+1:], true
		}
	}
	return strings.Cut(id, ".")
}

// signatureOf returns a line with the tool's signature, if the catalog knows the tool yet.
func (s *Script) signatureOf(c *calls.Call) string {
	if tool := s.catalog.Tool(c.Server, c.Name); tool != nil {
		return "\n" + s.catalog.Signature(tool)
	}
	return ""
}

// toolNames lists a server's tools. It fails while they are unknown, since a host call cannot wait.
func (s *Script) toolNames(args []jsengine.Value) (any, error) {
	server := args[0].String()
	if !knowsTools(s.catalog, server) {
		return nil, fmt.Errorf("the tools of %s are not known yet: use search to list them", server)
	}
	return toScript(s.catalog.Server(server).ToolNames()), nil
}

func (s *Script) listCatalog([]jsengine.Value) (any, error) {
	return catalogForScript(s.options.Searched), nil
}

func (s *Script) toolField(args []jsengine.Value) (any, error) {
	tools, index := s.options.Searched.Tools(), args[0].Int()
	if index < 0 || index >= len(tools) {
		return nil, nil
	}
	return toolField(tools[index], args[1].String()), nil
}

// toScript encodes plain data, which cannot fail.
func toScript(data any) jsengine.JSON {
	encoded, _ := json.Marshal(data)
	return encoded
}

func typeError(format string, args ...any) error {
	return &jsengine.Exception{Name: "TypeError", Message: fmt.Sprintf(format, args...)}
}
