package opened

import (
	"encoding/binary"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A Watch notes which of some files any process opens.
type Watch struct {
	events *os.File
	// dirs has the folder of each of the kernel's watches.
	dirs   map[uint32]string
	wanted map[string]bool
	seen   map[string]bool
	// lost is true once the kernel has dropped events.
	lost bool
	done chan struct{}
}

// Start watches files below root. It returns nil where the system cannot do that.
func Start(root string, files []string) *Watch {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	w := &Watch{
		events: os.NewFile(uintptr(fd), "inotify"), dirs: map[uint32]string{},
		wanted: map[string]bool{}, seen: map[string]bool{}, done: make(chan struct{}),
	}
	watched := map[string]bool{}
	for _, file := range files {
		w.wanted[file] = true
		if dir := path.Dir(file); !watched[dir] {
			id, err := unix.InotifyAddWatch(fd, filepath.Join(root, dir), unix.IN_OPEN|unix.IN_ONLYDIR)
			if err != nil {
				_ = w.events.Close()
				return nil
			}
			watched[dir], w.dirs[uint32(id)] = true, dir
		}
	}
	go func() {
		defer close(w.done)
		w.drain(w.events.Read)
		// The deadline has passed, so the rest is read without waiting.
		w.drain(func(buffer []byte) (int, error) { return unix.Read(fd, buffer) })
	}()
	return w
}

func (w *Watch) drain(read func([]byte) (int, error)) {
	buffer := make([]byte, 64<<10)
	for n, err := read(buffer); err == nil; n, err = read(buffer) {
		for rest := buffer[:n]; len(rest) > 0; {
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			name := unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end])
			if file := path.Join(w.dirs[binary.NativeEndian.Uint32(rest)], name); w.wanted[file] {
				w.seen[file] = true
			}
			w.lost = w.lost || binary.NativeEndian.Uint32(rest[4:])&unix.IN_Q_OVERFLOW != 0
			rest = rest[end:]
		}
	}
}

// Stop returns the files that were opened, sorted. It returns nil only if that is not known.
func (w *Watch) Stop() []string {
	if w == nil {
		return nil
	}
	_ = w.events.SetReadDeadline(time.Now())
	<-w.done
	// Closing waits for the kernel to free the watches, which takes some milliseconds.
	go func() { _ = w.events.Close() }()
	if w.lost {
		return nil
	}
	return append([]string{}, slices.Sorted(maps.Keys(w.seen))...)
}
