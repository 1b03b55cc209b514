// Package durable lets a run outlive its request and its process.
//
// Most runs never come here: they end within two seconds, and the store does not hear of them. A run
// that lasts longer is published as a [Row]. Its process renews a lease on that row, and any other
// process can then follow the run, cancel it, or find that it is dead.
//
// A run parks when it waits for nothing but a person's approval of a call. [Run.Park] writes its
// [Journal], a snapshot of its VM and the [Approval] to the row, and the process forgets the run. A
// person's decision is one more write to the row ([Runs.Decide]). The process that gets the agent's
// next resume restores the snapshot, and only if that works does it claim the row ([Run.Claim]). The
// claim drops the snapshot and the approval, so the approved call is made at most once.
//
// Each change of state is one compare-and-swap on the row's version. A process that loses gets
// [ErrTakenOver], and looks at the row again. The table of transitions below is the whole lifecycle.
//
// The order of locks is Run.mu, then leases.mu or whatever Live takes. Only Run.mu is held while the store is asked.
package durable

import "fmt"

// State is where a run stands.
type State string

// The states of a run.
const (
	// Local runs are under way, and only their own process knows of them.
	Local State = "local"
	// Running runs are in the store, and their process holds a lease.
	Running State = "running"
	// Dead runs were Running until their process fell silent.
	Dead State = "dead"
	// Parked runs are in no process, and wait for a decision.
	Parked State = "parked"
	// Decided runs have their decision, and wait to be resumed.
	Decided State = "decided"
	// Expired runs were not decided and resumed within ApprovalLife.
	Expired State = "expired"
	// Ended runs have their final answer.
	Ended State = "ended"
)

// event is what moves a run from one state to the next.
type event string

const (
	// The run's own process does these.
	publish event = "publish"
	park    event = "park"
	finish  event = "finish"
	// Any process does these.
	decide event = "decide"
	claim  event = "claim"
	end    event = "end"
	// Time does these, and no write shows them. A lapse is undone if the lease is renewed in time.
	lapse  event = "lapse"
	expire event = "expire"
)

var transitions = map[State]map[event]State{
	Local:   {publish: Running, park: Parked, finish: Ended},
	Running: {park: Parked, finish: Ended, lapse: Dead},
	Dead:    {end: Ended},
	Parked:  {decide: Decided, expire: Expired, end: Ended},
	Decided: {claim: Running, expire: Expired, end: Ended},
	Expired: {end: Ended},
	Ended:   {},
}

func (s State) allows(e event) bool { return transitions[s][e] != "" }

// after panics if the event cannot happen in the state, which would be a fault of the code.
func (s State) after(e event) State {
	if !s.allows(e) {
		panic(fmt.Sprintf("a run that is %s cannot %s", s, e))
	}
	return transitions[s][e]
}
