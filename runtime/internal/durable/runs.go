package durable

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"codemode/proxy"
	"codemode/runtime/internal/answer"
)

// StorePatience bounds a write that must not be abandoned with the request that caused it.
const StorePatience = 30 * time.Second

// ErrTakenOver means that the row is no longer the version that this process knew.
var ErrTakenOver = errors.New("another process has changed the run")

// ErrDied ends a run that is Dead.
var ErrDied = answer.Failf(answer.CodeInterrupted, "The run was interrupted because its server stopped. It will not go on. "+
	"Calls of its last moments may be missing from this answer.")

// Options are all required.
type Options struct {
	Store Store
	// Now is the clock for leases and for all that expires.
	Now func() time.Time
	// Keep is how long a final answer can be fetched.
	Keep time.Duration
	// Quota is a tenant's limits.kept.
	Quota  func(tenant string) int64
	Logger *slog.Logger
}

// Runs is one process's access to the stored runs. It is safe for concurrent use.
type Runs struct {
	Options
	// ctx ends with Close.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup

	leases    leases
	lapses    lapses
	untrimmed untrimmed
	decided   signal
}

// New returns Runs that the caller closes.
func New(options Options) *Runs {
	rs := &Runs{Options: options}
	rs.ctx, rs.cancel = context.WithCancel(context.Background())
	return rs
}

// Close stops renewing leases. It may be called more than once.
func (rs *Runs) Close() {
	rs.leases.mu.Lock()
	rs.cancel()
	rs.leases.mu.Unlock()
	rs.background.Wait()
}

// Closed is closed by Close.
func (rs *Runs) Closed() <-chan struct{} { return rs.ctx.Done() }

// Stored is a row, and the state that it was in when it was read.
type Stored struct {
	*Row
	State State
}

// Load returns one of the caller's runs, or nil.
func (rs *Runs) Load(ctx context.Context, caller proxy.Caller, id string) (*Stored, error) {
	if !IsID(id) {
		return nil, nil
	}
	row, err := rs.Store.LoadRun(ctx, caller, id, rs.Now())
	if err != nil && ctx.Err() == nil {
		rs.lapses.forget()
	}
	if row == nil || err != nil {
		return nil, err
	}
	state, err := rs.stateOf(ctx, row)
	if err != nil {
		return nil, err
	}
	return &Stored{row, state}, nil
}

// StillParked reports whether a Parked run is as it was, without reading its journal again.
func (rs *Runs) StillParked(ctx context.Context, stored *Stored) bool {
	pending, err := rs.Store.ApprovalPending(ctx, stored.Approval.ID, rs.Now())
	return pending && err == nil
}

func (rs *Runs) stateOf(ctx context.Context, row *Row) (State, error) {
	now := rs.Now()
	switch row.Status {
	case answer.Running:
		dead, err := rs.isDead(ctx, row, now)
		if dead {
			return Running.after(lapse), nil
		}
		return Running, err
	case answer.AwaitingApproval:
		state := Parked
		if row.Decision != "" {
			state = state.after(decide)
		}
		if now.After(row.Approval.Expires) {
			state = state.after(expire)
		}
		return state, nil
	}
	return Ended, nil
}

// Failure says why a Dead or Expired run cannot go on.
func (s *Stored) Failure() *answer.Failure {
	if s.State == Dead {
		return ErrDied
	}
	return answer.Failf(answer.CodeDenied, "The approval for %s expired after %.0f hours, so the call was not sent and the run has ended.",
		s.Approval.Tool, ApprovalLife.Hours())
}

// FinalAnswer is that of an Ended run.
func (s *Stored) FinalAnswer() (*answer.Answer, error) {
	final := new(answer.Answer)
	return final, json.Unmarshal(s.Answer, final)
}

// End gives a final answer to a run that no process is carrying out.
func (rs *Runs) End(stored *Stored, final *answer.Answer) error {
	stored.State.after(end)
	row := rs.finalRow(stored.ID, stored.Owner(), final)
	row.Version = stored.Version
	if stored.State == Dead {
		row.Lapsed = stored.Lease
	}
	return rs.swap(context.Background(), row)
}

func (rs *Runs) finalRow(id string, caller proxy.Caller, final *answer.Answer) *Row {
	row := &Row{ID: id, Tenant: caller.Tenant, Caller: caller.ID, Status: final.Run.Status, Expires: rs.Now().Add(rs.Keep)}
	row.Answer, _ = json.Marshal(final) // plain data
	return row
}

// swap is the one write that changes a run's state.
func (rs *Runs) swap(ctx context.Context, row *Row) error {
	ctx, cancel := context.WithTimeout(ctx, StorePatience)
	defer cancel()
	swapped, err := rs.Store.SwapRun(ctx, row)
	switch {
	case err != nil:
		rs.lapses.forget()
		return err
	case !swapped:
		return ErrTakenOver
	case row.Answer != nil:
		rs.trimAnswers(ctx, row)
	}
	return nil
}

// NewID returns the id for a run. It starts with the time, which keeps an index's new entries together.
func NewID() string {
	var id [8]byte
	ticks := uint64(time.Now().UnixMilli() / 4)
	binary.BigEndian.PutUint64(id[:], ticks<<40)
	rand.Read(id[3:])
	return "run_" + hex.EncodeToString(id[:])
}

// IsID keeps text that cannot be an id away from the store.
func IsID(id string) bool {
	digits, ok := strings.CutPrefix(id, "run_")
	_, err := hex.DecodeString(digits)
	return ok && err == nil && len(digits) == 16
}

// SameCaller reports whether a run of one caller is the other's too.
func SameCaller(a, b proxy.Caller) bool { return a.Tenant == b.Tenant && a.ID == b.ID }

// signal wakes all who wait for something to happen next.
type signal struct {
	mu      sync.Mutex
	channel chan struct{}
}

func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channel == nil {
		s.channel = make(chan struct{})
	}
	return s.channel
}

func (s *signal) fire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channel != nil {
		close(s.channel)
		s.channel = nil
	}
}
