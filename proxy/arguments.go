package proxy

import (
	"encoding/json"
	"errors"
	"strings"

	"codemode/proxy/validate"
)

// maxRefusalSignature is the size up to which a refusal shows the whole signature, with its types.
const maxRefusalSignature = 200

// prepare returns a call's arguments as they will be sent.
func (s *scope) prepare(r *route, call Call) (json.RawMessage, error) {
	var schema *validate.Schema // nil accepts any object
	if call.Read || !call.Unchecked {
		schema = r.schema()
	} else if refusal := s.rights.RefuseUnchecked(r.gates, r.tool); refusal != nil {
		return nil, refusal
	}
	args, err := schema.Prepare(call.Args, r.tool.ReadOnly)
	if err == nil {
		return args, nil
	}
	tools := s.catalog()
	bad := &BadArguments{Tool: r.id, Problem: s.redactor.Text(err.Error()), Signature: tools.Signature(r.tool)}
	if len(bad.Signature) > maxRefusalSignature {
		bad.Signature = tools.ShortSignature(r.tool)
	}
	if !call.Read && !errors.Is(err, validate.ErrNoObject) && s.rights.RefuseUnchecked(r.gates, r.tool) == nil {
		bad.Spelling = tools.Spelling(r.tool)
		if strings.Contains(bad.Spelling, "(") { // only codemode.call reaches it
			bad.Spelling = "server.tool"
		}
	}
	return nil, bad
}
