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
