package git

import (
	"os"

	"golang.org/x/sys/unix"
)

// newStream returns a file with no name. It is in memory, so git still works where a disk is full.
func newStream() (*os.File, error) {
	fd, err := unix.MemfdCreate("git", unix.MFD_CLOEXEC)
	return os.NewFile(uintptr(fd), "git"), err
}
