// Package textfile reads the files that people write, however their editors saved them, within a limit of size.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"temper/internal/task"
)

// ReadFS reads a file of up to 1 MB that a person wrote, however their editor saved it.
func ReadFS(files fs.FS, name string) (string, error) {
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return Decode(name, file, 1)
}

// Read is ReadFS for a file that the user has named, with an error that is ready to show.
func Read(name string, megabytes int) (text string, err error) {
	file, err := os.Open(name)
	if err == nil {
		defer file.Close()
		text, err = Decode(name, file, megabytes)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot read %s: %w", name, failure.Err)
	}
	if err != nil {
		return "", task.Invalid(err.Error(), "")
	}
	return text, nil
}

// Decode returns up to so many megabytes as UTF-8, with no byte-order mark and with Unix line ends.
func Decode(name string, file io.Reader, megabytes int) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())),
		int64(megabytes)<<20+1))
	if len(text) > megabytes<<20 {
		return "", fmt.Errorf("%s is larger than the limit of %d MB", name, megabytes)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), err
}
