package safewrite

import "golang.org/x/sys/unix"

type renaming uint

const (
	exchange  renaming = unix.RENAME_EXCHANGE
	noReplace renaming = unix.RENAME_NOREPLACE
)

func renameAt(fromDir int, from string, toDir int, to string, how renaming) error {
	return unix.Renameat2(fromDir, from, toDir, to, uint(how))
}

// mountOf returns what two folders have in common if they are on one mount. A bind mount shares its device.
func mountOf(dir string) [3]uint64 {
	var status unix.Statx_t
	_ = unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_MNT_ID, &status) // The write reports a folder that it cannot use.
	return [3]uint64{uint64(status.Dev_major), uint64(status.Dev_minor), status.Mnt_id}
}
