package runtime

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"
)

// errTakenOver means that the stored run is no longer the version that this process knew.
var errTakenOver = errors.New("another process has changed the run")

// durable is a run's standing in the store. Most runs never get one.
type durable struct {
	// changed says that the stored journal is behind. The run's own mu guards it.
	changed bool

	// mu orders the writes to the run's record, which several goroutines make.
	mu sync.Mutex
	// version is that of the record, and zero while there is none.
	version int64
	// over is set once the run has ended or parked.
	over   bool
	parked *StoredRun
	// unsaved is a final record that the store has not taken yet.
	unsaved *StoredRun
}

// recordOf starts the stored form of the run.
func (r *run) recordOf(status Status) *StoredRun {
	now := time.Now()
	return &StoredRun{
		ID: r.id, Tenant: r.caller.Tenant, Caller: r.caller.ID, Status: status, Lease: now.Add(leaseLife),
		Expires: now.Add(r.limits.Wall + r.rt.options.KeepResults),
	}
}

// swap replaces the run's record. The caller holds durable.mu.
func (r *run) swap(record *StoredRun) error {
	ctx, cancel := storeContext()
	defer cancel()
	record.Version = r.durable.version
	swapped, err := r.rt.options.Store.SwapRun(ctx, record)
	if err == nil && !swapped {
		return errTakenOver
	}
	if err != nil {
		return err
	}
	if r.durable.version = record.Version; record.Answer != nil {
		r.trimAnswers(ctx, record)
	}
	return nil
}

// outline is the journal of a run under way: enough to say what it did, should its process die.
func (r *run) outline() []byte {
	r.mu.Lock()
	r.durable.changed = false
	outline := journal{Code: r.Code, Direct: r.Direct, Started: r.Started, Queued: r.Queued, CPU: r.CPU}
	if line := r.Logs.last(); line != "" {
		outline.Logs.add(clip(line, 200))
	}
	for _, c := range r.Calls {
		outline.Calls = append(outline.Calls, new(*c))
	}
	r.mu.Unlock()
	for _, c := range outline.Calls {
		c.takeShape()
		c.Args, c.Record.Args, c.Record.Result = nil, nil, nil
	}
	encoded, _ := json.Marshal(outline) // plain data
	return encoded
}

// publish enters a running run in the store, so that every process can follow it. It returns that
// record's version, or zero if the run is over.
func (r *run) publish() (version int64, err error) {
	r.durable.mu.Lock()
	defer r.durable.mu.Unlock()
	if r.durable.over {
		return 0, nil
	}
	if r.durable.version == 0 {
		record := r.recordOf(Running)
		record.Journal = r.outline()
		if err := r.swap(record); err != nil {
			return 0, err
		}
		r.rt.leases.hold(r)
		r.rt.options.Logger.Debug("long run stored", "run", r.id, "tenant", r.caller.Tenant)
	}
	return r.durable.version, nil
}

// detach lets the run outlive a request, and returns the answer that says so, or nil if it is over.
func (r *run) detach() *Answer {
	version, err := r.publish()
	if version == 0 && err == nil {
		return nil
	}
	answer := r.running()
	if err != nil {
		r.rt.options.Logger.Error("cannot store a long run", "run", r.id, "error", err)
		answer.Content = append(answer.Content, textBlock("codemode cannot reach its store, so only this server knows of the run."))
	}
	return answer
}

// storeEnd writes the final answer of a run that is in the store. If that fails, the heartbeat
// tries again.
func (r *run) storeEnd(answer *Answer) {
	r.durable.mu.Lock()
	defer r.durable.mu.Unlock()
	r.durable.over = true
	if r.durable.version != 0 {
		r.durable.unsaved = r.finalRecord(answer)
		r.saveEnd()
	}
}

func (r *run) finalRecord(answer *Answer) *StoredRun {
	record := r.recordOf(answer.Run.Status)
	record.Expires = time.Now().Add(r.rt.options.KeepResults)
	record.Answer, _ = json.Marshal(answer) // plain data
	return record
}

// saveEnd is called with durable.mu held.
func (r *run) saveEnd() {
	if err := r.swap(r.durable.unsaved); err != nil && !errors.Is(err, errTakenOver) {
		r.rt.options.Logger.Error("cannot store a run's answer", "run", r.id, "error", err)
		return
	}
	r.durable.unsaved = nil
	r.rt.leases.release(r)
}

// catchUp brings the store up to date with the run.
func (r *run) catchUp(ctx context.Context) error {
	r.durable.mu.Lock()
	defer r.durable.mu.Unlock()
	if r.durable.unsaved != nil {
		r.saveEnd()
	}
	r.mu.Lock()
	changed := r.durable.changed
	r.mu.Unlock()
	if !changed || r.durable.over {
		return nil
	}
	err := r.rt.options.Store.NoteProgress(ctx, r.id, r.durable.version, r.outline())
	if err != nil {
		r.update(func() {})
	}
	return err
}

// revive makes a run of a record, without starting it. It has failed if its journal is unreadable.
func (rt *Runtime) revive(stored *StoredRun, request Request) *run {
	r := rt.newRun(stored.ID, request)
	r.durable.version = stored.Version
	if err := json.Unmarshal(stored.Journal, &r.journal); err != nil {
		r.journal = journal{Started: r.resumed}
		r.fail(errUpgraded)
	}
	return r
}

// endStored fails a revived run that no process is carrying out. Its results are those of advance.
func (r *run) endStored(why *failure) (answer *Answer, final bool, err error) {
	r.failure = why
	answer = r.compose()
	if err := r.swap(r.finalRecord(answer)); errors.Is(err, errTakenOver) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	r.record(answer)
	return answer, true, nil
}
