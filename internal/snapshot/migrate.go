package snapshot

import (
	"context"
	"strings"

	"temper/internal/git"
)

// movedEnding is given to a ref from the user's repository whose name the store has for something else.
const movedEnding = "-moved"

// An EarlierRef is one under refs/temper in the user's repository, where the first release kept its snapshots.
type EarlierRef struct {
	// Task is empty in a submodule, whose refs are named after their commits.
	Task string

	ref, name, id string
	isTree        bool
}

// EarlierRefs lists those of a repository.
func EarlierRefs(ctx context.Context, user git.Repo) ([]EarlierRef, error) {
	out, err := user.Raw(ctx, "", "for-each-ref", "--format=%(objectname) %(objecttype) %(refname)", refPrefix)
	var refs []EarlierRef
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		r := EarlierRef{id: fields[0], isTree: fields[1] == "tree", ref: fields[2]}
		if task, name, found := strings.Cut(strings.TrimPrefix(r.ref, refPrefix), "/"); found {
			r.Task, r.name = task, name
		}
		refs = append(refs, r)
	}
	return refs, err
}

// Move takes refs out of the user's repository, once the store has all that they kept. heads has the commit that
// each task started on. It may be run again after a crash.
func (s *Store) Move(ctx context.Context, refs []EarlierRef, heads map[string]string) error {
	out, err := s.own.Raw(ctx, "", "for-each-ref", "--format=%(refname) %(objectname)", refPrefix)
	if err != nil {
		return err
	}
	has := map[string]string{}
	for line := range strings.Lines(out) {
		name, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		has[name] = id
	}
	var h objectSet
	var deletions []string
	for _, r := range refs {
		deletions = append(deletions, "delete "+r.ref+"\x00"+r.id)
		if id := has[r.ref]; id != "" && id != r.id {
			r.name += movedEnding
		}
		switch {
		case r.Task == "":
			h.addCommit(submodulePrefix+r.id, r.id)
		case r.isTree || isChain(r.name):
			h.whole = append(h.whole, r.id)
			h.updates = append(h.updates, setRef(ref(r.Task, r.name), r.id))
		default:
			since, _ := s.View.Resolve(ctx, heads[r.Task]+"^{commit}")
			if err := s.addHistory(ctx, &h, r.Task, r.name, r.id, since); err != nil {
				return err
			}
		}
	}
	if err := s.hold(ctx, h); err != nil {
		return err
	}
	return s.user.Each(ctx, deletions, "update-ref", "-z", "--stdin")
}
