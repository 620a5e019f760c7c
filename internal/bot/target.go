package bot

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"temper/internal/git"
	"temper/internal/github"
	"temper/internal/lazy"
	"temper/internal/task"
)

// subjectPattern has a repository's address or its name, if there is one, and then the number.
var subjectPattern = lazy.Regexp(
	`^(?:(https?://[^/]+/[^/]+/[^/]+)/(?:issues|pull)/|((?:[^/#]+/){1,2}[^/#]+)#|#?)(\d{1,9})(?:[/?#].*)?$`)

// A target is the issue or pull request that an errand is about.
type target struct {
	github.Location
	number int
	// checkout is the user's repository, where that is a clone of the same one on the same host.
	checkout git.Repo
}

// findTarget works out what an errand means. The repository, with its host, is the first that is named of these:
// the subject's, the errand's, GH_REPO, the workflow's and the origin of the checkout.
func findTarget(ctx context.Context, hosts github.Hosts, dir string, e Errand) (t target, _ error) {
	parts := subjectPattern().FindStringSubmatch(strings.TrimSpace(e.Subject))
	if parts == nil {
		const forms = "a number, OWNER/REPO#NUMBER or the address of an issue or pull request"
		return t, task.Invalid(fmt.Sprintf("%q is not %s", e.Subject, forms), "")
	}
	t.number, _ = strconv.Atoi(parts[3]) // The pattern allows nine digits.
	here, origin := checkout(ctx, hosts, dir)
	named, workflow := cmp.Or(parts[1], parts[2], e.Repo, hosts.Env["GH_REPO"]), hosts.Env["GITHUB_REPOSITORY"]
	found := origin.Name != github.Name{}
	switch {
	case named != "":
		t.Location, found = hosts.Locate(ctx, named)
	case workflow != "":
		t.Location, found = hosts.Locate(ctx, workflow)
		t.Host = hosts.Configured()
	default:
		t.Location = origin
	}
	if !found {
		const try = "run this in a clone of it, or pass --repo [HOST/]OWNER/REPO"
		return t, task.Invalid("there is no telling which repository is meant", try)
	}
	if e.Repo != "" {
		flagged, _ := hosts.Locate(ctx, e.Repo)
		t.Host = cmp.Or(t.Host, flagged.Host)
		if !t.Name.Is(flagged.Name.String()) || cmp.Or(flagged.Host, t.Host) != t.Host {
			return t, task.Invalid("--repo names another repository than "+e.Subject, "leave --repo out")
		}
	}
	sameName := t.Name.Is(origin.Name.String())
	if sameName {
		t.Host = cmp.Or(t.Host, hosts.Chosen(), origin.Host)
	}
	t.Host = cmp.Or(t.Host, hosts.Default())
	if sameName && cmp.Or(origin.Host, hosts.Default()) == t.Host {
		t.checkout = here
	}
	return t, nil
}

// checkout returns the repository that the user is in, and where its origin is. A shallow one is of no use, and gives
// only its origin.
func checkout(ctx context.Context, hosts github.Hosts, dir string) (git.Repo, github.Location) {
	repo := git.Repo{WorkTree: dir, Env: hosts.Env}
	// Outside a repository, or without an origin, these fail and give nothing.
	out, _ := repo.Run(ctx,
		"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--is-shallow-repository")
	remote, _ := repo.Run(ctx, "config", "remote.origin.url")
	// An insteadOf setting expands a short form. It may also swap a web address for a mirror's, which is not meant.
	if remote != "" && !strings.HasPrefix(remote, "http") {
		remote, _ = repo.Run(ctx, "remote", "get-url", "origin")
	}
	origin, found := hosts.LocateRemote(ctx, remote)
	lines := strings.Split(out, "\n")
	switch {
	case len(lines) != 3 || !found:
		return git.Repo{}, github.Location{}
	case lines[2] == "true":
		return git.Repo{}, origin
	}
	return git.Repo{WorkTree: lines[0], GitDir: lines[1], Env: hosts.Env}, origin
}
