package server

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"codemode/internal/toolset"
	"codemode/runtime"
)

// questionID names the one input request of a round trip.
const questionID = "question"

type runHandler func(context.Context, runtime.Request, mcp.CallToolRequest) *runtime.Answer

// running adds to a tool that starts a run all that passes between the run and the client before
// the answer: progress, and questions to the user.
func (e *endpoint) running(start runHandler) mcpserver.ToolHandlerFunc {
	return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if ask := e.roots.exchange(ctx, &call); ask != nil {
			return ask, nil
		}
		request := runtime.Request{Caller: e.caller, TellTypes: true, CanAsk: capabilities(ctx).Elicitation != nil, Progress: e.progress(ctx, call)}
		request.Conversation, request.Forwarded = e.conversationID(ctx), forwarded(ctx)
		request.SignIns, request.CanOpenURLs = signInLinks(ctx), canOpenURLs(ctx)
		request.MaxBytes, request.MaxLines = passesOn(ctx, call)
		var answer *runtime.Answer
		if handle := call.Params.RequestState; handle != "" {
			answer = e.reply(ctx, request, handle, mcpserver.ElicitationResponse(call.Params.InputResponses, questionID))
		} else {
			answer = start(ctx, request, call)
		}
		for answer.Question != nil {
			var params mcp.ElicitationParams
			if err := json.Unmarshal(answer.Question.Params, &params); err != nil {
				return nil, fmt.Errorf("cannot read a server's question to the user: %w", err)
			}
			if mcpserver.IsModernRequest(ctx) {
				return mcpserver.NewInputRequestBuilder(answer.Question.Handle).Elicit(questionID, params).ToolResult(), nil
			}
			// The library's own bridge for earlier clients would lose the run's id when asking fails.
			reply, err := e.elicit(ctx, params)
			if ctx.Err() != nil {
				answer = e.giveUp(ctx, call, answer)
				break
			}
			if err != nil {
				reply = nil
			}
			answer = e.reply(ctx, request, answer.Question.Handle, reply)
			e.announceSignIn(ctx, params)
		}
		if e.life.Err() != nil && answer.Run != nil {
			answer = e.lastAnswer(ctx, answer)
		}
		return Result(answer), nil
	}
}

// lastAnswer ends the run of a request whose key has ended, since nobody could resume it.
func (e *endpoint) lastAnswer(ctx context.Context, answer *runtime.Answer) *runtime.Answer {
	// A resume that is cut short while it reads the store answers busy.
	if run := answer.Run; run.Status == runtime.Running || run.Status == runtime.AwaitingApproval || run.Error == runtime.CodeBusy {
		answer = e.app.Runtime.Cancel(context.WithoutCancel(ctx), e.caller, run.ID)
	}
	return answer.With("Your key was revoked or has expired during this call, so no further call will work. Tell the user.")
}

// giveUp ends the run of a request that was cancelled during a question, unless that was a resume.
func (e *endpoint) giveUp(ctx context.Context, call mcp.CallToolRequest, asking *runtime.Answer) *runtime.Answer {
	if call.Params.Name == toolset.Execute && call.GetString("resume", "") != "" {
		return asking
	}
	return e.app.Runtime.Cancel(context.WithoutCancel(ctx), e.caller, asking.Run.ID)
}

// reply hands the user's word to the run. No word counts as a dismissed question.
func (e *endpoint) reply(ctx context.Context, request runtime.Request, handle string, reply *mcp.ElicitationResult) *runtime.Answer {
	word := mcp.ElicitationResponse{Action: mcp.ElicitationResponseActionCancel}
	if reply != nil {
		word = reply.ElicitationResponse
	}
	encoded, _ := json.Marshal(word) // it was decoded from JSON
	return e.app.Runtime.Reply(ctx, request, handle, encoded)
}

func (e *endpoint) progress(ctx context.Context, call mcp.CallToolRequest) func(string) {
	if call.Params.Meta == nil || call.Params.Meta.ProgressToken == nil {
		return nil
	}
	step := 0
	return func(message string) {
		step++
		// A client too slow for one notification gets the next.
		_ = e.mcp.SendNotificationToClient(ctx, string(mcp.MethodNotificationProgress),
			map[string]any{"progressToken": call.Params.Meta.ProgressToken, "progress": step, "message": message})
	}
}

// capabilities are those that the request declares, or else those of its session's handshake.
func capabilities(ctx context.Context) mcp.ClientCapabilities {
	if info := mcpserver.RequestProtocolInfoFromContext(ctx); info != nil && info.Modern {
		return *info.ClientCapabilities
	}
	if session, ok := mcpserver.ClientSessionFromContext(ctx).(mcpserver.SessionWithClientInfo); ok {
		return session.GetClientCapabilities()
	}
	return mcp.ClientCapabilities{}
}
