package policy

import (
	"fmt"
	"slices"
	"strings"

	"codemode/catalog"
)

// ReadTool is the name under which the policy and the audit log know a read of a resource.
const ReadTool = "resources/read"

// NewReadTool returns the tool that stands for reading a server's resources. No catalog lists it.
func NewReadTool(server string) *catalog.Tool {
	const schema = `{"type":"object","properties":{"uri":{"type":"string"}},"required":["uri"],"additionalProperties":false}`
	return &catalog.Tool{Server: server, Name: ReadTool, ReadOnly: true, InputSchema: []byte(schema)}
}

// RefuseReads says why no resource of a server with these tools may be read, or returns nil. A
// resource often holds what a tool would return, so a tool that is off closes them all.
func (s *Server) RefuseReads(tools []*catalog.Tool) *Refusal {
	someOff := slices.ContainsFunc(tools, func(tool *catalog.Tool) bool { return !s.Enables(tool) })
	if s.Enables(NewReadTool(s.Name)) && (!someOff || namesReads(s.EnabledTools, ReadTool)) {
		return nil
	}
	return s.readRefusal(fmt.Sprintf("this server's resources are switched off. Use its tools, or tell the user: "+
		"where any tool is off, enabledTools must name %q.", ReadTool))
}

// ReadsAnyResource reports whether the caller may read more than what its tools have linked to.
func (a *Access) ReadsAnyResource() bool { return a.Whole || namesReads(a.Globs, a.Name+"/"+ReadTool) }

// RefuseUnlinked is the refusal of a resource that no tool of the caller has linked to.
func (s *Server) RefuseUnlinked(uri string) *Refusal {
	return s.readRefusal(fmt.Sprintf("no tool has linked to %.200q lately; call the tool that gives this link, then read it.", uri))
}

func (s *Server) readRefusal(reason string) *Refusal {
	return &Refusal{Tool: s.Name + "/" + ReadTool, Code: codeRefused, Reason: reason}
}

// namesReads reports whether a glob was written for reads. One such as "*read" matches only by chance.
func namesReads(globs []string, id string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return strings.Contains(glob, "resources/") && catalog.Match(glob, id)
	})
}
