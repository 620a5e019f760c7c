package forge

import (
	"fmt"
	"maps"
	"net/url"
	"strings"
	"time"
)

// An object is JSON as GitHub sends it. The show methods give each the fields that the description requires.
type object map[string]any

const longAgo = "2020-01-01T00:00:00Z"

func (o object) with(more object) object {
	maps.Copy(o, more)
	return o
}

// set gives one value to each of the keys.
func (o object) set(value any, keys ...string) object {
	for _, key := range keys {
		o[key] = value
	}
	return o
}

// links adds NAME_url, below base, for each of the names.
func (o object) links(base string, names ...string) object {
	for _, name := range names {
		o[name+"_url"] = base + "/" + name
	}
	return o
}

func orNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func stamp(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Format(time.RFC3339))
}

func nodeID(kind string, id int64) string { return fmt.Sprintf("%s_%x", kind, id) }

func identity(kind string, id int64) object { return object{"id": id, "node_id": nodeID(kind, id)} }

func hrefs(to string, names ...string) object { return object{}.set(object{"href": to}, names...) }

func isBot(login string) bool { return strings.HasSuffix(login, "[bot]") }

func (s *Server) accountID(login string) int64 {
	key := strings.ToLower(login)
	if s.accounts[key] == 0 {
		s.accounts[key] = int64(1001 + len(s.accounts))
	}
	return s.accounts[key]
}

func (s *Server) showUser(login string) object {
	kind, path := "User", "/"+url.PathEscape(login)
	if isBot(login) {
		kind = "Bot"
	}
	return identity("U", s.accountID(login)).
		with(object{
			"login": login, "type": kind, "url": s.API + "/users" + path, "html_url": s.URL + path,
			"gravatar_id": "", "site_admin": false,
		}).links(s.API+"/users"+path, "avatar", "events", "followers", "following", "gists", "organizations",
		"received_events", "repos", "starred", "subscriptions")
}

func (s *Server) appID(slug string) int64 {
	switch slug {
	case s.slug:
		return AppID
	case "github-actions":
		return actionsAppID
	}
	return s.accountID(slug)
}

func (s *Server) showApp(slug string) object {
	return identity("A", s.appID(slug)).with(object{
		"slug": slug, "name": slug, "client_id": "Iv1." + slug, "owner": s.showUser("app-owner"),
		"description": nil, "permissions": s.options.Permissions,
		"events": append([]string{}, s.options.Events...),
	}).set(s.URL+"/apps/"+slug, "html_url", "external_url").set(longAgo, "created_at", "updated_at")
}

func (s *Server) showInstallation(in *installation) object {
	// The description wants an account to be both a user and an enterprise.
	account := s.showUser(in.account).set(in.account, "name", "slug").set(longAgo, "created_at", "updated_at")
	return object{
		"id": in.id, "app_id": AppID, "app_slug": s.slug, "account": account, "target_id": account["id"],
		"target_type": "User", "repository_selection": "selected",
		"permissions": s.options.Permissions, "events": append([]string{}, s.options.Events...),
		"html_url": fmt.Sprint(s.URL, "/settings/installations/", in.id),
	}.links(fmt.Sprint(s.API, "/app/installations/", in.id), "access_tokens", "repositories").
		set(nil, "single_file_name", "suspended_by", "suspended_at").set(longAgo, "created_at", "updated_at")
}

func (r *Repo) api(format string, args ...any) string {
	return r.hub.API + "/repos/" + r.FullName + fmt.Sprintf(format, args...)
}

func (r *Repo) web(format string, args ...any) string {
	return r.hub.URL + "/" + r.FullName + fmt.Sprintf(format, args...)
}

func (r *Repo) showBrief() object {
	return identity("R", r.ID).with(object{"name": r.Name, "full_name": r.FullName, "private": r.Private})
}

