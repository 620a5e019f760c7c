// Package writes tests that no command that writes into the user's checkout loses anything, whatever goes wrong.
package writes

import (
	"testing"

	"temper/test/rig"
)

func TestMain(m *testing.M) {
	launchIfAsked()
	rig.Main(m)
}
