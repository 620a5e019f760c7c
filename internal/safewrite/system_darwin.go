package safewrite

import "golang.org/x/sys/unix"

type renaming uint32

const (
	exchange  renaming = unix.RENAME_SWAP
	noReplace renaming = unix.RENAME_EXCL
)

func renameAt(fromDir int, from string, toDir int, to string, how renaming) error {
	return unix.RenameatxNp(fromDir, from, toDir, to, uint32(how))
}

// mountOf returns what two folders have in common if they are on one mount.
func mountOf(dir string) int32 {
	var status unix.Stat_t
	_ = unix.Stat(dir, &status) // The write reports a folder that it cannot use.
	return status.Dev
}