func (r *Repo) show() object {
	return r.showBrief().with(object{
		"owner": r.hub.showUser(r.Owner), "fork": r.forked, "default_branch": r.DefaultBranch,
		"url": r.api(""), "html_url": r.web(""), "has_issues": true,
	}).links(r.api(""), "archive", "assignees", "blobs", "branches", "collaborators", "comments", "commits", "compare",
		"contents", "contributors", "deployments", "downloads", "events", "forks", "git_commits", "git_refs",
		"git_tags", "hooks", "issue_comment", "issue_events", "issues", "keys", "labels", "languages", "merges",
		"milestones", "notifications", "pulls", "releases", "stargazers", "statuses", "subscribers", "subscription",
		"tags", "teams", "trees").
		set(r.CloneURL, "clone_url", "git_url", "ssh_url", "svn_url").
		set(nil, "description", "homepage", "language", "mirror_url", "license").
		set(false, "has_downloads", "has_projects", "has_wiki", "has_pages", "has_discussions", "archived", "disabled").
		set(0, "forks", "forks_count", "open_issues", "open_issues_count", "size", "stargazers_count", "watchers",
			"watchers_count").
		set(longAgo, "pushed_at", "created_at", "updated_at")
}

// authored returns the fields that issues and comments have in common.
func (r *Repo) authored(kind string, id int64, author string, created, updated time.Time) object {
	return identity(kind, id).with(object{
		"user": r.hub.showUser(author), "author_association": r.association(author),
		"created_at": stamp(created), "updated_at": stamp(updated),
	})
}

func (r *Repo) showLabel(l *Label) object {
	return identity("LA", l.id).with(object{
		"name": l.Name, "color": l.Color, "description": l.Description, "default": false,
		"url": r.api("/labels/%s", url.PathEscape(l.Name)),
	}).set(nil, "archived_at", "archived_by")
}

func (i *Issue) showLabels() []object {
	return each(i.Labels, func(name string) object { return i.repo.showLabel(i.repo.label(name)) })
}

func (i *Issue) state() string {
	if i.Closed {
		return "closed"
	}
	return "open"
}

func (i *Issue) web() string {
	if i.IsPull {
		return i.repo.web("/pull/%d", i.Number)
	}
	return i.repo.web("/issues/%d", i.Number)
}

func (i *Issue) issueURL() string { return i.repo.api("/issues/%d", i.Number) }
func (i *Issue) pullURL() string  { return i.repo.api("/pulls/%d", i.Number) }

func (i *Issue) showCommon(kind string) object {
	return i.repo.authored(kind, i.id, i.Author, i.created, i.updated).with(object{
		"number": i.Number, "title": i.Title, "body": orNull(i.Body), "state": i.state(),
		"closed_at": stamp(i.closed), "locked": false, "labels": i.showLabels(), "html_url": i.web(),
	}).set(nil, "assignee", "milestone")
}

func (i *Issue) show() object {
	o := i.showCommon("I").with(object{
		"url": i.issueURL(), "repository_url": i.repo.api(""), "comments": len(i.comments()),
	}).links(i.issueURL(), "comments", "events", "labels")
	if i.IsPull {
		o["draft"], o["pull_request"] = i.Draft, object{
			"url": i.pullURL(), "html_url": i.web(), "diff_url": i.web() + ".diff",
			"patch_url": i.web() + ".patch",
		}
	} else {
		total, closed := len(i.children), len(filter(i.children, func(child *Issue) bool { return child.Closed }))
		o["sub_issues_summary"] = object{
			"total": total, "completed": closed, "percent_completed": 100 * closed / max(total, 1),
		}
	}
	if i.parent != nil {
		o["parent_issue_url"] = i.parent.issueURL()
	}
	return o
}

func (r *Repo) showBranch(name, sha string) object {
	return object{
		"label": r.Owner + ":" + name, "ref": name, "sha": sha, "repo": r.show(),
		"user": r.hub.showUser(r.Owner),
	}
}

func (i *Issue) showListedPull() object {
	return i.showCommon("PR").with(object{
		"url": i.pullURL(), "issue_url": i.issueURL(), "draft": i.Draft,
		"head": i.HeadRepo.showBranch(i.Head, i.HeadSHA), "base": i.repo.showBranch(i.Base, i.BaseSHA),
		"_links": hrefs(i.pullURL(), "comments", "commits", "statuses", "html", "issue", "review_comments",
			"review_comment", "self"),
	}).links(i.pullURL(), "comments", "commits", "diff", "patch", "review_comment", "review_comments", "statuses").
		set(nil, "merge_commit_sha", "auto_merge").set(i.mergedAt(), "merged_at")
}

