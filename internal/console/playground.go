package console

import (
	"time"

	"codemode/internal/toolset"
	"codemode/runtime"
)

// listDefinitions shows the tools that the agent's client is given.
func (c *Console) listDefinitions(r *request) (any, error) {
	caller, err := c.caller(r)
	if err != nil {
		return nil, err
	}
	type definition struct {
		Name        string `json:"name"`
		Description string `json:"description"`
	}
	listing := c.app.NewConversation(caller, time.Now()).List(r.Context(), c.app.Hub.View(caller), toolset.DirectoryWait)
	definitions := make([]definition, len(listing.Tools))
	for i, tool := range listing.Tools {
		definitions[i] = definition{tool.Name, tool.Description}
	}
	return map[string]any{"tools": definitions, "tokens": c.app.Tokenizer.Count(listing.Text())}, nil
}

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

func (c *Console) execute(r *request) (any, error) {
	caller, err := c.caller(r)
	if err != nil {
		return nil, err
	}
	var given struct{ Code, Resume, Cancel string }
	if err := r.read(&given); err != nil {
		return nil, err
	}
	wanted := runtime.Request{Caller: caller, Conversation: "console", Code: given.Code}
	switch {
	case given.Resume != "":
		return c.describeAnswer(c.app.Runtime.Resume(r.Context(), wanted, given.Resume)), nil
	case given.Cancel != "":
		return c.describeAnswer(c.app.Runtime.Cancel(r.Context(), caller, given.Cancel)), nil
	}
	return c.describeAnswer(c.app.Runtime.Execute(r.Context(), wanted)), nil
}
