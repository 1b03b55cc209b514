//go:build !unix

package source

import "time"

var processStart = time.Now()

// processTime is the time that has passed, as it is for scripts on these systems.
func processTime() time.Duration { return time.Since(processStart) }
