package console

import (
	"context"
	"time"

	"codemode/runtime"
)

// firstReply is how long a script may take before the page is told the id of its run, which it needs
// to stop the run, or to find it again after a reload.
const firstReply = 300 * time.Millisecond

func (c *Console) search(r *request) (any, error) {
	caller, err := c.caller(r)
	if err != nil {
		return nil, err
	}
	var wanted runtime.SearchRequest
	if err := r.read(&wanted); err != nil {
		return nil, err
	}
	return c.describeAnswer(c.app.Runtime.Search(r.Context(), caller, wanted)), nil
}

// execute ends a run only when asked to, and never because the page has gone.
func (c *Console) execute(r *request) (any, error) {
	caller, err := c.caller(r)
	if err != nil {
		return nil, err
	}
	var given struct {
		Code, Resume, Cancel string
		TellParked           bool
	}
	if err := r.read(&given); err != nil {
		return nil, err
	}
	wanted := runtime.Request{Caller: caller, Conversation: "console", Code: given.Code, TellTypes: true, TellParked: given.TellParked}
	lasting := context.WithoutCancel(r.Context())
	switch {
	case given.Resume != "":
		return c.describeAnswer(c.app.Runtime.Resume(r.Context(), wanted, given.Resume)), nil
	case given.Cancel != "":
		return c.describeAnswer(c.app.Runtime.Cancel(lasting, caller, given.Cancel)), nil
	}
	wanted.Reply = firstReply
	return c.describeAnswer(c.app.Runtime.Execute(lasting, wanted)), nil
}
