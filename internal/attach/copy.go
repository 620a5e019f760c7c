package attach

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"temper/internal/poll"
)

const chunk = 32 << 10

// copyUntil copies until the file or ctx ends. Unlike io.Copy, it leaves no read behind that would take the next input.
func copyUntil(ctx context.Context, to io.Writer, from *os.File) {
	buffer := make([]byte, chunk)
	for ctx.Err() == nil {
		if hasInput(from, poll.Usual) && (ctx.Err() != nil || !copyChunk(to, from, buffer)) {
			return
		}
	}
}

// copyRest copies what a terminal holds once its command has ended. A job in the background may keep it open, or go
// on writing.
func copyRest(to io.Writer, terminal *os.File) {
	const mostChunks = 256
	buffer := make([]byte, chunk)
	for range mostChunks {
		if !hasInput(terminal, 0) || !copyChunk(to, terminal, buffer) {
			return
		}
	}
}

// copyChunk reads once, and reports whether there may be more.
func copyChunk(to io.Writer, from *os.File, buffer []byte) bool {
	n, readErr := from.Read(buffer)
	_, writeErr := to.Write(buffer[:n])
	return readErr == nil && writeErr == nil
}

// hasInput waits until a read would return at once. It uses select, since poll does not work for terminals on macOS.
func hasInput(file *os.File, patience time.Duration) bool {
	for {
		var files unix.FdSet
		files.Set(int(file.Fd()))
		ready, err := unix.Select(int(file.Fd())+1, &files, nil, nil, new(unix.NsecToTimeval(patience.Nanoseconds())))
		if !errors.Is(err, unix.EINTR) {
			return ready > 0 || err != nil
		}
	}
}
