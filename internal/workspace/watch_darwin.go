package workspace

import "temper/internal/stack"

// A changeLog cannot be had here without a descriptor for every file, so the whole folder is looked at each time.
type changeLog struct{}

func logChanges(string, stack.Stacks, pathSet) *changeLog { return nil }

func (*changeLog) drain(pathSet) {}

func (*changeLog) close() {}
