package sandbox

import (
	"github.com/hashicorp/yamux"

	"temper/internal/task"
)

// This file has what it takes to run Temper's own binary as a command in a box, and to talk to it.

// OwnProgram is where Temper's binary is inside a box.
const OwnProgram = guestPath

// MuxConfig returns the settings for streams between the host and a box.
func MuxConfig() *yamux.Config { return muxConfig() }

// HasOwnNetwork reports whether the ports that commands listen on are closed to the host. With no box, they are not.
func (b *Box) HasOwnNetwork() bool { return b != nil && b.plan.Network != task.NetworkHost }
