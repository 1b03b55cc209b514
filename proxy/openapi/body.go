package openapi

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"mime/multipart"
	"net/textproto"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// field is one top-level member of a body.
type field struct {
	parameter
	value gjson.Result
}

// encode returns the bytes of a body and their media type, or nothing when there is no body.
func (b *body) encode(value gjson.Result, supplied supplied) ([]byte, string, error) {
	if b == nil {
		return nil, "", nil
	}
	if !value.Exists() && len(b.Supplied) == 0 {
		if b.Required {
			return nil, "", errors.New("it is required")
		}
		return nil, "", nil
	}
	if b.Encoding == asJSON && len(b.Supplied) == 0 {
		return []byte(value.Raw), b.ContentType, nil
	}
	if isJSONLines(b.ContentType) && value.IsArray() {
		var lines []byte
		for _, item := range value.Array() {
			lines = append(append(lines, item.Get("@ugly").Raw...), '\n')
		}
		return lines, b.ContentType, nil
	}
	if b.Encoding == asBytes {
		file, err := readFile(value)
		return file.data, concreteType(b.ContentType, file.mediaType), err
	}
	fields, err := b.fields(value, supplied)
	if err != nil {
		return nil, "", err
	}
	switch b.Encoding {
	case asJSON:
		out := []byte{'{'}
		for _, f := range fields {
			out = appendMember(out, f.Name, f.value.Raw)
		}
		return closeWith(out, '}'), b.ContentType, nil
	case asMultipart:
		return b.multipart(fields)
	}
	var pairs []pair
	for _, f := range fields {
		more, err := b.pairs(f, escape)
		if err != nil {
			return nil, "", err
		}
		pairs = append(pairs, more...)
	}
	return []byte(joinPairs(pairs, "&")), b.ContentType, nil
}

// fields lists the supplied fields, and then the script's in its own order.
func (b *body) fields(value gjson.Result, supplied supplied) (fields []field, err error) {
	if !isAbsent(value) && !value.IsObject() {
		return nil, errors.New("it must be an object")
	}
	for _, p := range b.Supplied {
		fields = append(fields, field{p, supplied.value(p)})
	}
	each(value, func(name string, member gjson.Result) {
		p := b.Fields[name]
		p.Name, p.In = name, inForm
		// Many servers let a field of the form win over a parameter of the same name.
		if b.isSupplied(name) || b.Encoding != asJSON && supplied.has(rootName(name), inForm) {
			err = errSupplied(name)
		}
		if !isAbsent(member) || b.Encoding == asJSON {
			fields = append(fields, field{p, member})
		}
	})
	return fields, err
}

func (b *body) isSupplied(name string) bool {
	return slices.ContainsFunc(b.Supplied, func(p parameter) bool { return strings.EqualFold(p.Name, rootName(name)) })
}

func (b *body) pairs(f field, escape func(string) string) ([]pair, error) {
	pairs, err := f.pairs(f.value, escape)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	for _, pair := range pairs {
		if pair.name != f.Name && b.isSupplied(pair.name) {
			return nil, errSupplied(pair.name)
		}
	}
	return pairs, nil
}

func (b *body) multipart(fields []field) ([]byte, string, error) {
	var out bytes.Buffer
	form := multipart.NewWriter(&out)
	for _, f := range fields {
		parts, err := b.parts(f)
		if err != nil {
			return nil, "", err
		}
		for _, part := range parts {
			if err := part.write(form); err != nil {
				return nil, "", fmt.Errorf("%s: %w", f.Name, err)
			}
		}
	}
	err := form.Close()
	return out.Bytes(), form.FormDataContentType(), err
}

// part is a file, or a plain field of a multipart form, which has no filename.
type part struct {
	name, filename, mediaType string
	data                      []byte
}

func (b *body) parts(f field) ([]part, error) {
	var parts []part
	if values := f.value.Array(); f.File || len(values) > 0 && looksLikeFile(values[0]) {
		for _, value := range values {
			file, err := readFile(value)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", f.Name, err)
			}
			file.name, file.filename = f.Name, cmp.Or(file.filename, f.Name)
			file.mediaType = concreteType(file.mediaType, f.ContentType, mime.TypeByExtension(path.Ext(file.filename)))
			parts = append(parts, file)
		}
		return parts, nil
	}
	pairs, err := b.pairs(f, verbatim)
	mediaType := f.ContentType
	if f.Style == "" && (f.value.IsObject() || f.value.IsArray() && f.value.Get("0").IsObject()) {
		mediaType = cmp.Or(mediaType, jsonType)
	}
	for _, pair := range pairs {
		parts = append(parts, part{name: pair.name, mediaType: mediaType, data: []byte(pair.value)})
	}
	return parts, err
}

func (p part) write(form *multipart.Writer) error {
	if !isHeaderValue(p.name + p.filename + p.mediaType) {
		return errors.New("a name or a media type cannot hold a line break or a control character")
	}
	header := textproto.MIMEHeader{}
	disposition := multipart.FileContentDisposition(p.name, p.filename)
	header.Set("Content-Disposition", strings.TrimSuffix(disposition, `; filename=""`))
	if p.mediaType != "" {
		header.Set("Content-Type", p.mediaType)
	}
	w, err := form.CreatePart(header)
	if err == nil {
		_, err = w.Write(p.data)
	}
	return err
}

// looksLikeFile recognises an upload in a field that the document does not list.
func looksLikeFile(value gjson.Result) bool {
	if !value.IsObject() {
		return false
	}
	members := value.Map()
	return members["type"].Str == "resource" && members["resource"].IsObject() ||
		first(members["filename"], members["mimeType"]).Exists() && first(members["data"], members["text"]).Type == gjson.String
}

// readFile takes text, a file object, or an MCP image, audio or resource block.
func readFile(value gjson.Result) (part, error) {
	if value.Type == gjson.String {
		return part{data: []byte(value.Str)}, nil
	}
	members := value.Map()
	if resource := members["resource"]; resource.IsObject() {
		filename := members["filename"]
		members = resource.Map()
		members["filename"] = filename
	}
	file := part{filename: members["filename"].Str, mediaType: members["mimeType"].Str}
	var err error
	if encoded := first(members["data"], members["blob"]); encoded.Type == gjson.String {
		file.data, err = base64.StdEncoding.DecodeString(encoded.Str)
		if err != nil {
			err = fmt.Errorf("data must be base64 (%w); pass plain text as text", err)
		}
	} else if text := members["text"]; text.Type == gjson.String {
		file.data = []byte(text.Str)
	} else {
		err = errors.New("a file is a string, {text} or {data: base64}, with an optional filename and mimeType")
	}
	return file, err
}

// concreteType returns the first media type that is not a range such as image/*.
func concreteType(candidates ...string) string {
	for _, candidate := range candidates {
		if candidate != "" && !strings.Contains(candidate, "*") {
			return candidate
		}
	}
	return bytesType
}
