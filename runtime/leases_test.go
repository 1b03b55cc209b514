package runtime_test

import (
	"strings"
	"testing"
	"time"

	"codemode/internal/testkit/expect"
	"codemode/proxy"
	"codemode/runtime"
)

const thirtyWrites = "for (let i = 0; i < 30; i++) { await mock.write({item: `${i}`}); await new Promise(r => setTimeout(r, 1000)) } return 'all'"

func TestAProcessThatIsCutOffStopsSendingBeforeItsRunIsCalledDead(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.limits.Reply = 3200 * time.Millisecond
		log := w.spyOnAudit()
		owner, faulty := w.startFaulty()
		// This replica's clock is ahead.
		w.options.Now = func() time.Time { return time.Now().Add(5 * time.Second) }
		other := w.start()
		id := owner.send(runtime.Request{Code: thirtyWrites}).has(runtime.Running).Run.ID
		faulty.down.Store(true)

		other.resume(id).fails(runtime.CodeInterrupted).says("succeeded: mock.write", `→ {"stored":`, thirtyWrites)
		w.called("write", 4)
		time.Sleep(time.Minute)
		faulty.down.Store(false)
		owner.resume(id).fails(runtime.CodeInterrupted)
		time.Sleep(time.Hour)
		w.called("write", 4)
		expect.Equal(t, log.ends(id), "interrupted")
	})
}

func TestAKilledRunLastedUntilItsProcessWasLastHeardOf(t *testing.T) {
	// The first death comes before the run's first renewal.
	for _, life := range []time.Duration{2200 * time.Millisecond, 7200 * time.Millisecond} {
		inBubble(t, func(t *testing.T, w *world) {
			log := w.spyOnAudit()
			owner, faulty := w.startFaulty()
			w.start()
			time.AfterFunc(life, func() { faulty.down.Store(true) })
			owner.send(runtime.Request{Code: thirtyWrites, Wait: true})
			time.Sleep(time.Hour)
			log.mu.Lock()
			defer log.mu.Unlock()
			expect.Equal(t, log.interruptedAfter, life.Truncate(time.Second))
		})
	}
}

func TestAnOutageOfTheStoreKillsNoRun(t *testing.T) {
	// One of these ends just before the upkeep is due.
	for _, outage := range []time.Duration{20 * time.Second, 356900 * time.Millisecond} {
		inBubble(t, func(t *testing.T, w *world) {
			w.limits.Reply = 3 * time.Second
			log := w.spyOnAudit()
			owner, ownersStore := w.startFaulty()
			other, othersStore := w.startFaulty()
			id := owner.send(runtime.Request{Code: thirtyWrites}).has(runtime.Running).Run.ID
			ownersStore.down.Store(true)
			othersStore.down.Store(true)
			other.resume(id).fails(runtime.CodeBusy)
			time.Sleep(outage)

			othersStore.down.Store(false)
			time.AfterFunc(3*time.Second, func() { ownersStore.down.Store(false) })
			other.resume(id).is("all")
			w.called("write", 30)
			expect.Equal(t, log.ends(id), "done")
		})
	}
}

func TestAStoreThatCanOnlyBeReadKillsNoRun(t *testing.T) {
	inBubble(t, func(_ *testing.T, w *world) {
		w.limits.Reply = 3 * time.Second
		owner, ownersStore := w.startFaulty()
		other, othersStore := w.startFaulty()
		id := owner.send(runtime.Request{Code: thirtyWrites}).has(runtime.Running).Run.ID
		ownersStore.full.Store(true)
		othersStore.full.Store(true)
		other.resume(id).fails(runtime.CodeBusy)

		othersStore.full.Store(false)
		time.AfterFunc(time.Second, func() { ownersStore.full.Store(false) })
		other.resume(id).is("all")
	})
}

func TestAFullDiskDoesNotHoldUpALongRun(t *testing.T) {
	inBubble(t, func(_ *testing.T, w *world) {
		w.limits.Reply, w.limits.Wall = 3*time.Second, time.Minute
		owner, faulty := w.startFaulty()
		faulty.file = true
		id := owner.send(runtime.Request{Code: thirtyWrites}).has(runtime.Running).Run.ID
		faulty.full.Store(true)
		owner.resume(id).is("all")
	})
}

func TestARunWhoseFirstWriteSeemedToFailIsNotCalledDeadWhileItSends(t *testing.T) {
	inBubble(t, func(_ *testing.T, w *world) {
		w.limits.Reply = 3 * time.Second
		owner, faulty := w.startFaulty()
		faulty.losesReply.Store(true)
		id := owner.send(runtime.Request{Code: thirtyWrites}).has(runtime.Running).says("only this server").Run.ID
		time.AfterFunc(25*time.Second, func() { faulty.down.Store(false) })
		w.start().resume(id).is("all")
		w.called("write", 30)
	})
}

func TestACallThatWaitedForTheStoreMeetsThePolicyOfThatTime(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.limits.Reply = 3200 * time.Millisecond
		owner, faulty := w.startFaulty()
		id := owner.send(runtime.Request{Code: thirtyWrites}).has(runtime.Running).Run.ID
		faulty.down.Store(true)
		time.Sleep(time.Minute)
		w.config.Gates = []proxy.Gate{{Tools: []string{"mock/write"}, Code: "frozen"}}
		expect.NoError(t, owner.hub.Apply(w.config))
		faulty.down.Store(false)
		owner.resume(id).fails("frozen")
		w.called("write", 4)
	})
}

func TestRunsThatNobodyResumesReachTheAuditLog(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.limits.Reply = 3 * time.Second
		w.gatePush(false)
		owner, faulty := w.startFaulty()
		parked := owner.run("await mock.write({item: 'a'}); " + pushScript).has(runtime.AwaitingApproval).Run.ID
		dead := owner.send(runtime.Request{Code: "await mock.sleep({ms: 1e9})"}).has(runtime.Running).Run.ID
		faulty.down.Store(true)
		_ = owner.Close()

		log := w.spyOnAudit()
		other, _ := w.start(), w.start()
		time.Sleep(10 * time.Minute)
		expect.Equal(t, log.ends(dead), "interrupted")
		expect.Contains(t, log.String(), `call mock/sleep unknown {"ms":1000000000}`)
		other.got(other.Resume(t.Context(), runtime.Request{Caller: local}, parked)).has(runtime.AwaitingApproval)
		time.Sleep(25 * time.Hour)
		expect.Equal(t, log.ends(parked), "denied")
		expect.Contains(t, log.String(), "call mock/write ok", `call mock/push not_sent {"branch":"main"}`)
		w.called("push", 0)
	})
}

func TestASlowRunIsStoredBeforeItsFirstAnswer(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		go w.start().run("await mock.write({item: 'a'}); await mock.sleep({ms: 600000})")
		time.Sleep(3 * time.Second)
		stored, err := w.store.AbandonedRuns(t.Context(), time.Now().Add(time.Hour))
		if err != nil || len(stored) != 1 || !strings.Contains(string(stored[0].Journal), `"Settled":true`) {
			t.Errorf("stored: %+v, %v", stored, err)
		}
	})
}
