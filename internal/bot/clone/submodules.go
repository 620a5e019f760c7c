package clone

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/forge"
	"temper/internal/git"
)

// maxDepth bounds submodules within submodules.
const maxDepth = 4

// FetchSubmodules gets a commit's submodules, each into a repository where a checkout would have it. One that cannot
// be had stays empty. Their addresses are those of the commit trusted. With signIn, one on the same server
// gets the token.
func (c *Clone) FetchSubmodules(ctx context.Context, commit, trusted string, signIn bool) error {
	return c.fetchSubmodules(ctx, commit, trusted, signIn, maxDepth)
}

func (c *Clone) fetchSubmodules(ctx context.Context, commit, trusted string, signIn bool, depth int) (failures error) {
	// It fails where there is no such file.
	listed, _ := c.List(ctx, "config", "--null", "--blob", trusted+":.gitmodules", "--list")
	settings := map[string]string{}
	for _, setting := range listed {
		key, value, _ := strings.Cut(setting, "\n")
		settings[key] = value
	}
	for key, path := range settings {
		section, isPath := strings.CutSuffix(key, ".path")
		isInGit := slices.Contains(strings.Split(strings.ToLower(path), "/"), ".git")
		if !isPath || !filepath.IsLocal(path) || isInGit || depth == 0 {
			continue
		}
		links, err := c.Entries(ctx, commit, "--", path)
		if err == nil && len(links) == 1 && links[0].Mode == git.ModeSubmodule {
			err = c.fetchSubmodule(ctx, links[0], trusted, settings[section+".url"], signIn, depth)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("the submodule %s was not fetched: %w", path, err))
		}
	}
	return failures
}

func (c *Clone) fetchSubmodule(
	ctx context.Context, link git.Entry, trusted, address string, signIn bool, depth int,
) (err error) {
	sub := *c
	var isBeside bool
	sub.URL, isBeside, err = c.resolve(address)
	if err != nil {
		return err
	}
	signIn = signIn && isBeside
	// A pull request can link to any commit of the submodule's, so the addresses in that are not to be trusted.
	trustedLink, _ := c.Run(ctx, "rev-parse", "--quiet", "--verify", trusted+":"+link.Path)
	return c.WithLock(ctx, "submodules", func() error {
		sub.Repo, err = git.Init(ctx, c.Env, filepath.Join(c.WorkTree, link.Path))
		if err != nil {
			return err
		}
		err = sub.fetchLinked(ctx, link.ID, signIn)
		if err == nil && trustedLink != "" {
			err = sub.fetchLinked(ctx, trustedLink, signIn)
			return errors.Join(err, sub.fetchSubmodules(ctx, link.ID, trustedLink, signIn, depth-1))
		}
		// A repository without the commit could not be checked out at all.
		if has, _ := sub.Run(ctx, "for-each-ref", "--count=1"); has == "" {
			err = errors.Join(err, os.RemoveAll(sub.GitDir))
		}
		return err
	})
}

// fetchLinked gets a submodule's commit, unless it is there.
func (c *Clone) fetchLinked(ctx context.Context, commit string, signIn bool) (err error) {
	args := git.Fetch(c.URL, commit+":refs/temper-remote/"+commit)
	switch {
	case c.Has(ctx, commit):
	case signIn:
		_, err = c.runSignedIn(ctx, c.URL, args...)
	default:
		repo := c.Repo
		repo.Env, repo.Config = repo.Env.With(giveUpIfStalled()), []string{"credential.helper="}
		_, err = repo.Transfer(ctx, args...)
	}
	return err
}

// resolve returns where a submodule can be had over HTTP, and whether that is on the same server.
func (c *Clone) resolve(address string) (_ string, isBeside bool, _ error) {
	own, err := url.Parse(c.URL)
	if err != nil {
		return "", false, err
	}
	if strings.HasPrefix(address, "../") || strings.HasPrefix(address, "./") {
		return own.JoinPath(address).String(), true, nil
	}
	switch at, valid := forge.ParseRemote(address); {
	case valid && (at.Host == own.Host || at.Scheme == "ssh" && at.Host == own.Hostname()):
		return own.JoinPath("../..", at.Name.String()+".git").String(), true, nil
	case valid && at.Scheme == "ssh":
		host := url.URL{Scheme: "https", Host: at.Host}
		return host.JoinPath(at.Prefix, at.Name.String()+".git").String(), false, nil
	case at.Scheme == "https":
		return address, false, nil
	}
	return "", false, fmt.Errorf("%s is neither on this server nor an https address", address)
}
