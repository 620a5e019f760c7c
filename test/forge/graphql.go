package forge

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

type graphVariables struct {
	Owner, Name, After, ID string
	Number, First          int
}

// graphQL knows a few operations, and tells them apart by a word of the query.
func (c *call) graphQL() reply {
	if refusal, refused := c.authorize(needs(needsToken)); refused {
		return refusal
	}
	var ask struct {
		Query     string
		Variables graphVariables
	}
	c.decode(&ask)
	switch {
	case strings.Contains(ask.Query, "reviewThreads"):
		return c.reviewThreads(ask.Query, ask.Variables)
	case strings.Contains(ask.Query, "markPullRequestReadyForReview"):
		return c.setDraft(ask.Variables.ID, false)
	case strings.Contains(ask.Query, "convertPullRequestToDraft"):
		return c.setDraft(ask.Variables.ID, true)
	case strings.Contains(ask.Query, "resolveReviewThread"):
		return c.resolveThread(ask.Variables.ID)
	case strings.Contains(ask.Query, "addReaction"):
		return c.reactToReview(ask.Query, ask.Variables.ID)
	case strings.Contains(ask.Query, "viewer"):
		return ok(object{"data": object{"viewer": object{"login": c.token.Login}}})
	}
	c.fault("GraphQL is not served for %q", ask.Query)
	return graphError("UNPROCESSABLE", "Unknown operation")
}

// graphError comes with a 200, as all of GraphQL's do.
func graphError(kind, message string) reply {
	return reply{http.StatusOK, object{"data": nil, "errors": []object{{"type": kind, "message": message}}}}
}

var firstThreads = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`reviewThreads\s*\([^)]*first:\s*(\d+)`)
})

func (c *call) reviewThreads(query string, v graphVariables) reply {
	if match := firstThreads().FindStringSubmatch(query); match != nil {
		v.First, _ = strconv.Atoi(match[1])
	}
	if v.First < 1 || v.First > 100 {
		return graphError("EXCESSIVE_PAGINATION", "The `reviewThreads` connection needs a `first` of 1 to 100.")
	}
	r := c.repoNamed(v.Owner, v.Name)
	if r == nil || !c.token.may(r, "pull_requests", "read") {
		return graphError("NOT_FOUND", "Could not resolve to a Repository with the name '"+v.Owner+"/"+v.Name+"'.")
	}
	pull := r.numbered(v.Number)
	if pull == nil || !pull.IsPull {
		return graphError("NOT_FOUND",
			"Could not resolve to a PullRequest with the number of "+strconv.Itoa(v.Number)+".")
	}
	threads := pull.threads()
	start, _ := strconv.Atoi(strings.TrimPrefix(v.After, "cursor"))
	start = min(start, len(threads))
	end := min(start+min(v.First, cmp.Or(c.options.PageSize, 100)), len(threads))
	nodes := each(threads[start:end], func(t Thread) object {
		id := t.Comments[0].ID // A BigInt is sent as a string.
		return object{
			"id": nodeID("PRRT", id), "isResolved": t.Resolved,
			"comments": object{"nodes": []object{{"databaseId": id, "fullDatabaseId": strconv.FormatInt(id, 10)}}},
		}
	})
	info := object{"hasNextPage": end < len(threads), "endCursor": nil}
	if end > start {
		info["endCursor"] = "cursor" + strconv.Itoa(end)
	}
	shown := object{"reviewThreads": object{"pageInfo": info, "nodes": nodes}}
	return ok(object{"data": object{"repository": object{"pullRequest": shown}}})
}

func (c *call) setDraft(id string, draft bool) reply {
	for _, r := range c.repos {
		pull := find(r.issues, func(i *Issue) bool { return i.IsPull && nodeID("PR", i.id) == id })
		if pull == nil {
			continue
		} else if !c.token.may(r, "pull_requests", "write") {
			return graphError("FORBIDDEN", "Resource not accessible by integration")
		}
		action, mutation := "ready_for_review", "markPullRequestReadyForReview"
		if draft {
			action, mutation = "converted_to_draft", "convertPullRequestToDraft"
		}
		if pull.Draft != draft {
			pull.Draft = draft
			pull.emit(action, c.token.Login, object{})
		}
		return ok(object{"data": object{mutation: object{
			"clientMutationId": nil, "pullRequest": object{"id": id, "isDraft": draft},
		}}})
	}
	return noNode(id)
}

func noNode(id string) reply {
	return graphError("NOT_FOUND", "Could not resolve to a node with the global id of '"+id+"'")
}

func (c *call) resolveThread(id string) reply {
	for _, r := range c.repos {
		first := find(r.inline, func(first *ReviewComment) bool { return nodeID("PRRT", first.ID) == id })
		if first == nil {
			continue
		} else if !c.token.may(r, "contents", "write") {
			return graphError("FORBIDDEN", "Resource not accessible by integration")
		}
		first.resolved = true
		return ok(object{"data": object{"resolveReviewThread": object{"clientMutationId": nil}}})
	}
	return noNode(id)
}
