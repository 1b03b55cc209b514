package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/jsengine"
	"codemode/proxy/downstream"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/calls"
	"codemode/runtime/source"
)

// Saved is a saved script that the VM has compiled. Stack traces name it by its place in State.Saved.
type Saved struct {
	File   string
	Source *source.Script
}

// StartCall is Start for a direct call of a saved script, which needs a VM as other tools do not.
func (s *Script) StartCall(server, tool string, args json.RawMessage) {
	var err error
	if s.vm, err = s.options.Engine.Start(s.ctx, s.limits(), s.host); err == nil {
		s.given.note(args)
		_, err = s.enter("callTool", server, tool, jsengine.JSONOrText(args))
	}
	s.fail(err)
}

// runSaved starts a saved script beside the run's own code.
func (s *Script) runSaved(c *calls.Call, script *downstream.Script) {
	index, err := s.loadSaved(script)
	if syntax, ok := errors.AsType[*source.SyntaxError](err); ok {
		problem := "SyntaxError: " + syntax.Message + atLine("at "+script.File, syntax.Line, syntax.Text) + "\nThe saved script is broken. Tell the user."
		s.options.Calls.Conclude(c.ID, answer.Value{}, &answer.Failure{Code: answer.CodeException, Text: problem})
		return
	}
	if err == nil {
		_, err = s.enter("runSaved", c.ID, index, jsengine.JSON(script.Args))
	}
	s.fail(err)
}

// loadSaved compiles a script once for each run, and returns its place in State.Saved.
func (s *Script) loadSaved(script *downstream.Script) (index int, err error) {
	index = slices.IndexFunc(s.state.Saved, func(known Saved) bool { return known.File == script.File && known.Source.Source == script.Source })
	if index >= 0 {
		return index, nil
	}
	index = len(s.state.Saved)
	// Its servers are parameters, so that no variable of the calling script can stand in for one.
	var globals, servers []string
	for pair := range slices.Chunk(s.boundServers(script.Source), 2) {
		if catalog.Identifier(pair[0]) == pair[0] {
			globals = append(globals, pair[0])
			servers = append(servers, pair[1])
		}
	}
	opening := fmt.Sprintf("((%s) => (args, %s = args) =>\n", strings.Join(globals, ", "), source.SavedArguments)
	prepared, err := s.prepare(script.Source, true, func(js string) error {
		err := s.vm.CompileAs(jsengine.ScriptName+strconv.Itoa(index), opening+js+")")
		if syntax, ok := errors.AsType[*jsengine.SyntaxError](err); ok {
			syntax.Line = max(0, syntax.Line-1)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	s.given.note([]byte(script.Source))
	s.state.Saved = append(s.state.Saved, Saved{script.File, prepared})
	_, err = s.vm.Run("loadSaved", toScript(servers))
	return index, err
}

// CheckSaved compiles a saved script and runs none of it.
func (s *Script) CheckSaved(script *downstream.Script) (err error) {
	if s.vm, err = s.options.Engine.Start(s.ctx, s.limits(), s.host); err == nil {
		_, err = s.loadSaved(script)
	}
	if syntax, ok := errors.AsType[*source.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", syntax.Line, err)
	}
	return err
}

// takeSavedValue is takeValue for the saved script of the call that its last argument names.
func (s *Script) takeSavedValue(args []jsengine.Value) (accepted any, err error) {
	value, whole, err := valueOf(args)
	if !whole {
		return false, err
	}
	if value.Data == nil {
		value = answer.Value{Data: []byte("null"), IsJSON: true}
	}
	id := args[3].Int()
	if c := s.options.Calls.Call(id); c != nil {
		value = inForm(value, c.Form)
	}
	s.options.Calls.Conclude(id, value, nil)
	return true, nil
}

// inForm gives a value as .text and .raw would give any tool's.
func inForm(value answer.Value, form calls.Form) answer.Value {
	switch form {
	case calls.Text:
		return answer.Value{Data: value.Data}
	case calls.Raw:
		return answer.Value{Data: fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, toScript(string(value.Data))), IsJSON: true}
	}
	return value
}

func (s *Script) takeSavedThrown(args []jsengine.Value) (any, error) {
	t := thrownFrom(args)
	failure := &answer.Failure{Code: answer.CodeException, Text: texts.Clip(t.text, maxSavedProblem) + s.locate(t.text, t.stack)}
	if c := s.options.Calls.Call(t.origin); c != nil {
		failure = Rejection(c, failure.Text)
	}
	s.options.Calls.Conclude(args[3].Int(), answer.Value{}, failure)
	return nil, nil
}

// maxSavedProblem keeps an error from growing with each saved script that it passes through.
const maxSavedProblem = 16 << 10

// sourceOf returns the script that a stack trace calls name, and how to introduce its lines. row
// is the row in that script's compiled text.
func (s *Script) sourceOf(name string, frameRow int) (script *source.Script, file string, row int) {
	if name == jsengine.ScriptName {
		return s.state.Source, "", frameRow
	}
	index, err := strconv.Atoi(strings.TrimPrefix(name, jsengine.ScriptName))
	if err != nil || index < 0 || index >= len(s.state.Saved) {
		return nil, "", 0
	}
	return s.state.Saved[index].Source, " " + s.state.Saved[index].File, frameRow - 1
}
