package source

import (
	"encoding/gob"
	"encoding/json"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/evanw/esbuild/pkg/api"
)

// esbuild cannot be interrupted, and a few kilobytes can overflow its stack, which is fatal, or cost
// it exponential time or memory. So it runs in a copy of this program, which gives up at these limits.
const (
	workerArgument = "--typescript-worker"
	workerTime     = time.Second
	// workerTimePerMiB is added for a large script.
	workerTimePerMiB = 4 * time.Second
	workerMemory     = 384 << 20
	workerStack      = 16 << 20
)

// The worker starts here and not in main, so that every program that prepares scripts has it.
func init() {
	if len(os.Args) == 2 && os.Args[1] == workerArgument {
		// Off the main goroutine, which is tied to one thread during init and so is slow to wake.
		go serve()
		select {}
	}
}

// strippedCode is the worker's answer: the code with its source map's mappings, or an error.
type strippedCode struct {
	Code, Mappings string
	Error          string
	// Line counts from 1 and Column from 0.
	Line, Column int
}

// serve answers scripts until its input is closed, as it is when the parent ends.
func serve() {
	debug.SetMaxStack(workerStack)
	requests, answers := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	err := answers.Encode(strippedCode{}) // says that the worker is up
	for err == nil {
		var code string
		if err = requests.Decode(&code); err == nil {
			done := make(chan struct{})
			go exitAtLimits(done, workerTime+workerTimePerMiB*time.Duration(len(code))>>20)
			stripped := transform(code)
			close(done)
			err = answers.Encode(stripped)
		}
	}
	os.Exit(0)
}

// exitAtLimits counts ticks instead of reading the clock, so that a stalled machine does not use up the time.
func exitAtLimits(done <-chan struct{}, allowed time.Duration) {
	const tick = 10 * time.Millisecond
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for ; allowed > 0; allowed -= tick {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		if metrics.Read(heap); heap[0].Value.Uint64() > workerMemory {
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
