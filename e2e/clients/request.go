package clients

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// ImageMark stands for an image in the text that a model reads.
const ImageMark = "[image]"

// Request is what a client sent to the model.
type Request struct{ gjson.Result }

// Tool is one that a request offers.
type Tool struct {
	Name, Description string
	namespace         string
	definition        gjson.Result
}

// Tool returns the tool that the model can call now whose name, with its namespace, ends so.
func (r Request) Tool(name string) (Tool, error) {
	letters := strings.NewReplacer("_", "", "-", "")
	for _, tool := range toolsOf(r.Result) {
		if strings.HasSuffix(letters.Replace(tool.namespace+tool.Name), letters.Replace(name)) && r.loaded(tool) {
			return tool, nil
		}
	}
	return Tool{}, fmt.Errorf("the model is not offered the tool %s", name)
}

// loaded reports whether the model sees a tool. It sees a deferred one once a result refers to it.
func (r Request) loaded(tool Tool) bool {
	return !tool.definition.Get("defer_loading").Bool() || strings.Contains(r.Get("messages").Raw, `"tool_name":"`+tool.Name+`"`)
}

// toolsOf finds the tools in a request of any format. Codex also declares some among its messages.
func toolsOf(request gjson.Result) (tools []Tool) {
	for _, outer := range slices.Concat(request.Get("tools").Array(), request.Get("input.#.tools|@flatten").Array()) {
		members := slices.Concat(outer.Get("tools").Array(), outer.Get("functionDeclarations").Array())
		namespace := outer.Get("name").Str
		if len(members) == 0 {
			members, namespace = []gjson.Result{outer}, ""
		}
		for _, member := range members {
			tools = append(tools, Tool{member.Get("name").Str, member.Get("description").Str, namespace, member})
		}
	}
	return tools
}

// Content is what a model reads.
type Content struct {
	Text string
	// Images holds each in base64.
	Images []string
}

// Content returns the instructions, the tools that are not deferred, and the messages.
func (r Request) Content() Content {
	var parts []string
	for _, key := range []string{"system", "instructions", "systemInstruction", "messages", "input", "contents"} {
		parts = append(parts, cmp.Or(r.Get(key).Raw, "null"))
	}
	for _, tool := range r.Get("tools").Array() {
		if r.loaded(Tool{Name: tool.Get("name").Str, definition: tool}) {
			parts = append(parts, tool.Raw)
		}
	}
	return read(gjson.Parse("[" + strings.Join(parts, ",") + "]"))
}

// Keys whose values only frame a message, and those whose values a model reads as JSON.
var (
	framingKeys = strings.Fields("type role id call_id tool_use_id cache_control status strict defer_loading is_error")
	jsonKeys    = strings.Fields("input input_schema parameters parametersJsonSchema args")
)

func read(value gjson.Result) (content Content) {
	var texts []string
	var walk func(key, value gjson.Result) bool
	walk = func(key, value gjson.Result) bool {
		image := cmp.Or(value.Get("source.data").Str, value.Get("image_url").Str, value.Get("inlineData.data").Str)
		switch {
		case slices.Contains(framingKeys, key.Str):
		case value.Type == gjson.String:
			texts = append(texts, value.Str)
		case value.IsObject() && slices.Contains(jsonKeys, key.Str):
			texts = append(texts, value.Raw)
		case value.IsObject() && image != "":
			texts = append(texts, ImageMark)
			content.Images = append(content.Images, image[strings.Index(image, ",")+1:])
		case value.Type == gjson.JSON:
			value.ForEach(walk)
		}
		return true
	}
	walk(gjson.Result{}, value)
	content.Text = strings.Join(texts, "\n")
	return content
}
