package calls

import (
	"fmt"
	"slices"
	"strings"

	"codemode/catalog/texts"
	"codemode/runtime/internal/answer"
)

const (
	// An answer tells the types of up to maxFirstResults tools, each in up to firstShapeSize bytes.
	maxFirstResults, firstShapeSize = 4, 240
	hiddenTextSize                  = 120
)

// remark is what the agent should know about a tool's value. It is said once for each tool in a run.
type remark struct {
	// leftOut says what the tool sent that its value does not hold.
	leftOut string
	// shape is that of the first result of a tool whose type was unknown.
	shape string
}

type firstResult struct{ label, shape string }

// remarks are those of one run. They are not stored with a parked run.
type remarks struct {
	told  []string
	first []firstResult
}

func (rs *remarks) add(c *Call, r remark, notices *answer.Notices) {
	if r.leftOut != "" && !slices.Contains(rs.told, c.Label()) {
		rs.told = append(rs.told, c.Label())
		notices.Add(c.Label() + " also sent " + r.leftOut)
	}
	if r.shape != "" {
		rs.first = append(rs.first, firstResult{c.Label(), r.shape})
	}
}

// leftOut words what a value lacks, or returns "".
func leftOut(text, attachments []byte) string {
	var parts []string
	if attachments != nil {
		parts = append(parts, "media or links, which you see if you return its whole value (a script gets them from .raw)")
	}
	if text != nil {
		start := texts.Clip(string(text[:min(len(text), 2*hiddenTextSize)]), hiddenTextSize)
		parts = append(parts, fmt.Sprintf("text, which its value leaves out and .text(args) gives: %q", start))
	}
	return strings.Join(parts, ", and ")
}

func shapeOfValue(value answer.Value) string {
	if !value.IsJSON {
		return "string"
	}
	return shapeOf(value.Data)
}

// FirstUseNotice says what the tools of unknown type have returned. It is empty if there were none, or
// if the run's own value shows that.
func (q *Queue) FirstUseNotice(value answer.Value) string {
	if len(q.remarks.first) == 0 {
		return ""
	}
	var shown string
	q.options.Account.Measure(func() { shown = shapeOfValue(value) })
	var news []string
	for _, first := range q.remarks.first {
		if len(news) < maxFirstResults && !strings.Contains(shown, first.shape) {
			news = append(news, first.label+" → "+texts.Clip(first.shape, firstShapeSize))
		}
	}
	if news == nil {
		return ""
	}
	return "First use: " + strings.Join(news, "\n")
}

func restartNotice(server string) string {
	return "The server " + server + " has restarted since you last used it, so what it kept in memory, such as an open page, is gone."
}
