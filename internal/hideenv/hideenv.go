// Package hideenv keeps PATH and TERM from the libraries while they initialise, so that none slows down each start.
//
// Lip Gloss would read the terminfo database and run "tmux info" to learn how many colours there are. The clipboard
// library that Bubbles imports would search PATH for four programs. Temper uses neither answer.
//
// Go initialises packages in the order of their import paths, each as soon as its own imports are done. This one
// imports only syscall and sorts before time, which os imports. It thus comes before all that can open a file.
package hideenv

import "syscall"

var hidden = hide("PATH", "TERM") //nolint:gochecknoglobals // This must run before main does.

func hide(names ...string) map[string]string {
	values := map[string]string{}
	for _, name := range names {
		if value, found := syscall.Getenv(name); found {
			values[name] = value
			_ = syscall.Unsetenv(name) // It cannot fail.
		}
	}
	return values
}

// Restore gives the process its variables back. It must be the first thing that main does.
func Restore() {
	for name, value := range hidden {
		_ = syscall.Setenv(name, value) // It fails only for a NUL, which no variable can have held.
	}
}
