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
