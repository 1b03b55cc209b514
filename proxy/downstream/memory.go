package downstream

import (
	"bytes"
	"context"
	"io"
	"sync"
)

// SmallAnswer is the size in bytes up to which an answer is read without a reservation.
const SmallAnswer = 256 << 10

// copies is how many times an answer is in memory at once: as it was read, with its text decoded,
// and as the value for the script.
const copies = 3

// Memory is where the room for large answers comes from.
type Memory interface {
	// Reserve waits until bytes are free, or ctx ends. It is never called for a call that holds a
	// reservation, so it cannot deadlock as long as it grants any request when nothing is reserved.
	Reserve(ctx context.Context, bytes int64) error
	Release(bytes int64)
}

// Reservation is the memory that one call holds for its answer. A nil *Reservation holds none and
// never waits. It is safe for concurrent use.
type Reservation struct {
	memory Memory

	mu     sync.Mutex
	bytes  int64
	closed bool
}

type reservationKey struct{}

// WithReservation returns a context under which a Conn reserves memory before it reads a large
// answer. The caller closes the Reservation.
func WithReservation(ctx context.Context, memory Memory) (context.Context, *Reservation) {
	r := &Reservation{memory: memory}
	return context.WithValue(ctx, reservationKey{}, r), r
}

// ReservationOf returns the Reservation of a call's context, or nil.
func ReservationOf(ctx context.Context) *Reservation {
	r, _ := ctx.Value(reservationKey{}).(*Reservation)
	return r
}

// Fit makes the reservation right for an answer of size bytes. It waits only in order to grow.
func (r *Reservation) Fit(ctx context.Context, size int) error {
	if r == nil {
		return nil
	}
	var need int64
	if size > SmallAnswer {
		need = copies * int64(size)
	}
	if r.shrink(need) {
		return nil
	}
	if err := r.memory.Reserve(ctx, need); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bytes += need
	if r.closed {
		r.keep(0)
	}
	return nil
}

// shrink reports whether need is met by what is held. If not, it gives all of that back, since
// calls that waited while holding some could block each other for ever.
func (r *Reservation) shrink(need int64) (met bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if need > r.bytes {
		r.keep(0)
		return r.closed
	}
	r.keep(need)
	return true
}

// keep releases all but bytes. The mutex is held.
func (r *Reservation) keep(bytes int64) {
	if r.bytes > bytes {
		r.memory.Release(r.bytes - bytes)
		r.bytes = bytes
	}
}

// Close returns the bytes that are reserved, which the caller must now release.
func (r *Reservation) Close() (bytes int64) {
	if r == nil {
		return 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	bytes = r.bytes
	r.bytes, r.closed = 0, true
	return bytes
}

// ReadAnswer reads a whole body of length bytes, or with -1 of unknown length, once the Reservation
// of ctx has room for it. It returns ErrTooLarge past MaxMessage.
func ReadAnswer(ctx context.Context, body io.Reader, length int64) ([]byte, error) {
	reservation := ReservationOf(ctx)
	if length > MaxMessage {
		return nil, ErrTooLarge
	}
	if length >= 0 {
		if err := reservation.Fit(ctx, int(length)); err != nil {
			return nil, err
		}
		answer := make([]byte, length)
		_, err := io.ReadFull(body, answer)
		return answer, err
	}
	head, err := io.ReadAll(io.LimitReader(body, SmallAnswer+1))
	if err != nil || len(head) <= SmallAnswer {
		return head, err
	}
	if err := reservation.Fit(ctx, MaxMessage); err != nil {
		return nil, err
	}
	answer, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(head), body), MaxMessage+1))
	if err != nil {
		return nil, err
	}
	if len(answer) > MaxMessage {
		return nil, ErrTooLarge
	}
	return answer, reservation.Fit(ctx, len(answer))
}
