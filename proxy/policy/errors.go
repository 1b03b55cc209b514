package policy

import (
	"fmt"
	"strings"

	"codemode/proxy/downstream"
)

// Refusal says that the policy stopped a call.
type Refusal struct {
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

func (e *Refusal) Unwrap() error { return downstream.ErrNotSent }

// SkillAdvice is the sentence that sends a model to a skill.
func SkillAdvice(skill string) string {
	return fmt.Sprintf("Read the skill for this: search({skill: %q}).", skill)
}

// NeedsApproval says that a call passed every other check and waits for a person. Make the same call
// again with an Approval once they agree.
type NeedsApproval struct {
	// Tool is the tool's id.
	Tool   string
	Code   string
	Reason string
	Skill  string
	// Args are what the server would get, with conversions made and defaults filled in.
	Args []byte
	// CallerMayApprove is set when every gate that stopped the call lets the person at the client decide.
	CallerMayApprove bool
	// Fingerprint stands for the tool, its server's settings and the gates that ask. An Approval with
	// it lets through any call of which those are the same, whatever the arguments.
	Fingerprint string
	// Changed is set when the call had an Approval for this tool that does not cover it.
	Changed bool
}

func (e *NeedsApproval) Error() string {
	return fmt.Sprintf("%s needs a person's approval (%s): %s", e.Tool, e.Code, e.Reason)
}

func (e *NeedsApproval) Unwrap() error { return downstream.ErrNotSent }
