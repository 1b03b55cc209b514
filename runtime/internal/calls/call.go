// Package calls keeps the one record of what a run asks for, and sends those requests in order.
package calls

import (
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"codemode/catalog"
	"codemode/catalog/texts"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime/internal/answer"
)

// Form is what a script asks for. Stored runs hold these numbers, so a new one goes at the end.
type Form int

// The forms of a call.
const (
	Data  Form = iota // srv.tool(args)
	Text              // srv.tool.text(args)
	Raw               // srv.tool.raw(args)
	Read              // codemode.read(server, uri), with Args {"uri": …}
	Kept              // codemode.result(run, n), with the run as Name and any n as Args
	Store             // codemode.store(key, value), with the key as Name and the value as Args
	Load              // codemode.load(key), with the key as Name
)

// Stage is how far a call has come.
type Stage int

// The stages of a call. A Held call waits for approval, and is Queued again once it has it. A
// Running one is to a saved script, which is under way in the VM.
const (
	Queued Stage = iota
	InFlight
	Running
	Held
	Settled
)

const (
	// previewSize is how much of a call's arguments is kept to tell it from others.
	previewSize  = 80
	maxShapeSize = 400
)

// Call is one request of a script: to a tool, for a resource, or for a kept value.
type Call struct {
	// ID is the call's index in its run.
	ID int
	// Number counts the run's calls to tools from 1. It is zero for any other.
	Number int
	Form   Form
	// Server and Name are as the script spelt them, until Found says that they are the catalog's.
	Server, Name string
	Found        bool
	// Args are dropped once the call has settled, and Preview is their start.
	Args    []byte
	Preview string
	// Unchecked sends the arguments past the tool's schema.
	Unchecked bool
	// Inner is set for a call that a saved script made, and saved for a call to one.
	Inner, saved bool

	Stage Stage
	// Outcome is final once the call has settled. Before, it is how things would stand if the run ended.
	Outcome metrics.Outcome
	// Start counts from the start of the run.
	Start, Duration time.Duration
	// Code is the run's error code if the call's failure is not caught.
	Code string
	// Detail is the start of the call's error, or the shape of its result.
	Detail string
	// SmallResult is the JSON of a result that a failure can show by value.
	SmallResult string
	// ResultKept is set once the result is in the store.
	ResultKept bool
	// Opens is set when the call counts towards a gate's after.
	Opens                    bool
	ArgsWeight, ResultWeight *metrics.Weight

	// Needs is set while the call is Held.
	Needs *proxy.NeedsApproval
	// lane is set once the call has joined one, and order once its tool has been found.
	lane  *lane
	order *proxy.Order
	// approval is the one that a person gave for this call alone.
	approval *proxy.Approval
	// result is nil if there was no room to hold it.
	result *answer.Value
}

// IsTool reports whether the call goes to a server, and so is counted and audited.
func (c *Call) IsTool() bool { return c.Form != Kept && c.Form != Store && c.Form != Load }

// Label names the call as a script would.
func (c *Call) Label() string {
	switch {
	case c.Form == Kept:
		return "codemode.result"
	case c.Form == Store:
		return "codemode.store"
	case c.Form == Load:
		return "codemode.load"
	case c.Form == Read:
		return "codemode.read"
	case catalog.Identifier(c.Name) == c.Name:
		return catalog.Identifier(c.Server) + "." + c.Name
	}
	return catalog.Identifier(c.Server) + "[" + strconv.Quote(texts.Clip(c.Name, 200)) + "]"
}

// target is the part of a request that names the call's tool.
func (c *Call) target() proxy.Call {
	return proxy.Call{Server: c.Server, Tool: c.Name, Read: c.Form == Read}
}

func (c *Call) preview() string {
	switch c.Form {
	case Kept:
		return strings.TrimSuffix(strconv.Quote(texts.Clip(c.Name, previewSize))+", "+string(c.Args), ", ")
	case Store, Load:
		return strconv.Quote(texts.Clip(c.Name, previewSize))
	case Read:
		return strconv.Quote(texts.Clip(c.Server, previewSize)) + ", " + strconv.Quote(texts.Clip(gjson.GetBytes(c.Args, "uri").Str, previewSize))
	}
	return texts.Clip(string(c.Args[:min(len(c.Args), 2*previewSize)]), previewSize)
}

// Shown is the call as an answer shows it.
func (c *Call) Shown() answer.Call {
	return answer.Call{
		Number: c.Number, Label: c.Label(), Args: c.Preview, Outcome: c.Outcome, Code: c.Code,
		Detail: c.Detail, Value: c.SmallResult, Kept: c.ResultKept,
	}
}

// Counted is the call as the metrics and the audit log take it.
func (c *Call) Counted() metrics.Call {
	counted := metrics.Call{Start: c.Start, Duration: c.Duration, Outcome: c.Outcome, Args: c.ArgsWeight, Result: c.ResultWeight}
	if c.Found {
		counted.Server, counted.Tool = c.Server, c.Name
	}
	if c.Outcome == metrics.OutcomeRefused {
		counted.Gate = c.Code
	}
	return counted
}

// Identify gives the call the names of its tool.
func (c *Call) Identify(tool *catalog.Tool) {
	if tool != nil {
		c.Server, c.Name, c.Found = tool.Server, tool.Name, true
	}
}

func shapeOf(result []byte) string {
	shape, _ := catalog.Learn(nil, result)
	return texts.Clip(shape.String(), maxShapeSize)
}
