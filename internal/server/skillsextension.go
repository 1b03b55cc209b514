package server

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"codemode/catalog"
	"codemode/catalog/skills"
)

const (
	// What the skills extension lets a client refuse.
	maxExtensionFiles = 512
	maxExtensionBytes = 16 << 20
	// skillsPerPage bounds the files that one request reads for their digests.
	skillsPerPage = 50
)

// The library's server has no methods for the skills extension, and no way to add one. So it gets
// such a request first, and checks its revision, headers and session. Only a request that it then
// refuses for its method is answered here.

// handle answers one message on stdio.
func (e *endpoint) handle(ctx context.Context, message []byte) mcp.JSONRPCMessage {
	response := e.mcp.HandleMessage(ctx, message)
	if refusal, ok := response.(mcp.JSONRPCError); ok && refusal.Error.Code == mcp.METHOD_NOT_FOUND && asksForSkills(message) {
		return json.RawMessage(e.answerSkills(message))
	}
	return response
}

// serveHTTP answers one request on HTTP, whose body has been read.
func (e *endpoint) serveHTTP(w http.ResponseWriter, r *http.Request, body []byte) {
	if !asksForSkills(body) {
		e.sessions.ServeHTTP(w, r)
		return
	}
	refusal := httptest.NewRecorder()
	e.sessions.ServeHTTP(refusal, r)
	maps.Copy(w.Header(), refusal.Header())
	if gjson.GetBytes(refusal.Body.Bytes(), "error.code").Int() != mcp.METHOD_NOT_FOUND {
		w.WriteHeader(refusal.Code)
		_, _ = refusal.Body.WriteTo(w)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(e.answerSkills(body))
}

func asksForSkills(message []byte) bool {
	method := mcp.MCPMethod(gjson.GetBytes(message, "method").Str)
	return method == mcp.MethodSkillsList || method == mcp.MethodSkillsGet
}

// answerSkills returns the JSON-RPC response to skills/list or skills/get.
func (e *endpoint) answerSkills(message []byte) []byte {
	request := gjson.ParseBytes(message)
	id := request.Get("id").Raw
	result := map[string]any{"resultType": mcp.ResultTypeComplete, "ttlMs": 0, "cacheScope": mcp.CacheScopePrivate}
	var err error
	if mcp.MCPMethod(request.Get("method").Str) == mcp.MethodSkillsGet {
		result["skill"], err = e.getSkill(request.Get("params.uri").Str)
	} else {
		entries, cursor := e.listSkills(request.Get("params.cursor").Str)
		result["skills"] = entries
		if cursor != "" {
			result["nextCursor"] = cursor
		}
	}
	if err != nil {
		return rpcError{code: mcp.INVALID_PARAMS, message: err.Error()}.response(id)
	}
	response, _ := json.Marshal(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "id": json.RawMessage(id), "result": result}) // all was JSON before
	return response
}

func (e *endpoint) getSkill(uri string) (json.RawMessage, error) {
	for _, skill := range e.view.Skills() {
		if skillURI(skill, skillFile) == uri {
			entry, err := skillEntry(skill)
			if err != nil {
				return nil, fmt.Errorf("the skills extension cannot serve %s, but search can: %w", skill.Name, err)
			}
			return entry, nil
		}
	}
	return nil, fmt.Errorf("there is no skill at %.200q; skills/list shows their URIs", uri)
}

// listSkills returns the page of skills whose names come after the cursor, and the next cursor.
func (e *endpoint) listSkills(cursor string) (entries []json.RawMessage, next string) {
	page := slices.DeleteFunc(slices.Clone(e.view.Skills()), func(skill *catalog.Skill) bool { return skill.Name <= cursor })
	slices.SortFunc(page, func(a, b *catalog.Skill) int { return strings.Compare(a.Name, b.Name) })
	if len(page) > skillsPerPage {
		page = page[:skillsPerPage]
		next = page[skillsPerPage-1].Name
	}
	entries = []json.RawMessage{}
	for _, skill := range page {
		if entry, err := skillEntry(skill); err == nil {
			entries = append(entries, entry)
		}
	}
	return entries, next
}

// skillEntry is a skill's front matter and the digests of its files, as they are on disk now. It
// fails for a skill that breaks the format, which a client would have to refuse.
func skillEntry(skill *catalog.Skill) (json.RawMessage, error) {
	files := skill.Files()
	if len(files) > maxExtensionFiles {
		return nil, fmt.Errorf("it has %d files, and the limit is %d", len(files), maxExtensionFiles)
	}
	entry, total := mcp.Skill{URI: skillURI(skill, skillFile)}, 0
	for _, file := range files {
		content, err := skill.ReadFile(file)
		if err == nil && file == skillFile {
			entry.Frontmatter, err = skills.FrontMatter(content)
		}
		if err != nil {
			return nil, err
		}
		total += len(content)
		if total > maxExtensionBytes {
			return nil, fmt.Errorf("its files have more than %d bytes, which is the limit", maxExtensionBytes)
		}
		entry.Resources.Files = append(entry.Resources.Files,
			mcp.SkillFile{URI: skillURI(skill, file), Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(content)), Size: int64(len(content))})
	}
	if err := entry.Validate(); err != nil {
		return nil, err
	}
	return json.Marshal(entry)
}
