package answer

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"codemode/catalog/texts"
	"codemode/runtime/budget"
)

// Ending is all that a run that is over has to say.
type Ending struct {
	Run string
	// Calls counts the calls to tools.
	Calls int
	// Value counts only when Failure is nil.
	Value   Value
	Failure *Failure
	// Epilogue follows a failure, before the notices.
	Epilogue []string
	Notices  Notices
	Logs     string
	// LogsCut says that Logs is not all that the script logged.
	LogsCut bool
}

// Room is how much an answer may hold.
type Room struct {
	Tokens  int
	Counter budget.Counter
	// Bytes and Lines, if set, are the most text that the client passes on to its model.
	Bytes, Lines int
	// Rest is a sentence on how to get the whole of a value that is cut.
	Rest string
}

// Compose turns a run's ending into its answer, within the room.
func Compose(ending Ending, room Room) *Answer {
	info := &RunInfo{ID: ending.Run, Status: Done, Calls: ending.Calls}
	out := budget.Output{Logs: ending.Logs}
	var media []Content
	switch {
	case ending.Failure != nil:
		info.Status, info.Error = Failed, ending.Failure.Code
		out.Error = ending.Failure.Text
	case ending.Value.Data == nil:
		out.Value = []byte("null")
	case ending.Value.IsJSON:
		out.IsJSON = true
		out.Value, media = extractMedia(ending.Value.Data, nil)
		if ending.Value.Attachments != nil {
			var rest []byte
			rest, media = extractMedia(ending.Value.Attachments, media)
			ending.Epilogue = append(slices.Clip(ending.Epilogue), "Beside the value: "+texts.Clip(string(rest), maxNoticeSize))
		}
	default:
		out.Value = ending.Value.Data
	}
	out.Notices = slices.Concat(ending.Epilogue, ending.Notices.beside(out.Error))
	fitted := room.fit(out)
	info.Truncated = fitted.Truncated || ending.LogsCut

	answer := &Answer{IsError: ending.Failure != nil, Run: info, ValueCut: fitted.ValueCut}
	add := func(text string) {
		if text != "" {
			answer.Content = append(answer.Content, TextBlock(text))
		}
	}
	// A client that cuts answers drops their end. For any other, the first block is always the value.
	if room.Bytes > 0 || room.Lines > 0 {
		add(fitted.CutNotice)
		fitted.CutNotice = ""
	}
	answer.Content = append(answer.Content, TextBlock(cmp.Or(fitted.Error, fitted.Value)))
	answer.Content = append(answer.Content, media...)
	add(fitted.Logs)
	add(strings.TrimSpace(strings.Join(fitted.Notices, "\n") + "\n" + fitted.CutNotice))
	return answer
}

// Uncut is the ending of a run that succeeded, for a reader that has no budget.
func Uncut(ending Ending) *Whole {
	whole := &Whole{Value: ending.Value, Remarks: ending.Notices.beside("")}
	if whole.Value.Data == nil {
		whole.Value = Value{Data: []byte("null"), IsJSON: true}
	}
	if ending.Logs != "" {
		whole.Remarks = slices.Insert(whole.Remarks, 0, ending.Logs)
	}
	return whole
}

func (room Room) fit(out budget.Output) budget.Fitted {
	// Fit counts nothing in an output of fewer bytes than tokens, which may still have too many lines.
	if room.Lines > 0 && bytes.Count(out.Value, []byte("\n"))+strings.Count(out.Logs+out.Error, "\n") > room.Lines/2 {
		room.Tokens = min(room.Tokens, len(out.Value)+len(out.Logs)+len(out.Error))
	}
	rest := room.Rest
	if room.Bytes > 0 {
		rest = fmt.Sprintf("This client takes at most %d bytes. %s", room.Bytes, rest)
	}
	return budget.Fit(out, room.Limit(), rest, room)
}

// Limit is the most that Count may give for the whole answer.
func (room Room) Limit() int { return min(room.Tokens, cmp.Or(room.Bytes, room.Tokens)) }

// Count counts tokens, but never so few that more than Bytes or Lines would fit within Limit.
func (room Room) Count(text string) int {
	share := func(used, most int) int {
		if most <= 0 {
			return 0
		}
		return (used*room.Limit() + most - 1) / most
	}
	return max(room.Counter.Count(text), share(len(text), room.Bytes), share(strings.Count(text, "\n")+1, room.Lines))
}
