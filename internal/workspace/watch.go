package workspace

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
)

const (
	// largeIndex is the size of an index, in bytes, from which its folder is watched: about 2,000 files.
	largeIndex = 200 << 10
	// maxScope is the most paths that git is given to look at. It compares each with every file that it knows.
	maxScope = 32
)

// A watch spares a large checkout from being looked at whole after each turn and each check.
// It knows where anything has happened since it began; once the whole folder has been brought in
// line with its index after that, only those places can differ. Its zero value knows nothing.
type watch struct {
	mu      sync.Mutex
	changes *changeLog
	touched pathSet
	settled bool
}

func (c checkout) isLarge() bool {
	index, err := os.Stat(c.Index)
	return err == nil && index.Size() >= largeIndex
}

// begin starts to watch a checkout in the background, if that is worth it and has not been done.
func (w *watch) begin(c checkout) {
	w.mu.Lock()
	if !c.isLarge() || w.touched != nil {
		w.mu.Unlock()
		return
	}
	w.touched = pathSet{".git": true} // No paths at all would mean all of them to git.
	go func() {
		defer w.mu.Unlock()
		w.changes = logChanges(c.WorkTree, c.stacks, w.touched)
	}()
}

// narrow returns the checkout with its view narrowed to the places that can differ from its index.
func (w *watch) narrow(c checkout) checkout {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.settled {
		return c
	}
	w.changes.drain(w.touched)
	// Too many places give way to the folders that hold them, the deepest first.
	for depth := 32; len(w.touched) > maxScope; depth-- {
		for _, name := range slices.Collect(maps.Keys(w.touched)) {
			if strings.Count(name, "/") >= depth {
				delete(w.touched, name)
				w.touched[path.Dir(name)] = true
			}
		}
	}
	if !w.touched["."] {
		c.scope = slices.Sorted(maps.Keys(w.touched))
	}
	return c
}

// settle runs something that leaves the folder in line with its index, on as little of it as will do.
func (w *watch) settle(c checkout, align func(checkout) error) error {
	err := align(w.narrow(c))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.settled = err == nil && w.changes != nil
	return err
}

func (w *watch) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.changes != nil {
		w.changes.close()
	}
}
