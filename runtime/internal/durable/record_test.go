package durable

import (
	"os"
	"reflect"
	"testing"
	"time"

	"codemode/internal/testkit/expect"
	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/calls"
	"codemode/runtime/internal/script"
	"codemode/runtime/source"
)

func readJournal(t *testing.T, file string) Journal {
	t.Helper()
	stored, err := os.ReadFile("testdata/" + file)
	expect.NoError(t, err)
	journal, err := (&Stored{Row: &Row{Journal: stored}}).ReadJournal()
	expect.NoError(t, err)
	return journal
}

func TestAJournalOfTheFirstReleaseIsRead(t *testing.T) {
	journal := readJournal(t, "journal-0.1.0.json")
	expect.Contains(t, journal.Script.Source.Source, "before-parking")
	expect.Equal(t, answer.Recap(journal.Calls.Shown(nil), 0), `Calls of this run (their effects stand):
- succeeded: mock.write({"item":"before-parking"}) → {stored: string}
- not sent: mock.push({"branch":"still-waiting"})`)
	expect.Equal(t, string(journal.Calls.Calls[0].Args), `{"item":"before-parking"}`)
	expect.Equal(t, string(journal.Calls.Calls[journal.Held].Args), `{"branch":"still-waiting"}`)
	expect.Equal(t, journal.Calls.Calls[0].ResultWeight.Count(), 7)
}

// The file pins the names in the stored format.
func TestEveryFieldOfAJournalIsStored(t *testing.T) {
	journal := Journal{
		Code: "code", Direct: true, Started: time.Unix(1e9, 0).UTC(), Elapsed: 1, Queued: 2, CPU: 3,
		Script: script.State{
			Source: &source.Script{Source: "source", Anchors: []source.Anchor{{Compiled: source.Position{Line: 4, Column: 5}, Sent: source.Position{Line: 6, Column: 7}}}},
			Timers: script.Timers{Pending: []script.Timer{{ID: 8, Due: 9, Every: 10}}, LastID: 11},
			Logs:   script.Logs{Head: []string{"head"}, Tail: []string{"tail"}, HeadSize: 12, TailSize: 13, Dropped: 14, Cut: true},
			Heap:   15,
		},
		Calls: calls.Record{
			Calls: []calls.Call{{
				ID: 16, Form: calls.Raw, Server: "server", Name: "tool", Found: true, Args: []byte("{}"), Preview: "preview", Unchecked: true,
				Stage: calls.Settled, Outcome: metrics.OutcomeOK, Start: 17, Duration: 18, Code: "code", Detail: "detail", Opens: true,
				ArgsWeight: metrics.Counted(19), ResultWeight: metrics.Counted(20),
			}},
			Budget:    calls.Budget{Largest: 21, Extra: 22},
			Approvals: []proxy.Approval{{Fingerprint: "earlier", ByCaller: true}},
		},
		Notices: answer.Notices{Texts: []string{"notice"}, Omitted: 23}, Parkings: 24, Held: 25, Fingerprint: "latest",
	}
	const file = "journal-format-1.json"
	if read := readJournal(t, file); !reflect.DeepEqual(read, journal) {
		t.Errorf("read %+v", read)
	}
	pinned, err := os.ReadFile("testdata/" + file)
	expect.NoError(t, err)
	expect.Equal(t, string(encode(journal))+"\n", string(pinned))
}

func TestEveryStateIsReachedAndCanEnd(t *testing.T) {
	reached := map[State]bool{Local: true}
	for state, moves := range transitions {
		for _, next := range moves {
			reached[next] = true
		}
		if state != Ended && moves[finish] != Ended && moves[end] != Ended {
			t.Errorf("a run that is %s cannot end", state)
		}
		if state.allows(claim) != (state == Decided) {
			t.Errorf("only a decided run can be claimed, and this one is %s", state)
		}
	}
	expect.Equal(t, len(reached), len(transitions))
}
