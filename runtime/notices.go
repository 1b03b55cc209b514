package runtime

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"codemode/metrics"
)

const (
	maxNotices    = 8
	maxNoticeSize = 2000
)

// notices are what the agent must learn beside the value, each said once.
type notices struct {
	Texts   []string `json:",omitzero"`
	Omitted int
}

func (n *notices) add(text string) {
	text = clip(text, maxNoticeSize)
	switch {
	case slices.Contains(n.Texts, text):
	case len(n.Texts) < maxNotices:
		n.Texts = append(n.Texts, text)
	default:
		n.Omitted++
	}
}

// beside returns the notices that a failure's text does not already hold.
func (n *notices) beside(failure string) []string {
	texts := slices.DeleteFunc(slices.Clone(n.Texts), func(text string) bool { return strings.Contains(failure, text) })
	if n.Omitted > 0 {
		texts = append(texts, fmt.Sprintf("%d more notices were left out.", n.Omitted))
	}
	return texts
}

// noteRejection reports a promise that failed with nobody waiting for it.
func (r *run) noteRejection(f *failure) {
	r.Notices.add("A promise failed unobserved, so an await is probably missing: " + f.text)
}

// noteLeftovers reports the work that a script still had under way when it was over.
func (r *run) noteLeftovers() {
	if count := len(r.Timers.Pending); count > 0 {
		r.Notices.add(fmt.Sprintf("The script returned with %s pending, which did not fire. "+
			"To wait, write await new Promise(r => setTimeout(r, ms)).", english.Plural(count, "timer", "")))
	}
	var cutOff, unsent []*call
	for _, c := range r.Calls {
		switch {
		case c.Settled:
		case c.Record.Outcome == metrics.OutcomeUnknown:
			cutOff = append(cutOff, c)
		default:
			unsent = append(unsent, c)
		}
	}
	if len(cutOff) > 0 {
		r.Notices.add(fmt.Sprintf("Cut off %s after the script returned, with unknown outcome: %s. Await every call.", grace, listCalls(cutOff)))
	}
	if len(r.traffic.held) > 0 {
		r.Notices.add("Only a call that the script awaits can wait for approval.")
	}
	if len(unsent) > 0 {
		r.Notices.add(fmt.Sprintf("Not sent, because the script returned first: %s. Await every call.", listCalls(unsent)))
	}
}
