package setup

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"temper/internal/stack"
)

// A Record is what set-up has done in a slot.
type Record struct {
	Installations []Installation
	// Unfinished is what a set-up that failed has made.
	Unfinished []string
	// Leftovers are the files that set-up made, and that the project does not ignore.
	Leftovers []string
	// Copied are the files of the `copy` list.
	Copied []string
}

// An Installation is what one job has made.
type Installation struct {
	ID, Key string
	// Tree is the one that it was made for.
	Tree   string
	Inputs stack.Inputs
	// Products are the untracked files and folders in the checkout, and Overlays the folders within OverlaysDir.
	Products, Overlays []string
	// Seal sums up its files as they were made, in a checkout that is Sealed.
	Seal string
}

// Foreign returns the untracked files that are no one's work.
func (r Record) Foreign() []string { return slices.Concat(r.Leftovers, r.Copied) }

// Kept returns the untracked paths that are to stay from one tree to the next.
func (r Record) Kept() []string {
	paths := slices.Clone(r.Copied)
	for _, installation := range r.Installations {
		paths = append(paths, installation.Products...)
	}
	return paths
}

// ReadRecord returns a slot's. Where there is none that can be read, all is set up anew.
func ReadRecord(slot string) Record {
	var record Record
	if text, err := os.ReadFile(filepath.Join(slot, "setup")); err != nil || json.Unmarshal(text, &record) != nil {
		return Record{}
	}
	return record
}

func (r Record) write(slot string) error {
	text, err := json.Marshal(r)
	if err == nil {
		err = renameio.WriteFile(filepath.Join(slot, "setup"), text, 0o600)
	}
	if err != nil {
		return fmt.Errorf("note what set-up has made: %w", err)
	}
	return nil
}
