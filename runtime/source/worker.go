package source

import (
	"encoding/gob"
	"encoding/json"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/evanw/esbuild/pkg/api"
)

// esbuild cannot be interrupted, and a few kilobytes can overflow its stack, which is fatal, or cost
// it exponential time or memory. So it runs in a copy of this program, which gives up at these limits.
const (
	workerArgument = "--typescript-worker"
	workerTime     = time.Second
	// workerTimePerMiB is added for a large script.
	workerTimePerMiB    = 4 * time.Second
	workerMemory        = 32 << 20
	workerMemoryPerByte = 352
	largeScript         = 64 << 10
	workerStack         = 16 << 20
)

// workerServed is set once the program has shown that a copy of it can be a worker.
var workerServed atomic.Bool

// ServeWorker never returns in a process that was started as a worker. A program that prepares
// TypeScript calls it first in main, or in TestMain.
func ServeWorker() {
	if len(os.Args) == 2 && os.Args[1] == workerArgument {
		serve()
	}
	workerServed.Store(true)
}

// memoryFor is how much memory a worker may use for a script, and what the script's run is charged.
func memoryFor(code string) int64 { return workerMemory + workerMemoryPerByte*int64(len(code)) }

// stripRequest is what a worker is asked. It gives up after CPU, or sooner at its own limit.
type stripRequest struct {
	Code string
	CPU  time.Duration
}

// strippedCode is the worker's answer: the code with its source map's mappings, or an error.
type strippedCode struct {
	Code, Mappings string
	Error          string
	// Line counts from 1 and Column from 0.
	Line, Column int
	// CPU is the processor time that the worker used for this answer.
	CPU time.Duration
}

// serve answers scripts until its input is closed, as it is when the parent ends.
func serve() {
	debug.SetMaxStack(workerStack)
	requests, answers := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	err := answers.Encode(strippedCode{CPU: processTime()}) // says that the worker is up
	for err == nil {
		var request stripRequest
		if err = requests.Decode(&request); err == nil {
			err = answers.Encode(stripWithinLimits(request))
		}
	}
	os.Exit(0)
}

func stripWithinLimits(request stripRequest) strippedCode {
	code, start, done := request.Code, processTime(), make(chan struct{})
	allowed := min(request.CPU, workerTime+workerTimePerMiB*time.Duration(len(code))>>20)
	debug.SetMemoryLimit(memoryFor(code))
	go exitAtLimits(done, start+allowed, memoryFor(code))
	stripped := transform(code)
	close(done)
	if len(code) > largeScript {
		debug.FreeOSMemory() // An idle worker is charged to no run.
	}
	stripped.CPU = processTime() - start
	return stripped
}

// exitAtLimits goes by processTime, so that a busy machine does not use up the time.
func exitAtLimits(done <-chan struct{}, until time.Duration, memory int64) {
	const tick = 10 * time.Millisecond
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for processTime() < until {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		metrics.Read(heap)
		if heap[0].Value.Uint64() > uint64(memory) {
			break
		}
	}
	os.Exit(1)
}

func transform(code string) strippedCode {
	result := api.Transform(code, api.TransformOptions{
		Loader:         api.LoaderTS,
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
		LegalComments:  api.LegalCommentsNone,
	})
	if len(result.Errors) > 0 {
		first := result.Errors[0]
		if first.Location == nil {
			return strippedCode{Error: first.Text}
		}
		return strippedCode{Error: first.Text, Line: first.Location.Line, Column: first.Location.Column}
	}
	var sourceMap struct{ Mappings string }
	if err := json.Unmarshal(result.Map, &sourceMap); err != nil {
		return strippedCode{Error: "cannot read the source map: " + err.Error()}
	}
	return strippedCode{Code: string(result.Code), Mappings: sourceMap.Mappings}
}
