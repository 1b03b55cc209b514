package proxy

import (
	"codemode/proxy/openapi"
	"codemode/proxy/policy"
)

// The words of the policy are documented in that package. They stand here so that the rest of
// codemode imports proxy alone.
//
//nolint:revive // each has its comment there
type (
	Config        = policy.Config        // the whole policy
	Server        = policy.ServerConfig  // one configured server
	Tenant        = policy.TenantConfig  // what exists for one tenant
	Gate          = policy.GateConfig    // a rule on calls
	Budget        = policy.Budget        // the tokens that a run may return
	BudgetPattern = policy.BudgetPattern // a default budget
	Caller        = policy.Caller        // who makes a request
	Owner         = policy.Owner         // whose a connection is
	Forwarded     = policy.Forwarded     // the headers of a request that go on to servers
	Approval      = policy.Approval      // a person's consent to a call
	Refusal       = policy.Refusal       // the error of a call that the policy stopped
	NeedsApproval = policy.NeedsApproval // the error of a call that waits for a person
)

// The constants of the policy.
const (
	DefaultTenant  = policy.DefaultTenant
	TopLevel       = policy.TopLevel
	LocalUser      = policy.LocalUser
	TenantVariable = policy.TenantVariable
	UserVariable   = policy.UserVariable
	ReadTool       = policy.ReadTool
	NoBudget       = policy.NoBudget
	Deny           = policy.Deny
	Approve        = policy.Approve
)

// Validate reports every mistake in a configuration, those in CEL expressions included.
func Validate(config Config) error { return policy.Validate(config) }

// FindParts reads a configuration's OpenAPI files, and returns its Parts.
func FindParts(config Config) map[string][]string {
	config.Parts = nil
	parts := map[string][]string{}
	for _, path := range config.Documents() {
		parts[path] = openapi.Parts(path, config.Private)
	}
	return parts
}

// SkillAdvice is the sentence that sends a model to a skill.
func SkillAdvice(skill string) string { return policy.SkillAdvice(skill) }
