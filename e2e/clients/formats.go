package clients

import (
	"crypto/rand"
	"encoding/json"

	"github.com/tidwall/gjson"
)

// format is a model API.
type format interface {
	// path ends the address that a client sends its requests to.
	path() string
	// events streams the calls, or the text if there are none.
	events(text string, calls []Call) []object
	// results lists the results of all the calls in a request, in the order of the calls.
	results(request gjson.Result) []gjson.Result
}

// messagesFormat is Anthropic's Messages API.
type messagesFormat struct{}

func (messagesFormat) path() string { return "/messages" }

func (messagesFormat) events(text string, calls []Call) []object {
	usage := object{"input_tokens": 1, "output_tokens": 1}
	events := []object{{"type": "message_start", "message": object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": "scripted", "content": []any{}, "usage": usage,
	}}}
	block := func(index int, start, delta object) {
		events = append(events,
			object{"type": "content_block_start", "index": index, "content_block": start},
			object{"type": "content_block_delta", "index": index, "delta": delta},
			object{"type": "content_block_stop", "index": index})
	}
	for i, call := range calls {
		block(i, object{"type": "tool_use", "id": call.id, "name": call.Tool.Name, "input": object{}}, object{"type": "input_json_delta", "partial_json": call.Input})
	}
	reason := "tool_use"
	if len(calls) == 0 {
		reason = "end_turn"
		block(0, object{"type": "text", "text": ""}, object{"type": "text_delta", "text": text})
	}
	return append(events, object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": usage}, object{"type": "message_stop"})
}

func (messagesFormat) results(request gjson.Result) (results []gjson.Result) {
	blocks := request.Get("messages.#.content|@flatten").Array()
	byID := map[string]gjson.Result{}
	for _, block := range blocks {
		byID[block.Get("tool_use_id").Str] = block.Get("content")
	}
	for _, block := range blocks {
		if block.Get("type").Str == "tool_use" {
			results = append(results, byID[block.Get("id").Str])
		}
	}
	return results
}

// responsesFormat is OpenAI's Responses API.
type responsesFormat struct{}

func (responsesFormat) path() string { return "/responses" }

func (responsesFormat) events(text string, calls []Call) []object {
	response := object{"id": "resp_" + rand.Text()}
	events := []object{{"type": "response.created", "response": response}}
	item := func(item object) { events = append(events, object{"type": "response.output_item.done", "item": item}) }
	for _, call := range calls {
		kind, input := "function_call", "arguments"
		if call.Tool.definition.Get("type").Str == "custom" {
			kind, input = "custom_tool_call", "input"
		}
		item(object{"type": kind, "call_id": call.id, "namespace": call.Tool.namespace, "name": call.Tool.Name, input: call.Input})
	}
	if len(calls) == 0 {
		item(object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": text}}})
	}
	return append(events, object{"type": "response.completed", "response": response})
}

func (responsesFormat) results(request gjson.Result) []gjson.Result {
	return request.Get("input.#.output").Array()
}

// geminiFormat is Google's generateContent API.
type geminiFormat struct{}

func (geminiFormat) path() string { return ":streamGenerateContent" }

func (geminiFormat) events(text string, calls []Call) []object {
	var parts []object
	for _, call := range calls {
		parts = append(parts, object{"functionCall": object{"name": call.Tool.Name, "args": json.RawMessage(call.Input)}})
	}
	if len(calls) == 0 {
		parts = []object{{"text": text}}
	}
	return []object{{"candidates": []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}}}}
}

func (geminiFormat) results(request gjson.Result) []gjson.Result {
	return request.Get("contents.#.parts.#.functionResponse.response|@flatten").Array()
}
