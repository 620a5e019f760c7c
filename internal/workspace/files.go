package workspace

import (
	"context"
	"slices"
	"strings"
)

// Files returns the paths of the user's files that are not ignored, from the project's top. One that git knows may have gone.
func (p *Project) Files(ctx context.Context) ([]string, error) {
	view := p
	if !p.InGit {
		rehearsal, forget, err := p.Rehearsal(ctx)
		if err != nil {
			return nil, err
		}
		defer forget()
		view = rehearsal
	}
	paths, err := view.Repo.List(ctx, withoutLitter("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")...)
	return slices.DeleteFunc(paths, func(name string) bool { return strings.HasSuffix(name, "/") }), err
}

// Ignored returns those of the paths, from the folder that the user is in, that git ignores. Where git cannot tell, that is none.
func (p *Project) Ignored(ctx context.Context, paths []string) []string {
	var asked strings.Builder
	for _, name := range paths {
		asked.WriteString("./" + name + "\x00") // So that none is read as a pathspec's magic.
	}
	out, _ := p.Repo.Raw(ctx, asked.String(), "--no-literal-pathspecs", "-C", p.From, "check-ignore", "-z", "--stdin")
	var ignored []string
	for name := range strings.SplitSeq(out, "\x00") {
		if name != "" {
			ignored = append(ignored, strings.TrimPrefix(name, "./"))
		}
	}
	return ignored
}

// allIgnored lists the ignored paths of the user's checkout. A folder that is ignored whole is one path.
func (p *Project) allIgnored(ctx context.Context) ([]string, error) {
	return p.Repo.List(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
}
