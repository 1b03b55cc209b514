package runtime

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"codemode/metrics"
	"codemode/proxy"
)

// park stores the run for the approval of its first held call, and takes it out of this process.
// If it reports false, that call has been refused or the run has failed.
func (r *run) park() bool {
	c := r.traffic.held[0]
	record, err := r.parkedRecord(c)
	var parkedBytes int64
	if err == nil {
		parkedBytes, err = r.rt.options.Store.ParkedBytes(r.callCtx, r.caller.Tenant, time.Now())
	}
	if err == nil && parkedBytes+record.Size() > r.limits.Kept {
		r.traffic.held = r.traffic.held[1:]
		r.refuse(c, CodeBusy, fmt.Sprintf("%s needs approval, and was not sent: the runs that wait for one would take more than %s, "+
			"which is the limit (limits.kept). Retry when some have been decided and resumed, or cancel them.", c.label(), bytesText(r.limits.Kept)))
		return false
	}
	if err == nil {
		err = r.storeParked(record)
	}
	if err != nil {
		// The write may have happened even so. Were the script to go on here, it could run twice.
		r.check(context.Cause(r.scriptCtx))
		r.rt.options.Logger.Error("cannot park a run", "run", r.id, "error", err)
		r.fail(failf(CodeBusy, "%s needs approval, and was not sent: codemode cannot store the run to wait for it. Retry in 5 s.", c.label()))
		return false
	}
	r.closeVM()
	r.abort(errOver)
	r.rt.options.Logger.Info("run awaits approval", "run", r.id, "tenant", r.caller.Tenant, "tool", record.Approval.Tool, "approval", record.Approval.ID)
	r.Held = c.ID
	r.leave(r.awaitingApproval(record.Approval))
	return true
}

func (r *run) parkedRecord(c *call) (record *StoredRun, err error) {
	now := time.Now()
	record = r.recordOf(AwaitingApproval)
	record.Expires = now.Add(approvalLife + r.rt.options.KeepResults)
	record.Approval = &Approval{
		ID: r.id, Run: r.id, Tenant: r.caller.Tenant, Caller: r.caller.ID, Tool: c.needs.Tool, Args: c.Args,
		Code: c.needs.Code, Reason: c.needs.Reason, Skill: c.needs.Skill, CallerMayApprove: c.needs.CallerMayApprove,
		Asked: now, Expires: now.Add(approvalLife),
	}
	if len(c.Args) == 0 {
		record.Approval.Args = json.RawMessage("{}")
	}
	if r.Approvals > 0 {
		record.Approval.ID = fmt.Sprintf("%s-%d", r.id, r.Approvals+1)
	}

	r.mu.Lock()
	for _, c := range r.Calls {
		c.takeShape()
	}
	saved := r.journal
	r.mu.Unlock()
	saved.Elapsed, saved.Approvals, saved.Held = r.clock(), r.Approvals+1, c.ID
	if r.vm != nil {
		if record.Snapshot, err = r.vm.Snapshot(); err != nil {
			return nil, err
		}
		saved.CPU, saved.Heap = r.vm.CPU(), r.vm.Memory()
	}
	record.Journal, err = json.Marshal(saved)
	return record, err
}

func (r *run) storeParked(record *StoredRun) error {
	r.durable.mu.Lock()
	defer r.durable.mu.Unlock()
	if err := r.swap(record); err != nil {
		return err
	}
	r.durable.over, r.durable.parked = true, record
	r.rt.leases.release(r)
	return nil
}

// awaitingApproval tells the agent what to do. It must never say how an approval is given.
func (r *run) awaitingApproval(approval *Approval) *Answer {
	text := fmt.Sprintf("Paused before %s, which needs a person's approval", listCalls(r.Calls[r.Held:min(r.Held+1, len(r.Calls))]))
	if approval.Code != "" {
		text += " (" + approval.Code + ")"
	}
	text += "."
	if approval.Reason != "" {
		text += " Reason: " + clip(approval.Reason, 400)
	}
	if approval.Skill != "" {
		text += "\n" + proxy.SkillAdvice(approval.Skill)
	}
	text += fmt.Sprintf("\nTell the user that request %s waits for a decision. Do not run the script again or look for another way: "+
		`call execute with {"resume": %q} to go on once it is decided, or with {"cancel": %[2]q} to end the run.`, approval.ID, r.id)
	return &Answer{Content: []Content{textBlock(text)}, Run: &RunInfo{ID: r.id, Status: AwaitingApproval, Calls: countTools(r.Calls)}}
}

// claim takes a decided run into this process, unless another does so first. The one write that
// claims it also uses the approval up and drops the snapshot, so the call cannot be made twice.
// Its results are those of advance.
func (r *run) claim(ctx context.Context, stored *StoredRun) (answer *Answer, final bool, err error) {
	var argBytes int64
	for _, c := range r.Calls {
		argBytes += int64(len(c.Args))
	}
	if refused := r.admit(ctx, admission{heap: r.Heap + argBytes}); refused != nil {
		return refusal(r.id, failf(refused.code, "%s The run is still parked: resume it again.", refused.text)), true, nil
	}
	held := r.Calls[r.Held]
	if held.decision = stored.Decision; held.decision != Denied {
		held.Record.Outcome = metrics.OutcomeUnknown
	}
	snapshot, err := r.rt.options.Store.LoadSnapshot(ctx, r.id)
	if err == nil {
		record := r.recordOf(Running)
		record.Journal = r.outline()
		err = r.swap(record)
	}
	if err != nil {
		r.ticket.release()
		if errors.Is(err, errTakenOver) {
			err = nil
		}
		return nil, false, err
	}

	r.ticket.grow(argBytes)
	r.traffic.argBytes = argBytes
	r.rt.leases.hold(r)
	r.rt.options.Logger.Info("run goes on", "run", r.id, "tenant", r.caller.Tenant, "decision", stored.Decision)
	r.rt.launch(r, func() error { return r.restore(snapshot) })
	return nil, false, nil
}

// restore brings the script back to where it was, and queues the calls that were waiting.
func (r *run) restore(snapshot []byte) (err error) {
	held := r.Calls[r.Held]
	r.update(func() { held.Record.Outcome = metrics.OutcomeNotSent })
	if !r.Direct {
		if r.vm, err = r.rt.engine.Restore(r.scriptCtx, snapshot, r.engineLimits(), r.host); err != nil {
			return err
		}
	}
	if held.decision != Denied {
		r.traffic.queue = []*call{held}
	}
	for _, c := range r.Calls {
		if !c.Settled && c != held {
			r.traffic.queue = append(r.traffic.queue, c)
		}
	}
	if held.decision == Denied {
		r.refuse(held, CodeDenied, "A person denied the call to "+held.label()+", so it was not sent. Do not try it another way: ask the user what to do.")
	}
	return nil
}
