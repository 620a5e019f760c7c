package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"temper/internal/poll"
)

// TryLock locks a file, or returns nil if another holds it. A child that is given the file holds the lock too,
// so the lock outlasts a crash for as long as that child lives.
func TryLock(name string) (*os.File, error) {
	file, err := os.OpenFile(name, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return file, nil
	}
	_ = file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, fmt.Errorf("lock %s: %w", name, err)
}

// Lock is TryLock, which waits until ctx ends.
func Lock(ctx context.Context, name string) (file *os.File, _ error) {
	err := poll.Until(ctx, 10*time.Millisecond, func() (_ bool, err error) {
		file, err = TryLock(name)
		return file != nil, err
	})
	return file, err
}

// Unlock gives a lock up, also for the children that hold it.
func Unlock(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	_ = file.Close()
}
