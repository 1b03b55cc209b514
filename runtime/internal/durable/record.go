package durable

import (
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"codemode/metrics"
	"codemode/proxy"
	"codemode/runtime/internal/answer"
	"codemode/runtime/internal/calls"
	"codemode/runtime/internal/script"
	"codemode/runtime/source"
)

// Journal is all that is known of a run outside its VM.
type Journal struct {
	// Code is the script, or the arguments of a Direct call, which has none.
	Code   string
	Direct bool
	// Conversation is the one that started the run, whose stored values it has.
	Conversation string
	// Key, User and UserName are the caller's, for the audit log of a run that nobody comes back to.
	Key, User, UserName string
	// Forwarded names the headers that the run forwards. Their values are never stored.
	Forwarded []string

	Started time.Time
	// Elapsed is the time on the run's clock, which stands still while the run is parked. Queued is
	// how long it has waited for admission.
	Elapsed, Queued, CPU time.Duration

	Script  script.State
	Calls   calls.Record
	Notices answer.Notices

	// Parkings counts the approvals that were asked for. The latest is for the call with the id Held,
	// and covers the server's settings and the gates that Fingerprint stands for.
	Parkings    int
	Held        int
	Fingerprint string
}

const (
	// recordFormat is the newest format that this version reads, and the one that it writes. Raise it
	// when an older version would misread a record. The records of 0.1.0 have no Format.
	recordFormat = 1
	// maxOutlineArgs bounds the arguments in the record of a run under way, which is written often.
	maxOutlineArgs = 256 << 10
)

// record is a Journal as it is stored. The names of its fields, and of those of the types below, are
// the format: never rename one.
type record struct {
	Format              int
	Code                string
	Direct              bool          `json:",omitzero"`
	Script              *sourceRecord `json:",omitzero"`
	Saved               []savedRecord `json:",omitzero"`
	Started             time.Time
	Conversation        string   `json:",omitzero"`
	Forwarded           []string `json:",omitzero"`
	Key, User, UserName string   `json:",omitzero"`

	Elapsed, Queued, CPU time.Duration
	Heap                 int64

	Calls  []callRecord
	Timers struct {
		Pending []timerRecord `json:",omitzero"`
		LastID  int
	}
	Logs      logsRecord
	Notices   noticesRecord
	Allowance struct{ Largest, Extra int }

	Approvals, Held int
	Fingerprint     string           `json:",omitzero"`
	ApprovedForRun  []approvalRecord `json:",omitzero"`
}

type sourceRecord struct {
	Source  string
	Anchors []anchorRecord `json:",omitzero"`
}

type savedRecord struct {
	File   string
	Script *sourceRecord
}

type positionRecord struct{ Line, Column int }

type anchorRecord struct{ Compiled, Sent positionRecord }

type timerRecord struct {
	ID         int
	Due, Every time.Duration
}

type logsRecord struct {
	Head, Tail         []string `json:",omitzero"`
	HeadSize, TailSize int
	Dropped            int
	Cut                bool
}

type noticesRecord struct {
	Texts   []string `json:",omitzero"`
	Omitted int
}

type approvalRecord struct {
	Fingerprint string
	ByCaller    bool
}

type callRecord struct {
	ID           int
	Form         int `json:",omitzero"`
	Server, Name string
	Args         []byte `json:",omitzero"`
	Preview      string
	Settled      bool `json:",omitzero"`
	Record       struct {
		// Tool is set once the names are the catalog's.
		Tool            string
		Start, Duration time.Duration
		Outcome         string
		Args, Result    weightRecord `json:",omitzero"`
	}
	Code, Detail   string `json:",omitzero"`
	Opens          bool   `json:",omitzero"`
	Unchecked      bool   `json:",omitzero"`
	Running, Inner bool   `json:",omitzero"`
	Number         int    `json:",omitzero"`
	SmallResult    string `json:",omitzero"`
	ResultKept     bool   `json:",omitzero"`
}

type weightRecord struct {
	Tokens int
	// Preview is written only by 0.1.0, which kept the start of a settled call's arguments there.
	Preview string `json:",omitzero"`
}

func convert[From, To any](items []From, one func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, one(item))
	}
	return converted
}

func encode(j Journal) []byte {
	r := record{
		Format: recordFormat, Code: j.Code, Direct: j.Direct, Conversation: j.Conversation, Forwarded: j.Forwarded, Started: j.Started,
		Key: j.Key, User: j.User, UserName: j.UserName,
		Elapsed: j.Elapsed, Queued: j.Queued, CPU: j.CPU, Heap: j.Script.Heap,
		Calls: convert(j.Calls.Calls, encodeCall), Allowance: j.Calls.Budget,
		Approvals: j.Parkings, Held: j.Held, Fingerprint: j.Fingerprint,
		ApprovedForRun: convert(j.Calls.Approvals, func(a proxy.Approval) approvalRecord { return approvalRecord(a) }),
	}
	r.Script = encodeSource(j.Script.Source)
	r.Saved = convert(j.Script.Saved, func(s script.Saved) savedRecord { return savedRecord{s.File, encodeSource(s.Source)} })
	r.Timers.Pending = convert(j.Script.Timers.Pending, func(t script.Timer) timerRecord { return timerRecord(t) })
	r.Timers.LastID = j.Script.Timers.LastID
	r.Logs, r.Notices = logsRecord(j.Script.Logs), noticesRecord(j.Notices)
	encoded, _ := json.Marshal(r) // plain data
	return encoded
}

