// Package change finds the secrets that a change between two git trees brings in. All that judges, commits or
// pushes work asks it, so they agree on what must not be handed on.
package change

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/lazy"
	"temper/internal/secret"
	"temper/internal/task"
	"temper/internal/textfile"
)

// A Change is the difference between two trees.
type Change struct {
	Repo     git.Repo
	From, To string
	// Committed are commits whose secrets are no news, in whichever file they turn up. From may hold more than those,
	// such as an untracked .env, and its secrets are excused only in the file that has them.
	Committed []string
	// Trusted is true where a person wrote the change, and may excuse a line with the comment gitleaks:allow.
	Trusted bool
}

// A candidate is a secret in a changed file.
type candidate struct {
	leak task.Leak
	// pieces are the secret, or the lines of a key. It is new if any of them is.
	pieces []string
}

// Leaks returns the secrets that the change brings in, in order of file and line.
func (c Change) Leaks(ctx context.Context, masker *secret.Masker) ([]task.Leak, error) {
	var candidates []candidate
	err := c.eachFile(ctx, func(file git.Change, text string) error {
		matches := masker.Leaks(file.Path, text)
		matches = slices.DeleteFunc(matches, func(m secret.Match) bool { return m.Allowed && c.Trusted })
		if len(matches) == 0 {
			return nil
		}
		blobs, err := c.Repo.Blobs(ctx, file.Old)
		before, had := decode(blobs[file.Old.ID]), map[string]bool{}
		for _, m := range masker.Leaks(file.Path, before) {
			for _, piece := range pieces(m, before) {
				had[piece] = true
			}
		}
		for _, m := range matches {
			fresh := slices.DeleteFunc(pieces(m, text), func(piece string) bool { return had[piece] })
			if len(fresh) > 0 {
				leak := task.Leak{File: file.Path, Line: m.Line, What: describe(m)}
				candidates = append(candidates, candidate{leak, fresh})
			}
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("looking for secrets in the change: %w", err)
	}
	old, err := c.committed(ctx, candidates)
	if err != nil {
		return nil, fmt.Errorf("looking for the change's secrets in its base: %w", err)
	}
	var leaks []task.Leak
	for _, one := range candidates {
		if slices.ContainsFunc(one.pieces, func(piece string) bool { return !old[piece] }) {
			leaks = append(leaks, one.leak)
		}
	}
	return slices.Compact(leaks), nil
}

// eachFile shows visit the new text of each file that the change adds or edits.
func (c Change) eachFile(ctx context.Context, visit func(file git.Change, text string) error) error {
	files, err := c.Repo.Diff(ctx, c.From, c.To)
	if err != nil {
		return err
	}
	return c.Repo.EachBlob(ctx, git.After(files), func(i int, contents string) error {
		return visit(files[i], decode(contents))
	})
}

// decode returns a file that was saved as UTF-16 in UTF-8, and any other as it is.
func decode(contents string) string {
	if !strings.HasPrefix(contents, "\xff\xfe") && !strings.HasPrefix(contents, "\xfe\xff") {
		return contents
	}
	text, _ := textfile.Decode("", strings.NewReader(contents), 2*len(contents)>>20+1) // The limit is out of reach.
	return text
}

var keyLine = lazy.Regexp(`(?:\\[nr])?([A-Za-z0-9+/]{40,})`)

// pieces returns copies, which do not keep the whole text alive.
func pieces(m secret.Match, text string) (all []string) {
	if m.Rule != secret.PrivateKey {
		return []string{strings.Clone(text[m.Start:m.End])}
	}
	// Keys of one kind start with the same line.
	for _, line := range keyLine().FindAllStringSubmatch(text[m.Start:m.End], -1) {
		all = append(all, strings.Clone(line[1]))
	}
	return all
}

// committed returns those of the candidates' pieces that some file of the commits has.
func (c Change) committed(ctx context.Context, candidates []candidate) (map[string]bool, error) {
	commits := slices.DeleteFunc(slices.Clone(c.Committed), func(commit string) bool { return commit == "" })
	if len(candidates) == 0 || len(commits) == 0 {
		return nil, nil
	}
	var wanted strings.Builder
	for _, one := range candidates {
		wanted.WriteString(strings.Join(one.pieces, "\n") + "\n")
	}
	grep := []string{
		"grep", "--fixed-strings", "--text", "--only-matching", "-f", "-",
		// Whatever the user's settings say.
		"-h", "--no-line-number", "--no-column", "--no-color", "--no-recurse-submodules",
	}
	out, err := c.Repo.Raw(ctx, wanted.String(), slices.Concat(grep, commits, []string{"--"})...)
	if err != nil && !git.Exited(err, 1) {
		return nil, err
	}
	found := map[string]bool{}
	for piece := range strings.SplitSeq(out, "\n") {
		found[piece] = true
	}
	return found, nil
}

func describe(m secret.Match) string {
	switch {
	case m.Rule != "":
		return "a secret of the kind " + m.Rule
	case m.Variable != "":
		return "the value of the secret " + m.Variable
	}
	return "the value of a stored secret"
}

// Patch returns the change as a patch with its secrets masked, and marked as secret.Masker.MaskPatch does.
func (c Change) Patch(ctx context.Context, masker *secret.Masker) (string, error) {
	patch, err := c.Repo.Patch(ctx, c.From, c.To, false)
	if err != nil {
		return "", err
	}
	masker, err = c.Masker(ctx, masker)
	if err != nil {
		return "", err
	}
	return masker.MaskPatch(patch), nil
}

// Masker returns a masker that also knows the SecretsByContext of all the change's files.
func (c Change) Masker(ctx context.Context, masker *secret.Masker) (*secret.Masker, error) {
	var found []string
	for _, side := range []Change{c, {Repo: c.Repo, From: c.To, To: c.From}} {
		err := side.eachFile(ctx, func(file git.Change, text string) error {
			found = append(found, SecretsByContext(file.Path, text)...)
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("looking for secrets in the change: %w", err)
		}
	}
	return masker.With(found), nil
}

// SecretsByContext returns the values that only a whole file shows to be secrets. A hunk may lack the lines that do,
// so a patch's masker is given those of its files, before and after.
func SecretsByContext(path, text string) (found []string) {
	for _, m := range secret.Find(path, text) {
		if m.Rule == secret.PrivateKey || m.Rule == secret.KubernetesSecret {
			found = append(found, pieces(m, text)...)
		}
	}
	return found
}
