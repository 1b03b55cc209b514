package jsengine

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"codemode/internal/testkit/expect"
)

const parkedScript = `const url = new URL("https://a.example/?q=1"), seen = new Map([[input, "kept"]]), began = performance.now();
	Promise.reject("lost");
	const answer = await pause();
	return [answer, url.searchParams.get("q"), seen.get(input), input.length, engine.unhandled(), performance.now() - began > -1000]`

func park(t *testing.T, input any) []byte {
	t.Helper()
	s := open(t.Context(), t, shared, patient)
	defer s.Close()
	if _, err := s.run(parkedScript, input); err != nil {
		t.Fatal(err)
	}
	expect.NoError(t, s.Charge(time.Millisecond)) // A coarse clock may not have moved.
	snapshot, err := s.Snapshot()
	expect.NoError(t, err)
	return snapshot
}

func TestSnapshotResumesInAnotherProcess(t *testing.T) {
	const child = "JSENGINE_TEST_RESTORE"
	if os.Getenv(child) == "" {
		command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		command.Env, command.Stdin = append(os.Environ(), child+"=1"), bytes.NewReader(park(t, records(8000)))
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	var snapshot bytes.Buffer
	_, _ = snapshot.ReadFrom(os.Stdin)
	s := &session{}
	var err error
	if s.VM, err = shared.Restore(t.Context(), snapshot.Bytes(), patient, s.host); err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if s.CPU() == 0 || s.Unhandled() != 1 {
		t.Errorf("%v of CPU time and %d rejections carried over", s.CPU(), s.Unhandled())
	}
	if _, err := s.Call("resume", "yes"); s.value != `["yes","1","kept",8000,["lost"],true]` {
		t.Error(s.value, err, s.failure)
	}
}

func TestSnapshotIsCompact(t *testing.T) {
	size := len(park(t, "small"))
	if t.Logf("%d bytes", size); size > 96<<10 {
		t.Errorf("a small run takes %d bytes", size)
	}
}

func TestRestoreRefusesWhatItCannotTrust(t *testing.T) {
	snapshot := park(t, records(8000))
	flipped := func(at int) []byte {
		damaged := slices.Clone(snapshot)
		damaged[at] ^= 1
		return damaged
	}
	for name, damaged := range map[string][]byte{
		"empty": nil, "cut short": snapshot[:len(snapshot)-2], "hash": flipped(0), "size": flipped(38),
		"state": flipped(len(snapshot) / 2),
	} {
		if _, err := shared.Restore(t.Context(), damaged, patient, nil); !errors.Is(err, ErrSnapshot) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := shared.Restore(t.Context(), snapshot, Limits{Memory: 1 << 20}, nil); !errors.Is(err, ErrMemoryLimit) {
		t.Errorf("under a lower limit: %v", err)
	}

	other := New(Options{CacheDir: cacheDir, Prelude: testPrelude + "\n"})
	defer func() { _ = other.Close() }()
	if _, err := other.Restore(t.Context(), snapshot, patient, nil); !errors.Is(err, ErrSnapshot) || other.Hash() == shared.Hash() {
		t.Errorf("under another prelude: %v", err)
	}
}
