package askcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"temper/internal/cli/console"
	"temper/internal/lazy"
	"temper/internal/task"
	"temper/internal/textfile"
)

// fileLike matches an argument that is meant as a file's name, and not as the text itself.
var fileLike = lazy.Regexp(`^[\w~./-]*[./][\w.-]+$`)

// openSource opens what a command is to read: a file, the arguments themselves, or standard input.
func openSource(
	ctx context.Context, con *console.Console, args []string, file, example string,
) (_ io.ReadCloser, name string, _ error) {
	text := strings.Join(args, " ")
	if _, missing := os.Stat(text); file != "" && text != "" {
		return nil, "", task.Invalid("there is both --file and an argument", "leave one of them out")
	} else if missing == nil || text == "-" || fileLike().MatchString(text) {
		file = text
	}
	opened := con.In
	name = cmp.Or(file, "-")
	switch {
	case name != "-":
		var err error
		opened, err = os.Open(name)
		if err != nil {
			return nil, "", unreadable(name, err)
		}
	case file == "" && text != "":
		return io.NopCloser(strings.NewReader(text)), "the argument", nil
	case file == "" && console.IsTerminal(con.In):
		return nil, "", task.Invalid("there is nothing to read", example)
	default:
		name = "standard input"
	}
	// A read that waits on a pipe cannot be interrupted, but one from this can.
	from, to := io.Pipe()
	stop := context.AfterFunc(ctx, func() { to.CloseWithError(context.Cause(ctx)) })
	go func() {
		defer stop()
		defer opened.Close()
		_, err := io.CopyBuffer(to, struct{ io.Reader }{opened}, make([]byte, 256<<10))
		to.CloseWithError(unreadable(name, err))
	}()
	return from, name, nil
}

func unreadable(name string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return task.Invalid(fmt.Sprintf("cannot read %s: %v", name, failure.Err), "")
	}
	return err
}

// readAll returns the whole text of a source.
func readAll(
	ctx context.Context, con *console.Console, args []string, file, example string, megabytes int,
) (string, error) {
	from, name, err := openSource(ctx, con, args, file, example)
	if err != nil {
		return "", err
	}
	defer from.Close()
	text, err := textfile.Decode(name, from, megabytes)
	if err != nil {
		return "", task.Invalid(err.Error(), "")
	}
	return text, nil
}
