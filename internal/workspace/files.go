package workspace

import (
	"context"
	"path"
	"slices"
	"strings"

	"temper/internal/git"
)

// Files returns the paths of the user's files that are not ignored, from the project's top.
// One that git knows may have gone.
func (p *Project) Files(ctx context.Context) ([]string, error) {
	view := p
	if !p.InGit {
		rehearsal, forget, err := p.Rehearsal()
		if err != nil {
			return nil, err
		}
		defer forget()
		view = rehearsal
	}
	args := withoutLitter(p.Stacks, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
	paths, err := view.Repo.List(ctx, args...)
	return slices.DeleteFunc(paths, func(name string) bool { return strings.HasSuffix(name, "/") }), err
}

// Ignored returns those of the paths, from the folder that the user is in, that git ignores.
// Where git cannot tell, that is none.
func (p *Project) Ignored(ctx context.Context, paths []string) []string {
	return ignoredOf(ctx, p.Repo, p.From, paths)
}

func ignoredOf(ctx context.Context, repo git.Repo, from string, paths []string) []string {
	var asked strings.Builder
	for _, name := range paths {
		asked.WriteString("./" + name + "\x00") // So that none is read as a pathspec's magic.
	}
	out, _ := repo.Raw(ctx, asked.String(), "--no-literal-pathspecs", "-C", from, "check-ignore", "-z", "--stdin")
	var ignored []string
	for name := range strings.SplitSeq(out, "\x00") {
		if name != "" {
			ignored = append(ignored, strings.TrimPrefix(name, "./"))
		}
	}
	return ignored
}

// allIgnored lists the ignored paths of a checkout. A folder that is ignored whole is one path.
func allIgnored(ctx context.Context, repo git.Repo) ([]string, error) {
	return repo.List(ctx, "ls-files", "-z", "--others", "--ignored", usersRules, "--directory")
}

// unseen lists what git does not look at in the user's checkout and its submodules: ignored paths, flagged files,
// and the git directories of untracked repositories.
func (c checkout) unseen(ctx context.Context) ([]string, error) {
	c.Index = ""
	paths, err := allIgnored(ctx, c.Repo)
	if err != nil {
		return nil, err
	}
	untracked, err := c.added(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range untracked {
		if strings.HasSuffix(name, "/") {
			paths = append(paths, name+".git")
		}
	}
	flagged, err := c.flagged(ctx)
	if err != nil {
		return nil, err
	}
	for _, set := range flagged {
		for name := range set {
			paths = append(paths, name)
		}
	}
	subs, err := c.submodules(ctx, func() (string, error) {
		head, err := c.Resolve(ctx, "HEAD")
		if err != nil {
			return "", err
		}
		return c.TreeOf(ctx, head)
	})
	if err != nil {
		return nil, err
	}
	for _, sub := range subs {
		inner, err := sub.unseen(ctx)
		if err != nil {
			return nil, err
		}
		for _, name := range inner {
			paths = append(paths, path.Join(sub.link.Path, name))
		}
	}
	return paths, nil
}
