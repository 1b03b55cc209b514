package answer

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"codemode/proxy/downstream"
)

// The most images and sounds that one answer carries, and their size together in base64.
const (
	maxMedia      = 20
	maxMediaBytes = downstream.MaxMessage
)

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// mediaObject is what has been read so far of an object that may be an image or audio block.
type mediaObject struct {
	start                      int
	kind, mimeType, data, blob []byte
}

// extractMedia takes the image and audio blocks out of a JSON value, wherever they are, and leaves
// a short string in the place of each. It reads the value once, and appends to earlier.
func extractMedia(data []byte, earlier []Content) (rest []byte, media []Content) {
	if !bytes.Contains(data, []byte(`"mimeType"`)) {
		return data, earlier
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), downstream.Lenient())
	var open []mediaObject
	var name []byte
	copied, mediaBytes := 0, 0
	media = earlier
	for _, block := range earlier {
		mediaBytes += len(block.Data)
	}
	for {
		if decoder.PeekKind() == '"' {
			text, err := decoder.ReadValue()
			if err != nil {
				return data, earlier
			}
			end := int(decoder.InputOffset())
			if container, length := decoder.StackIndex(decoder.StackDepth()); container == '{' && length%2 == 1 {
				name = data[end-len(text) : end]
			} else if container == '{' {
				open[len(open)-1].set(string(name), data[end-len(text):end])
			}
			continue
		}
		token, err := decoder.ReadToken()
		if err != nil {
			break
		}
		switch end := int(decoder.InputOffset()); token.Kind() {
		case '{':
			open = append(open, mediaObject{start: end - 1})
		case '}':
			object := open[len(open)-1]
			open = open[:len(open)-1]
			block, ok := object.content()
			if !ok || object.start < copied {
				continue
			}
			note := fmt.Sprintf(`"[%s left out: an answer carries at most %d, of %s together]"`, block.Type, maxMedia, Size(maxMediaBytes))
			if len(media) < maxMedia && mediaBytes+len(block.Data) <= maxMediaBytes {
				media = append(media, block)
				mediaBytes += len(block.Data)
				note = fmt.Sprintf(`"[%s %d, attached]"`, block.Type, len(media))
			}
			rest = append(rest, data[copied:object.start]...)
			rest = append(rest, note...)
			copied = end
		}
	}
	return append(rest, data[copied:]...), media
}

func (o *mediaObject) set(quotedName string, quoted []byte) {
	switch quotedName {
	case `"type"`:
		o.kind = quoted
	case `"mimeType"`:
		o.mimeType = quoted
	case `"data"`:
		o.data = quoted
	case `"blob"`:
		o.blob = quoted
	}
}

// content recognises a content block, and the contents of a resource that is an image or a sound.
// Data that is not base64, or is an image in another format than models take, stays in the value,
// since a client may refuse the whole answer over it.
func (o *mediaObject) content() (Content, bool) {
	if o.mimeType == nil || o.data == nil && o.blob == nil {
		return Content{}, false
	}
	block := Content{Type: gjson.ParseBytes(o.kind).Str, MimeType: gjson.ParseBytes(o.mimeType).Str}
	encoded := o.data
	if encoded == nil {
		block.Type, _, _ = strings.Cut(block.MimeType, "/")
		encoded = o.blob
	}
	if block.Type != "image" && block.Type != "audio" || len(block.MimeType) > 100 {
		return Content{}, false
	}
	block.Data = gjson.ParseBytes(encoded).Str
	data, err := base64.StdEncoding.DecodeString(block.Data)
	if err != nil || len(data) == 0 {
		return Content{}, false
	}
	if block.Type == "audio" {
		return block, true
	}
	// The bytes decide, since a model's API refuses an image whose stated type is wrong.
	block.MimeType = http.DetectContentType(data)
	return block, slices.Contains(imageTypes, block.MimeType)
}
