//go:build unix && !linux

package linear

// advise has nothing to ask for: only Linux takes advice on huge pages.
func advise([]byte) {}
