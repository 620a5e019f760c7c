package git

import "os"

// newStream returns a file with no name.
func newStream() (*os.File, error) {
	file, err := os.CreateTemp("", "temper-git-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