func (i *Issue) showPull() object {
	return i.showListedPull().with(object{
		"commits": i.size.commits, "changed_files": i.size.files, "additions": i.size.additions,
		"deletions": i.size.deletions, "comments": len(i.comments()),
		"review_comments": len(i.reviewComments()), "mergeable_state": "unknown",
	}).set(nil, "mergeable", "merged_by").set(false, "maintainer_can_modify").set(i.Merged, "merged")
}

func (c *Comment) show() object {
	r := c.issue.repo
	return r.authored("IC", c.ID, c.Author, c.created, c.updated).with(object{
		"body": c.Body, "url": r.api("/issues/comments/%d", c.ID), "issue_url": c.issue.issueURL(),
		"html_url": fmt.Sprint(c.issue.web(), "#issuecomment-", c.ID),
	})
}

func (v *Review) show() object {
	r := v.pull.repo
	return identity("PRR", v.ID).with(object{
		"user": r.hub.showUser(v.Author), "author_association": r.association(v.Author), "body": v.Body,
		"state": v.State, "commit_id": v.Commit, "submitted_at": stamp(v.submitted),
		"pull_request_url": v.pull.pullURL(),
		"html_url":         fmt.Sprint(v.pull.web(), "#pullrequestreview-", v.ID),
		"_links":           hrefs(v.pull.web(), "html", "pull_request"),
	})
}

func (c *ReviewComment) show() object {
	v, r := c.review, c.review.pull.repo
	o := r.authored("PRRC", c.ID, c.Author, v.submitted, v.submitted).with(object{
		"body": c.Body, "path": c.Path, "side": c.Side, "diff_hunk": c.hunk,
		"original_line": c.originalLine, "commit_id": v.Commit, "original_commit_id": v.Commit,
		"pull_request_review_id": v.ID, "url": r.api("/pulls/comments/%d", c.ID),
		"pull_request_url": v.pull.pullURL(), "html_url": fmt.Sprint(v.pull.web(), "#discussion_r", c.ID),
		"_links": hrefs(v.pull.web(), "self", "html", "pull_request"),
	})
	if !c.Outdated {
		o["line"], o["start_line"], o["commit_id"] = c.Line, orNull(c.StartLine), v.pull.HeadSHA
	}
	if c.replyTo != 0 {
		o["in_reply_to_id"] = c.replyTo
	}
	return o
}

func (run *CheckRun) show() object {
	r, self := run.repo, run.repo.api("/check-runs/%d", run.ID)
	branch := func(name, sha string) object {
		return object{"ref": name, "sha": sha, "repo": object{"id": r.ID, "name": r.Name, "url": r.api("")}}
	}
	suite := object{"id": run.ID, "head_sha": run.HeadSHA}
	pulls := []object{}
	for _, i := range r.issues {
		if i.HeadRepo == r && !i.Closed && i.HeadSHA == run.HeadSHA { // GitHub leaves out those from forks.
			pulls = append(pulls, object{
				"id": i.id, "number": i.Number, "url": i.pullURL(), "head": branch(i.Head, i.HeadSHA),
				"base": branch(i.Base, i.BaseSHA),
			})
			suite["head_branch"] = i.Head
		}
	}
	return identity("CR", run.ID).with(object{
		"name": run.Name, "head_sha": run.HeadSHA, "status": run.Status, "conclusion": orNull(run.Conclusion),
		"url": self, "html_url": r.web("/runs/%d", run.ID), "details_url": orNull(run.Details),
		"external_id": run.ExternalID, "started_at": stamp(run.started), "completed_at": stamp(run.completed),
		"check_suite": suite, "app": r.hub.showApp(run.App), "pull_requests": pulls,
		"output": object{
			"title": orNull(run.Title), "summary": orNull(run.Summary), "text": orNull(run.Text),
			"annotations_count": len(run.Annotations),
		}.links(self, "annotations"),
	})
}
