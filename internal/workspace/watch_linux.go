package workspace

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"

	"temper/internal/stack"
)

// A changeLog is the kernel's record of what happens in a folder. It is read when it is needed,
// and then holds all that any process did before.
type changeLog struct {
	fd   int
	dirs map[uint32]string
}

// logChanges returns nil where the kernel cannot follow the whole folder.
// It adds to touched the places that it does not follow.
func logChanges(root string, stacks stack.Stacks, touched pathSet) *changeLog {
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB |
		unix.IN_MOVE | unix.IN_MOVE_SELF
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	log := &changeLog{fd: fd, dirs: map[uint32]string{}}
	// A folder is followed before it is listed, so one that is made meanwhile is a change in its parent.
	err = filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		name, _ := filepath.Rel(root, dir)
		if name == ".git" || name != "." && (stacks.IsLitter(name) || stacks.IsBuildCache(dir)) {
			touched[name] = true
			return filepath.SkipDir
		}
		id, err := unix.InotifyAddWatch(fd, dir, events|unix.IN_DONT_FOLLOW)
		log.dirs[uint32(id)] = name
		return err
	})
	if err != nil {
		log.close()
		return nil
	}
	return log
}

// drain adds to touched the paths where something has happened, and "." if the kernel has lost track.
func (l *changeLog) drain(touched pathSet) {
	buffer := make([]byte, 64<<10)
	for {
		n, err := unix.Read(l.fd, buffer)
		if err != nil {
			if !errors.Is(err, unix.EAGAIN) {
				touched["."] = true
			}
			return
		}
		for rest := buffer[:n]; len(rest) > 0; {
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			dir, name := l.dirs[binary.NativeEndian.Uint32(rest)], unix.ByteSliceToString(
				rest[unix.SizeofInotifyEvent:end])
			if name == ".gitignore" || name == ".gitattributes" {
				name = "" // It bears on all below it.
			}
			touched[path.Join(".", dir, name)], rest = true, rest[end:]
		}
	}
}

func (l *changeLog) close() { _ = unix.Close(l.fd) }
