package catalog

// Shape is what the results of a tool have looked like: keys and types, never values. It is stored
// with encoding/json, and never changed once Learn has returned it.
type Shape struct {
	Kinds int `json:"kinds"`
}

// Learn widens a shape, which may be nil, by one result in JSON; for a plain text result pass `""`.
// It returns old and false when the result teaches nothing new. Its cost is bounded for results of
// any size.
func Learn(old *Shape, result []byte) (shape *Shape, changed bool) { return old, false }
