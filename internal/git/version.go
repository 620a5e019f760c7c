package git

import (
	"context"
	"fmt"
	"strings"

	"temper/internal/proc"
	"temper/internal/task"
)

// Version returns the version of the user's git, and fails if that is too old.
func Version(ctx context.Context, env proc.Env) (string, error) {
	const oldestMinor = 38
	said, err := Repo{Env: env}.Run(ctx, "version")
	var major, minor int
	if _, unread := fmt.Sscanf(said, "git version %d.%d", &major, &minor); err == nil &&
		unread == nil && (major < 2 || major == 2 && minor < oldestMinor) {
		err = &task.Problem{Cause: said + " is too old", Try: "install git 2.38 or later"}
	}
	return strings.TrimPrefix(said, "git version "), err
}
