package sandbox

import (
	"errors"
	"os"
)

// ServeIfAsked does nothing here: a guest always runs on Linux.
func ServeIfAsked() {}

// The rest is for the native back end, which needs Linux.

func socketPair() (_, _ *os.File, _ error) { return nil, nil, errors.ErrUnsupported }

func (*native) link(int) error { return errors.ErrUnsupported }
