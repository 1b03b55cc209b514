package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"codemode/jsengine"
	"codemode/metrics"
	"codemode/runtime/source"
)

// failure is why a run ends badly: a code for programs, and a text for the model. It never changes.
type failure struct{ code, text string }

func (f *failure) Error() string { return f.text }

func failf(code, format string, args ...any) *failure {
	return &failure{code, fmt.Sprintf(format, args...)}
}

var (
	errCancelled = &failure{CodeCancelled, "The run was cancelled."}
	errOver      = &failure{CodeCancelled, "The run is over."}
	errInternal  = &failure{CodeException, "The run failed through a fault of codemode itself, which its log describes."}
	errStalled   = &failure{CodeStalled, "The script awaits a promise that can never settle: no call and no timer is pending. " +
		"Check that each new Promise is resolved."}

	errDraining = &failure{CodeBusy, "Busy: this server is shutting down. Nothing was run. Retry in 1 s."}
	errNoMemory = &failure{CodeBusy, "Busy: the server has no memory free for another run (capacity.memory). " +
		"Nothing was run. Retry in 5 s."}
	errOutgrewServer = &failure{CodeBusy, "Busy: the script needed more memory than the server has free (capacity.memory), " +
		"and was stopped. Retry in 5 s, or hold less data at once."}
	errStoreDown = &failure{CodeBusy, "Busy: codemode cannot reach its store, so it cannot tell how the run stands. " +
		"The run itself is not affected. Retry in 5 s."}

	errShutdown = &failure{CodeInterrupted, "The run was interrupted because its server shut down. It will not go on."}
	errDied     = &failure{CodeInterrupted, "The run was interrupted because its server stopped. It will not go on. " +
		"Calls of its last moments may be missing from this answer."}
	errUpgraded = &failure{CodeInterrupted, "The run was parked by another version of codemode, and cannot go on in this one. " +
		"The call that waited for approval was not sent."}
)

// failureOf explains an error of the engine or of the source.
func (r *run) failureOf(err error) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	if thrown, ok := errors.AsType[*jsengine.Exception](err); ok {
		return r.thrown(thrown.Error(), thrown.Stack, -1)
	}
	if syntax, ok := errors.AsType[*source.SyntaxError](err); ok {
		return &failure{CodeSyntax, "SyntaxError: " + syntax.Message + atLine("at", syntax.Line, syntax.Text) + "\nNothing was run."}
	}
	switch {
	case errors.Is(err, source.ErrTooLarge):
		return failf(CodeTooLarge, "Nothing was run: %v", err)
	case errors.Is(err, jsengine.ErrCPULimit):
		return failf(CodeCPULimit, "The script used more than %s of CPU time, which is the limit (limits.cpu). "+
			"Look for a loop that never ends. Waiting for tools and timers is free.", r.limits.CPU)
	case errors.Is(err, jsengine.ErrMemoryLimit):
		return failf(CodeMemoryLimit, "The script needed more than %s of memory, which is the limit (limits.memory). "+
			"Fetch data in pages, and keep only what you need.", bytesText(r.limits.Memory))
	case errors.Is(err, jsengine.ErrMemoryRefused):
		return errOutgrewServer
	case errors.Is(err, jsengine.ErrSnapshot):
		return errUpgraded
	case errors.Is(err, jsengine.ErrClosed):
		return errShutdown
	}
	r.rt.options.Logger.Error("the engine failed", "run", r.id, "error", err)
	return &failure{CodeException, "The JavaScript engine failed on this script. Very deep recursion or nesting can cause that."}
}

func (r *run) wallFailure() *failure {
	if r.searched != nil {
		return failf(CodeWallLimit, "The search took longer than %s, which is the limit (limits.reply).", r.limits.Wall)
	}
	return failf(CodeWallLimit, "The run took longer than %s, which is the limit (limits.wall). Split the work over several runs.", r.limits.Wall)
}

// thrown explains an uncaught error. origin is the id of the call that it came from, or -1.
func (r *run) thrown(text, stack string, origin int) *failure {
	if origin < 0 || origin >= len(r.Calls) {
		place := r.locate(text, stack)
		return &failure{CodeException, text + place + r.advise(text, place)}
	}
	c := r.Calls[origin]
	if c.Record.Outcome == metrics.OutcomeError {
		text = c.label() + " failed: " + text
	}
	return &failure{cmp.Or(c.Code, CodeException), text + r.locate("", stack)}
}

// locate quotes the lines of the script that a stack trace names, innermost first.
func (r *run) locate(thrown, stack string) string {
	const maxFrames = 3
	constant, isAssignment := strings.CutSuffix(strings.TrimPrefix(thrown, "TypeError: '"), "' is read-only")
	var text string
	seen := map[int]bool{0: true}
	for frame := range strings.Lines(stack) {
		row, column, ok := scriptPosition(frame)
		if !ok || r.Script == nil || len(seen) > maxFrames {
			continue
		}
		if line, quoted := r.Script.Locate(row, column); !seen[line] {
			verb := "at"
			if text != "" {
				verb = "called from"
			} else if isAssignment {
				line, quoted = r.Script.LocateAssignment(constant, line)
			}
			seen[line], text = true, text+atLine(verb, line, quoted)
		}
	}
	return text
}

// scriptPosition reads a frame such as "at f (script:3:14)" or "at script:3:14".
func scriptPosition(frame string) (row, column int, ok bool) {
	frame = strings.TrimRight(frame, ")\n")
	place, ok := strings.CutPrefix(frame[strings.LastIndexAny(frame, "( ")+1:], jsengine.ScriptName+":")
	rowText, columnText, _ := strings.Cut(place, ":")
	row, err := strconv.Atoi(rowText)
	column, _ = strconv.Atoi(columnText)
	return row, max(column, 1), ok && err == nil
}

func atLine(verb string, line int, text string) string {
	if line == 0 {
		return ""
	}
	return fmt.Sprintf("\n  %s line %d: %s", verb, line, strings.TrimSpace(text))
}
