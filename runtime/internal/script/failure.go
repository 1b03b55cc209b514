package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"codemode/jsengine"
	"codemode/metrics"
	"codemode/runtime/internal/admission"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/calls"
	"codemode/runtime/source"
)

// thrown is an error that the script did not catch.
type thrown struct {
	text, stack string
	// origin is the id of the call that it came from, or -1.
	origin int
}

func (t *thrown) Error() string { return t.text }

func thrownFrom(args []jsengine.Value) *thrown {
	return &thrown{text: args[0].String(), stack: args[1].String(), origin: args[2].Int()}
}

// Explain turns an error of the script, its source or the engine into words for the model. Nil stays nil.
func (s *Script) Explain(err error) *answer.Failure {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*answer.Failure](err); ok {
		return known
	}
	if uncaught, ok := errors.AsType[*thrown](err); ok {
		return s.explainThrown(uncaught)
	}
	if exception, ok := errors.AsType[*jsengine.Exception](err); ok {
		return s.explainThrown(&thrown{exception.Error(), exception.Stack, -1})
	}
	if syntax, ok := errors.AsType[*source.SyntaxError](err); ok {
		place := atLine("at", syntax.Line, syntax.Text)
		if strings.HasPrefix(syntax.Message, "import ") {
			place += answer.AdviseOnModules(syntax.Text)
		}
		return answer.Failf(answer.CodeSyntax, "SyntaxError: %s%s\nNothing was run.", syntax.Message, place)
	}
	switch {
	case errors.Is(err, source.ErrTooLarge):
		return answer.Failf(answer.CodeTooLarge, "Nothing was run: %v", err)
	case errors.Is(err, jsengine.ErrCPULimit):
		return s.explainCPULimit(err)
	case errors.Is(err, jsengine.ErrMemoryLimit):
		return answer.Failf(answer.CodeMemoryLimit, "The script needed more than %s of memory, which is the limit (limits.memory). "+
			"Fetch data in pages, and keep only what you need.", answer.Size(s.options.Memory))
	case errors.Is(err, jsengine.ErrMemoryRefused):
		return admission.ErrOutgrewServer
	case errors.Is(err, jsengine.ErrSnapshot):
		return answer.ErrOtherVersion
	case errors.Is(err, jsengine.ErrClosed):
		return answer.ErrShutdown
	}
	s.options.Logger.Error("the engine failed", "error", err)
	return answer.Failf(answer.CodeException, "The JavaScript engine failed on this script. Very deep recursion or nesting can cause that.")
}

func (s *Script) explainCPULimit(err error) *answer.Failure {
	place, advice := "", "Reading the script, checking the arguments of its calls and reading their results count too."
	if at, ok := errors.AsType[*jsengine.CPULimitError](err); ok {
		place, advice = s.locate("", at.Stack), answer.AdviseOnCPU(at)
	}
	return answer.Failf(answer.CodeCPULimit, "The script used more than %s of CPU time, which is the limit (limits.cpu).%s\n"+
		"%s Waiting for tools and timers is free.", s.options.CPU, place, advice)
}

func (s *Script) explainThrown(t *thrown) *answer.Failure {
	if c := s.options.Calls.Call(t.origin); c != nil {
		return Rejection(c, t.text+s.locate("", t.stack))
	}
	place, advice := s.locate(t.text, t.stack), ""
	scene := answer.Scene{
		Catalog: cmp.Or(s.options.Searched, s.catalog), Servers: s.options.Servers.Servers(),
		Search: s.options.Searched != nil, Pending: s.options.Calls.Unsettled() > 0,
	}
	// A run that is out of CPU time does without advice.
	_ = s.options.Account.Work(context.Background(), func() { advice = scene.Advise(t.text, place) })
	return &answer.Failure{Code: answer.CodeException, Text: t.text + place + advice}
}

// Rejection is the failure of a run that did not catch a call's problem.
func Rejection(c *calls.Call, problem string) *answer.Failure {
	if c.Outcome == metrics.OutcomeError {
		problem = c.Label() + " failed: " + problem
	}
	return &answer.Failure{Code: cmp.Or(c.Code, answer.CodeException), Text: problem}
}

// locate quotes the lines of the script that a stack trace names, innermost first.
func (s *Script) locate(thrown, stack string) string {
	const maxFrames = 3
	constant, isAssignment := strings.CutSuffix(strings.TrimPrefix(thrown, "TypeError: '"), "' is read-only")
	var text string
	seen := map[string]bool{}
	for frame := range strings.Lines(stack) {
		name, row, column := scriptPosition(frame)
		script, file, row := s.sourceOf(name, row)
		if script == nil || len(seen) >= maxFrames {
			continue
		}
		line, quoted := script.Locate(row, column)
		if line == 0 || seen[fmt.Sprint(file, ":", line)] {
			continue
		}
		verb := "at"
		if text != "" {
			verb = "called from"
		} else if isAssignment {
			line, quoted = script.LocateAssignment(constant, line)
		}
		seen[fmt.Sprint(file, ":", line)] = true
		text += atLine(verb+file, line, quoted)
	}
	return text
}

// scriptPosition reads a frame such as "at f (script:3:14)" or "at script:3:14". The name is empty
// for a frame that is no script's.
func scriptPosition(frame string) (name string, row, column int) {
	frame = strings.TrimRight(frame, ")\n")
	name, place, _ := strings.Cut(frame[strings.LastIndexAny(frame, "( ")+1:], ":")
	rowText, columnText, _ := strings.Cut(place, ":")
	row, err := strconv.Atoi(rowText)
	if err != nil || !strings.HasPrefix(name, jsengine.ScriptName) {
		return "", 0, 0
	}
	column, _ = strconv.Atoi(columnText)
	return name, row, max(column, 1)
}

func atLine(verb string, line int, text string) string {
	if line == 0 {
		return ""
	}
	return fmt.Sprintf("\n  %s line %d: %s", verb, line, strings.TrimSpace(text))
}
