package task

import "strings"

// remedy returns what to try about a fault of the disk or the database, or "".
// It goes by words, as that is all that git hands on.
func remedy(cause string) string {
	cause = strings.ToLower(cause)
	for _, fault := range []struct{ signs, try string }{
		{"no space left on device|disk is full|disk quota exceeded|out of diskspace",
			"free some space, as temper prune --all does, and then temper resume any task that stopped; " +
				"all that was stored is safe"},
		{"read-only file system|readonly database",
			"make that folder writable, or choose another with TEMPER_HOME; all that was stored is safe"},
		{"disk image is malformed|file is not a database|malformed database schema",
			"the database is damaged: temper restore BACKUP, or move temper.db* and audit.* out of the state folder " +
				"to start anew; your tasks' branches are safe in git"},
		{"couldn't write '|unable to write new",
			"free some space where the repository is, or make it writable, " +
				"and then temper resume any task that stopped; all that was stored is safe"},
		{"disk i/o error|unable to open database file",
			"see that the state folder is writable, and that its disk has room; all that was stored is safe"},
	} {
		for sign := range strings.SplitSeq(fault.signs, "|") {
			if strings.Contains(cause, sign) {
				return fault.try
			}
		}
	}
	return ""
}
