// Package release holds the scripts behind make dist, and the tests of what they ship.
package release
