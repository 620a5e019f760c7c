package store

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"

	"temper/internal/task"
)

// withReason returns, for a store that cannot be opened, what is wrong with its folder, as SQLite does not say.
// Otherwise it returns err.
func withReason(err error, dir string) error {
	// What is left on a full disk is less than SQLite's own files need.
	const room = 256 << 10
	var disk unix.Statfs_t
	switch refusal := unix.Access(dir, unix.W_OK); {
	case errors.As(err, new(*task.Problem)):
	case errors.Is(refusal, syscall.EACCES):
		return &task.Problem{
			Cause: "you may not write to " + dir,
			Try:   "make that folder writable, or choose another with TEMPER_HOME; all that was stored is safe",
		}
	case refusal != nil:
		return refusal
	case unix.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < room:
		return syscall.ENOSPC
	}
	return err
}
