// Package headroom keeps the garbage collector from running while the libraries initialise, which costs a fifth of
// each start.
//
// The collector lets the heap grow to twice what is in use. A block that is never touched counts as in use, and takes
// no memory. This package imports nothing, so it is initialised before any library that allocates much.
package headroom

//nolint:gochecknoglobals,unused // This must run before main does, and only its size matters.
var block = make([]byte, 10<<20)

// Release has the collector go by what is really in use, from its next run on.
func Release() { block = nil }
