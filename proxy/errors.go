package proxy

import (
	"errors"
	"fmt"
	"strings"

	"codemode/proxy/downstream"
)

// Sent reports whether a call that failed with err may have reached its server.
func Sent(err error) bool { return !errors.Is(err, downstream.ErrNotSent) }

// notSent makes an error that embeds it match downstream.ErrNotSent.
type notSent struct{}

func (notSent) Unwrap() error { return downstream.ErrNotSent }

// UnknownName says that a server or a tool does not exist for the caller. It reads the same whether
// the name is absent, disabled or forbidden.
type UnknownName struct {
	notSent
	// Server is the real name when Tool is set, and otherwise the spelling that was not found.
	Server string
	Tool   string
	// Nearest holds real names, best first: of the server's tools when Tool is set, else of servers.
	Nearest []string
	// Clash is set when the spelling stands for all of Nearest, and so reaches none.
	Clash bool
}

func (e *UnknownName) Error() string {
	text := fmt.Sprintf("there is no server %.200q.", e.Server)
	if e.Tool != "" {
		text = fmt.Sprintf("%s has no tool %.200q.", e.Server, e.Tool)
	}
	if e.Clash {
		return fmt.Sprintf(`%s That spelling could mean any of %q; give the exact one, as in codemode.call("server/tool", args).`, text, e.Nearest)
	}
	if len(e.Nearest) > 0 {
		return text + " Did you mean " + strings.Join(e.Nearest, " or ") + "?"
	}
	return text + " Use search to find the right name."
}

// BadArguments says that a call was not sent because its arguments break the tool's schema.
type BadArguments struct {
	notSent
	// Tool is the tool's id.
	Tool string
	// Problem names each field that is wrong.
	Problem   string
	Signature string
}

func (e *BadArguments) Error() string {
	return fmt.Sprintf("bad arguments for %s: %s\n%s", e.Tool, e.Problem, e.Signature)
}

// Refusal says that a gate stopped a call.
type Refusal struct {
	notSent
	// Tool is the tool's id.
	Tool   string
	Code   string
	Reason string
	// First lists the tools to call in an earlier run, which opens the gate.
	First []string
	Skill string
}

func (e *Refusal) Error() string {
	text := fmt.Sprintf("%s was refused (%s): %s", e.Tool, e.Code, e.Reason)
	if len(e.First) > 0 {
		text += fmt.Sprintf(" First call %s and read the result, then make this call in a new execute.", strings.Join(e.First, " and "))
	}
	if e.Skill != "" {
		text += " " + SkillAdvice(e.Skill)
	}
	return text
}

// SkillAdvice is the sentence that sends a model to a skill.
func SkillAdvice(skill string) string {
	return fmt.Sprintf("Read the skill for this: search({skill: %q}).", skill)
}

// NeedsApproval says that a call passed every other check and waits for a person. Make the same call
// again with an Approval once they agree.
type NeedsApproval struct {
	notSent
	// Tool is the tool's id.
	Tool   string
	Code   string
	Reason string
	Skill  string
	// CallerMayApprove is set when every gate that stopped the call lets the person at the client decide.
	CallerMayApprove bool
	// Fingerprint stands for the tool, its server's settings and the gates that ask. An Approval with
	// it lets through any call of which those are the same, whatever the arguments.
	Fingerprint string
	// Changed is set when the call had an Approval that does not cover it.
	Changed bool
}

func (e *NeedsApproval) Error() string {
	return fmt.Sprintf("%s needs a person's approval (%s): %s", e.Tool, e.Code, e.Reason)
}

// Stopped says that the call's own Account or BeforeSend kept it from being sent. It wraps their error.
type Stopped struct{ cause error }

func (e *Stopped) Error() string   { return e.cause.Error() }
func (e *Stopped) Unwrap() []error { return []error{e.cause, downstream.ErrNotSent} }

// Failure says that a server could not be reached or gave no result. Its text holds no configured
// secret. It wraps the cause, so errors.Is finds downstream.ErrNotSent, downstream.ErrTooLarge and
// a context's error.
type Failure struct {
	// Skill names a skill whose description mentions a code in the error. The text names it too.
	Skill string

	message string
	cause   error
}

func (h *Hub) failure(server string, cause error) *Failure {
	return &Failure{message: h.Redact(server + ": " + cause.Error()), cause: cause}
}

func (e *Failure) Error() string {
	if e.Skill != "" {
		return e.message + "\n" + SkillAdvice(e.Skill)
	}
	return e.message
}

func (e *Failure) Unwrap() error { return e.cause }
