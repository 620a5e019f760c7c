package forge

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// RepoOptions are the settings of a Repo.
type RepoOptions struct {
	Private       bool
	DefaultBranch string // By default main.
}

// A Repo is a repository with all that GitHub keeps beside it.
type Repo struct {
	RepoOptions
	ID                    int64
	Owner, Name, FullName string
	CloneURL              string
	Dir                   string // The bare repository, for a test to read.

	hub          *Server
	pushing      sync.Mutex
	forked       bool
	installation *installation
	roles        map[string]string
	labels       []*Label
	issues       []*Issue
	comments     []*Comment
	reviews      []*Review
	inline       []*ReviewComment
	checkRuns    []*CheckRun
	pushes       []Push
	rules        Rules
	lfs          map[string][]byte
	variables    map[string]string
	orgVariables map[string]string
}

// NewRepo makes the repository "owner/name", with the files in one commit. The owner is its admin.
func (s *Server) NewRepo(fullName string, files Files, options RepoOptions) *Repo {
	defer s.lock()()
	options.DefaultBranch = cmp.Or(options.DefaultBranch, "main")
	r := s.addRepo(fullName, options)
	must(s.git(s.dir, "", "init", "--bare", "--template=", "--initial-branch", r.DefaultBranch, r.Dir))
	r.commit(r.Owner, r.DefaultBranch, "", files)
	return r
}

func (s *Server) addRepo(fullName string, options RepoOptions) *Repo {
	owner, name, _ := strings.Cut(fullName, "/")
	if name == "" || s.repoNamed(owner, name) != nil {
		check(fmt.Errorf("%q is taken, or is not owner/name", fullName))
	}
	r := &Repo{
		RepoOptions: options, ID: s.nextID(), Owner: owner, Name: name, FullName: fullName, hub: s,
		CloneURL: s.URL + "/" + fullName + ".git", roles: map[string]string{strings.ToLower(owner): "admin"},
		lfs: map[string][]byte{},
	}
	r.Dir = filepath.Join(s.dir, fmt.Sprint(r.ID, ".git"))
	s.repos[strings.ToLower(fullName)] = r
	return r
}

func (s *Server) repoNamed(owner, name string) *Repo { return s.repos[strings.ToLower(owner+"/"+name)] }

// Grant gives a person a role: admin, maintain, write, triage, read, or "" to take it away.
func (r *Repo) Grant(login, role string) Person {
	defer r.hub.lock()()
	r.roles[strings.ToLower(login)] = role
	return r.As(login)
}

// role is read for a stranger to a public repository, and none to a private one.
func (r *Repo) role(login string) string {
	if role := r.roles[strings.ToLower(login)]; role != "" {
		return role
	} else if r.Private || isBot(login) {
		return "none"
	}
	return "read"
}

func basicPermission(role string) string {
	return cmp.Or(map[string]string{"maintain": "write", "triage": "read"}[role], role)
}

func (r *Repo) association(login string) string {
	switch {
	case login == r.Owner:
		return "OWNER"
	case r.isCollaborator(login):
		return "COLLABORATOR"
	}
	return "NONE"
}

// SetVariables sets the Actions variables: the repository's own, and those that its organization shares with it.
func (r *Repo) SetVariables(own, organization map[string]string) {
	defer r.hub.lock()()
	r.variables, r.orgVariables = maps.Clone(own), maps.Clone(organization)
}

func (c *call) getRepo() reply {
	return ok(c.repo.show().set(0, "network_count", "subscribers_count"))
}

func (c *call) getPermission() reply {
	if c.token == nil || c.token.Permissions == nil && !c.token.may(c.repo, "contents", "write") {
		return refuse(http.StatusForbidden, "Must have push access to view collaborator permission.")
	}
	login := c.params["username"]
	role := c.repo.role(login)
	return ok(object{
		"permission": basicPermission(role), "role_name": role,
		"user": c.showUser(login).set(role, "role_name"),
	})
}

func (r *Repo) isCollaborator(login string) bool { return r.roles[strings.ToLower(login)] != "" }

func (c *call) isAssignee() reply {
	if role := basicPermission(c.repo.role(c.params["assignee"])); role == "write" || role == "admin" {
		return reply{status: http.StatusNoContent}
	}
	return notFound()
}

func (c *call) listVariables() reply             { return c.showVariables(c.repo.variables) }
func (c *call) listOrganizationVariables() reply { return c.showVariables(c.repo.orgVariables) }

func (c *call) showVariables(variables map[string]string) reply {
	show := func(name string) object {
		return object{"name": name, "value": variables[name]}.set(longAgo, "created_at", "updated_at")
	}
	return ok(object{
		"total_count": len(variables),
		"variables":   pageOf(c, c.perPage(10, 30), slices.Sorted(maps.Keys(variables)), show),
	})
}
