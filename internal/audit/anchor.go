package audit

import (
	"os"

	"github.com/google/renameio/v2"
)

// An Anchor is what a chain needs beside its entries: the key, and the head as it is in its file.
type Anchor struct {
	Key  string `json:"key"`
	Head string `json:"head"`
}

// Anchor returns the chain's. A head that is not genuine is left out, which shows as the same fault.
func (c Chain) Anchor() (a Anchor, err error) {
	err = c.withHead(func(key []byte, head *Link, _ *os.File) error {
		a.Key = string(key)
		if head != nil {
			a.Head = string(headText(key, *head))
		}
		return nil
	})
	return a, err
}

// Adopt gives a folder that is not in use another chain's anchor.
func (c Chain) Adopt(a Anchor) error {
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	if err := renameio.WriteFile(c.headFile(), []byte(a.Head), 0o600); err != nil {
		return err
	}
	return renameio.WriteFile(c.keyFile(), []byte(a.Key), 0o600)
}