// encodeOutline writes the journal of a run under way: enough to say what it did, should its process
// die. Any call that is waiting may have been sent by then.
func encodeOutline(j Journal) []byte {
	room := maxOutlineArgs
	for i := range j.Calls.Calls {
		c := &j.Calls.Calls[i]
		c.ArgsWeight, c.ResultWeight = nil, nil
		if c.Stage < calls.Held {
			c.Outcome = metrics.OutcomeUnknown
		}
		if len(c.Args) > room {
			c.Args = nil
		}
		room -= len(c.Args)
	}
	return encode(j)
}

func encodeSource(s *source.Script) *sourceRecord {
	if s == nil {
		return nil
	}
	return &sourceRecord{s.Source, convert(s.Anchors, func(a source.Anchor) anchorRecord {
		return anchorRecord{positionRecord(a.Compiled), positionRecord(a.Sent)}
	})}
}

func decodeSource(r *sourceRecord) *source.Script {
	if r == nil {
		return nil
	}
	return &source.Script{Source: r.Source, Anchors: convert(r.Anchors, func(a anchorRecord) source.Anchor {
		return source.Anchor{Compiled: source.Position(a.Compiled), Sent: source.Position(a.Sent)}
	})}
}

func encodeCall(c calls.Call) callRecord {
	r := callRecord{
		ID: c.ID, Form: int(c.Form), Server: c.Server, Name: c.Name, Args: c.Args, Preview: c.Preview,
		Settled: c.Stage == calls.Settled, Code: c.Code, Detail: c.Detail, Opens: c.Opens, Unchecked: c.Unchecked,
		Running: c.Stage == calls.Running, Inner: c.Inner,
		Number: c.Number, SmallResult: c.SmallResult, ResultKept: c.ResultKept,
	}
	r.Record.Tool = c.Counted().Tool
	r.Record.Start, r.Record.Duration, r.Record.Outcome = c.Start, c.Duration, string(c.Outcome)
	r.Record.Args.Tokens, r.Record.Result.Tokens = c.ArgsWeight.Count(), c.ResultWeight.Count()
	return r
}

// ReadJournal fails on a record that a later version wrote, and then returns an empty journal.
func (s *Stored) ReadJournal() (Journal, error) {
	var r record
	if err := json.Unmarshal(s.Journal, &r); err != nil {
		return Journal{Started: time.Now()}, err
	}
	if r.Format > recordFormat {
		return Journal{Started: time.Now()}, fmt.Errorf("its format is %d, and this version reads up to %d", r.Format, recordFormat)
	}
	j := Journal{
		Code: r.Code, Direct: r.Direct, Conversation: r.Conversation, Forwarded: r.Forwarded, Started: r.Started, Elapsed: r.Elapsed, Queued: r.Queued, CPU: r.CPU,
		Key: r.Key, User: r.User, UserName: r.UserName,
		Script:  script.State{Logs: script.Logs(r.Logs), Heap: r.Heap},
		Calls:   calls.Record{Calls: convert(r.Calls, decodeCall), Budget: r.Allowance},
		Notices: answer.Notices(r.Notices), Parkings: r.Approvals, Held: r.Held, Fingerprint: r.Fingerprint,
	}
	j.Calls.Approvals = convert(r.ApprovedForRun, func(a approvalRecord) proxy.Approval { return proxy.Approval(a) })
	j.Script.Source = decodeSource(r.Script)
	j.Script.Saved = convert(r.Saved, func(s savedRecord) script.Saved { return script.Saved{File: s.File, Source: decodeSource(s.Script)} })
	j.Script.Timers.Pending = convert(r.Timers.Pending, func(t timerRecord) script.Timer { return script.Timer(t) })
	j.Script.Timers.LastID = r.Timers.LastID
	return j, nil
}

func decodeCall(r callRecord) calls.Call {
	c := calls.Call{
		ID: r.ID, Form: calls.Form(r.Form), Server: r.Server, Name: r.Name, Found: r.Record.Tool != "", Args: r.Args, Preview: r.Preview,
		Outcome: metrics.Outcome(r.Record.Outcome), Start: r.Record.Start, Duration: r.Record.Duration,
		Code: r.Code, Detail: r.Detail, Opens: r.Opens, Unchecked: r.Unchecked, Inner: r.Inner,
		Number: r.Number, SmallResult: r.SmallResult, ResultKept: r.ResultKept,
		ArgsWeight: metrics.Counted(r.Record.Args.Tokens), ResultWeight: metrics.Counted(r.Record.Result.Tokens),
	}
	if r.Settled {
		c.Stage = calls.Settled
	} else if r.Running {
		c.Stage = calls.Running
	}
	if preview := r.Record.Args.Preview; preview != "" && c.Args == nil {
		c.Args = []byte(preview)
	}
	if c.Form >= calls.Read && c.Preview == "" { // 0.1.0 had a read's URI, and a kept result's run, as the name alone.
		c.Preview = strconv.Quote(c.Name)
	}
	return c
}
