package answer

import "fmt"

// The reasons for which a run fails, besides a gate's own code.
const (
	CodeSyntax      = "syntax"
	CodeException   = "exception"
	CodeCPULimit    = "cpu_limit"
	CodeMemoryLimit = "memory_limit"
	CodeWallLimit   = "wall_limit"
	CodeCallLimit   = "call_limit"
	CodeStalled     = "stalled"
	CodeTooLarge    = "too_large"
	CodeCancelled   = "cancelled"
	CodeDenied      = "denied"
	CodeBusy        = "busy"
	CodeInterrupted = "interrupted"
	CodeUnknownRun  = "unknown_run"
)

// Failure is why a run ends badly: a code for programs, and a text for the model. It never changes.
type Failure struct{ Code, Text string }

func (f *Failure) Error() string { return f.Text }

// Failf formats a Failure.
func Failf(code, format string, args ...any) *Failure {
	return &Failure{code, fmt.Sprintf(format, args...)}
}

// The failures that several parts of the runtime give.
var (
	ErrCancelled = &Failure{CodeCancelled, "The run was cancelled."}
	ErrShutdown  = &Failure{CodeInterrupted, "The run was interrupted because its server shut down. It will not go on."}
	// ErrOtherVersion leaves the run parked, since another process may be able to resume it.
	ErrOtherVersion = &Failure{CodeInterrupted, "The run was parked by another version of codemode, and cannot go on in this one. " +
		"The call that waited for approval was not sent. The run stays parked for that version, " +
		"so cancel it before you do its work another way."}
)
