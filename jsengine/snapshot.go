package jsengine

import (
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"time"

	"github.com/klauspost/compress/zstd"
)

// A snapshot is a header and then the VM's state, compressed. The part that the image covers is
// stored as its difference from the image, which is nearly all zeros. Booting is deterministic, so
// every process with the same hash has the same image; the header's checksum confirms it.
type snapshotHeader struct {
	Hash  [32]byte
	Image uint32
	Size  uint32
	CPU   time.Duration
}

const snapshotWindow = 1 << 20

func (e *Engine) snapshotHeader() snapshotHeader {
	header := snapshotHeader{Image: crc32.ChecksumIEEE(e.pool.image)}
	copy(header.Hash[:], e.Hash())
	return header
}

// Snapshot returns the VM's whole state, pending promises included, compressed. The VM can go on.
func (vm *VM) Snapshot() ([]byte, error) {
	if err := vm.enter(func() error { vm.release(0); return nil }); err != nil {
		return nil, err
	}
	state, image := vm.js.State(), vm.engine.pool.image
	header := vm.engine.snapshotHeader()
	header.Size, header.CPU = uint32(len(state)), vm.CPU()
	difference := make([]byte, len(image))
	subtle.XORBytes(difference, state, image)

	var out bytes.Buffer
	if err := binary.Write(&out, binary.LittleEndian, header); err != nil {
		return nil, err
	}
	w, err := zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(snapshotWindow), zstd.WithLowerEncoderMem(true))
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(w, io.MultiReader(bytes.NewReader(difference), bytes.NewReader(state[len(image):])))
	if err := errors.Join(err, w.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// Restore is Start from a snapshot, which may come from another process. CPU time used carries over:
// the account is raised to what the snapshot had used.
// A snapshot that is damaged or foreign gives ErrSnapshot, and one beyond the limits their error.
func (e *Engine) Restore(ctx context.Context, snapshot []byte, limits Limits, host Host) (*VM, error) {
	vm, err := e.Start(ctx, limits, host)
	if err != nil {
		return nil, err
	}
	if err := vm.restore(bytes.NewReader(snapshot)); err != nil {
		vm.Close()
		return nil, err
	}
	return vm, nil
}

func (vm *VM) restore(snapshot io.Reader) error {
	spentBefore := vm.CPU()
	var header snapshotHeader
	if err := binary.Read(snapshot, binary.LittleEndian, &header); err != nil {
		return fmt.Errorf("%w: %w", ErrSnapshot, err)
	}
	if ours := vm.engine.snapshotHeader(); header.Hash != ours.Hash || header.Image != ours.Image {
		return fmt.Errorf("%w: it was taken by another version of the engine", ErrSnapshot)
	}
	image := vm.engine.pool.image
	if growth := int(header.Size) - len(image); growth > 0 {
		err := vm.enter(func() error {
			owner{vm}.Grow(vm.js.HeapSize() + growth)
			return nil
		})
		if err != nil {
			return err
		}
	}
	vm.js.Own(nil, 0)
	err := vm.js.Load(int(header.Size), func(state []byte) error {
		if err := decompress(state, snapshot); err != nil {
			return err
		}
		subtle.XORBytes(state, state[:len(image)], image)
		return nil
	})
	if err != nil {
		return fmt.Errorf("%w: %w", ErrSnapshot, err)
	}
	vm.js.Own(owner{vm}, int(vm.limits.Memory))
	vm.js.Reseed()
	vm.limits.Account.add(max(header.CPU-spentBefore, 0))
	return nil
}

// decompress fills all of state, and reads on to the checksum at the end.
func decompress(state []byte, compressed io.Reader) error {
	r, err := zstd.NewReader(compressed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(snapshotWindow))
	if err != nil {
		return err
	}
	defer r.Close()
	if _, err := io.ReadFull(r, state); err != nil {
		return err
	}
	if n, err := r.Read(make([]byte, 1)); n > 0 || !errors.Is(err, io.EOF) {
		return errors.New("it does not end where it should")
	}
	return nil
}
