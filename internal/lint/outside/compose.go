package outside

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"temper/internal/lazy"
)

// composeLacks matches what comes from the variables, files and network that only the copy lacks.
var composeLacks = lazy.Regexp(`(?i)not found|no such file|required variable|variable is not set|` +
	`not a docker command|unknown (shorthand )?flag|unknown command|git |oci://`)

// composeProject returns a file that Compose reads by itself, together with any override beside it.
func composeProject(file string) string {
	if stem := strings.TrimSuffix(path.Base(file), path.Ext(file)); stem == "compose" || stem == "docker-compose" {
		return file
	}
	return ""
}

// checkCompose has Compose load a project. Its user may lay further files over that, so a failure is only a warning.
func checkCompose(ctx context.Context, j *job) ([]diagnostic, error) {
	args := []string{"config", "--quiet"}
	if j.inv.Tool == "docker" {
		args = slices.Insert(args, 0, "compose")
	}
	said, exit, err := j.call(ctx, nil, args...)
	if err != nil || exit == 0 {
		return nil, err
	}
	said = strings.TrimSpace(said)
	last := said[strings.LastIndex(said, "\n")+1:]
	if composeLacks().MatchString(said) {
		return nil, errors.New(last)
	}
	return []diagnostic{{severity: brokenHere, message: last}}, nil
}
