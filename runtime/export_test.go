package runtime

import "time"

// TidyStore does the upkeep that would be due at a time.
func (rt *Runtime) TidyStore(now time.Time) error { return rt.tidyStore(now) }
