package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"codemode/proxy/downstream"
	"codemode/proxy/redact"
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
	Problem string
	// Signature is the tool's on one line.
	Signature string
	// Spelling is how a script names the tool. It is empty where .unchecked would not help.
	Spelling string
}

func (e *BadArguments) Error() string {
	text := fmt.Sprintf("bad arguments for %s: %s\n%s", e.Tool, e.Problem, e.Signature)
	if e.Spelling != "" {
		text += fmt.Sprintf("\nOnly if the schema itself is wrong, use %s.unchecked(args) in a script.", e.Spelling)
	}
	return text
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
	// SignIn names the server if the caller's user can cure the failure by signing in to it.
	SignIn string

	message string
	cause   error
}

func (e *Failure) Error() string {
	if e.Skill != "" {
		return e.message + "\n" + SkillAdvice(e.Skill)
	}
	return e.message
}

func (e *Failure) Unwrap() error { return e.cause }

// failure names the server in an error, and takes the secrets out.
func (s *services) failure(server string, cause error) *Failure {
	return &Failure{message: s.redactor.Text(server + ": " + cause.Error()), cause: cause}
}

func (s *scope) callFailure(srv *server, cause error) *Failure {
	failure := s.failure(srv.Name, cause)
	failure.message = s.forwardedSecrets.Text(failure.message) + s.forwardingAdvice(srv)
	failure.Skill = s.rights.SkillFor(failure.message)
	if s.curedBySignIn(srv, cause) {
		failure.SignIn = srv.Name
	}
	return failure
}

// unsent is a failure that came before the server could act.
func (s *scope) unsent(srv *server, cause error) error {
	failure := s.callFailure(srv, cause)
	failure.cause = errors.Join(cause, downstream.ErrNotSent)
	return failure
}

// redactResult takes the secrets out of a tool's answer. An error often quotes the credentials that it refused.
func redactResult(result *downstream.Result, redactor *redact.Redactor) *downstream.Result {
	clean := redactor.JSON(result.Raw)
	if bytes.Equal(clean, result.Raw) {
		return result
	}
	parsed, err := downstream.ParseResult(clean)
	if err != nil {
		return &downstream.Result{IsError: true, Raw: []byte(`{"isError":true}`)}
	}
	return parsed
}
