package forge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	restPrefix = "/api/v3"
	maxBody    = 65536
)

// A route is one operation of the REST API.
type route struct {
	method, path string // As the description spells them.
	needs        requirement
	handle       func(*call) reply
	pattern      *regexp.Regexp
}

var routes = sync.OnceValue(func() (all []*route) {
	parameter := regexp.MustCompile(`\{\w+\}`)
	add := func(method, path string, needs requirement, handle func(*call) reply) {
		pattern := parameter.ReplaceAllStringFunc(path, func(name string) string {
			name, value := strings.Trim(name, "{}"), `[^/]+`
			if name == "ref" {
				value = `.+`
			} else if strings.HasSuffix(name, "_id") || strings.HasSuffix(name, "_number") {
				value = `\d+`
			}
			return "(?P<" + name + ">" + value + ")"
		})
		all = append(all, &route{method, path, needs, handle, regexp.MustCompile("^" + restPrefix + pattern + "$")})
	}
	const (
		repo  = "/repos/{owner}/{repo}"
		issue = repo + "/issues/{issue_number}"
		pull  = repo + "/pulls/{pull_number}"
		run   = repo + "/check-runs/{check_run_id}"
	)
	either := []string{"issues", "pull_requests"}
	add("GET", "/app", needs(needsApp), (*call).getApp)
	add("GET", "/app/installations", needs(needsApp), (*call).listInstallations)
	add("GET", repo+"/installation", needs(needsApp), (*call).getInstallation)
	add("POST", "/app/installations/{installation_id}/access_tokens", needs(needsApp), (*call).mintToken)
	add("GET", "/app/hook/deliveries", needs(needsApp), (*call).listDeliveries)
	add("POST", "/app/hook/deliveries/{delivery_id}/attempts", needs(needsApp), (*call).redeliver)
	add("POST", "/app-manifests/{code}/conversions", needs(needsNothing), (*call).convertManifest)
	add("DELETE", "/installation/token", needs(needsToken), (*call).revokeToken)
	add("GET", "/user", needs(needsToken), (*call).getUser)
	add("GET", repo, needs("read", "metadata"), (*call).getRepo)
	add("GET", repo+"/collaborators/{username}/permission", needs("read", "metadata"), (*call).getPermission)
	add("GET", repo+"/assignees/{assignee}", needs("read", either...), (*call).isAssignee)
	add("GET", repo+"/labels", needs("read", either...), (*call).listLabels)
	add("POST", repo+"/labels", needs("write", either...), (*call).createLabel)
	add("GET", issue, needs("read", either...), (*call).getIssue)
	add("POST", issue+"/labels", needs("write", either...), (*call).addLabels)
	add("DELETE", issue+"/labels/{name}", needs("write", either...), (*call).removeLabel)
	add("GET", issue+"/comments", needs("read", either...), (*call).listComments)
	add("POST", issue+"/comments", needs("post", either...), (*call).createComment)
	add("GET", repo+"/issues/comments/{comment_id}", needs("read", either...), (*call).getComment)
	add("PATCH", repo+"/issues/comments/{comment_id}", needs("post", either...), (*call).editComment)
	add("POST", issue+"/reactions", needs("post", either...), (*call).react)
	add("POST", repo+"/issues/comments/{comment_id}/reactions", needs("post", either...), (*call).react)
	add("POST", repo+"/pulls/comments/{comment_id}/reactions", needs("post", "pull_requests"), (*call).react)
	add("GET", issue+"/sub_issues", needs("read", "issues"), (*call).listSubIssues)
	add("GET", issue+"/parent", needs("read", "issues"), (*call).getParent)
	add("GET", issue+"/dependencies/blocked_by", needs("read", "issues"), (*call).listBlockers)
	add("GET", repo+"/pulls", needs("read", "pull_requests"), (*call).listPulls)
	add("POST", repo+"/pulls", needs("post", "pull_requests"), (*call).createPull)
	add("GET", pull, needs("read", "pull_requests", "contents"), (*call).getPull)
	add("PATCH", pull, needs("write", "pull_requests"), (*call).editPull)
	add("POST", pull+"/requested_reviewers", needs("write", "pull_requests"), (*call).requestReviewers)
	add("GET", pull+"/reviews", needs("read", "pull_requests"), (*call).listReviews)
	add("POST", pull+"/reviews", needs("post", "pull_requests"), (*call).createReview)
	add("GET", pull+"/comments", needs("read", "pull_requests"), (*call).listReviewComments)
	add("POST", pull+"/comments/{comment_id}/replies", needs("post", "pull_requests"), (*call).createReply)
	add("POST", repo+"/check-runs", needs("write", "checks"), (*call).createCheckRun)
	add("GET", run, needs("read", "checks"), (*call).getCheckRun)
	add("PATCH", run, needs("write", "checks"), (*call).updateCheckRun)
	add("GET", run+"/annotations", needs("read", "checks"), (*call).listAnnotations)
	add("GET", repo+"/commits/{ref}/check-runs", needs("read", "checks"), (*call).listCheckRuns)
	add("GET", repo+"/actions/jobs/{job_id}/logs", needs("insider", "actions"), (*call).getLog)
	add("POST", repo+"/actions/jobs/{job_id}/rerun", needs("write", "actions"), (*call).rerunJob)
	add("GET", repo+"/actions/variables", needs("insider", "actions_variables"), (*call).listVariables)
	add("GET", repo+"/actions/organization-variables", needs("insider", "actions_variables"),
		(*call).listOrganizationVariables)
	return all
})

// A call is one request while it is handled.
type call struct {
	*Server
	request *http.Request
	body    []byte
	out     *recorder

	params map[string]string
	token  *Token // Nil for the App itself, and for a stranger.
	repo   *Repo  // These two are set where the path names them.
	issue  *Issue
}

type reply struct {
	status int
	body   any
}

func ok(body any) reply      { return reply{http.StatusOK, body} }
func created(body any) reply { return reply{http.StatusCreated, body} }
func notFound() reply        { return refuse(http.StatusNotFound, "Not Found") }

func refuse(status int, message string) reply {
	return reply{status, object{
		"message": message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(status),
	}}
}

// invalid is the usual 422.
func invalid(resource, field, code, message string) reply {
	problem := object{"resource": resource, "code": code}
	for key, value := range map[string]string{"field": field, "message": message} {
		if value != "" {
			problem[key] = value
		}
	}
	r := refuse(http.StatusUnprocessableEntity, "Validation Failed")
	r.body.(object)["errors"] = []object{problem}
	return r
}

// unprocessable is the 422 of reviews, whose errors are plain strings.
func unprocessable(message string) reply {
	r := refuse(http.StatusUnprocessableEntity, "Unprocessable Entity")
	r.body.(object)["errors"] = []string{message}
	return r
}

const bodyTooLong = "Body is too long (maximum is 65536 characters)"

func tooLong(body string) bool { return utf8.RuneCountInString(body) > maxBody }

func (c *call) serveAPI() {
	defer c.lock()()
	route := c.route()
	handle := c.unserved
	if route != nil {
		handle = func() reply { return c.dispatch(route) }
	} else if c.request.Method == http.MethodPost && c.request.URL.Path == "/api/graphql" {
		handle = c.graphQL
	}
	c.send(c.limit(handle))
	if route != nil && c.description != nil {
		for _, mismatch := range c.description.compare(route, c) {
			c.fault("%s: %s", c, mismatch)
		}
	}
}

func (c *call) String() string { return c.request.Method + " " + c.request.URL.RequestURI() }

func (c *call) unserved() reply {
	c.fault("%s is not served", c)
	return notFound()
}

func (c *call) route() *route {
	for _, r := range routes() {
		match := r.pattern.FindStringSubmatch(c.request.URL.EscapedPath())
		if match != nil && r.method == c.request.Method {
			c.params = map[string]string{}
			for i, name := range r.pattern.SubexpNames() {
				c.params[name], _ = url.PathUnescape(match[i])
			}
			return r
		}
	}
	return nil
}

func (c *call) dispatch(r *route) reply {
	if c.params["repo"] != "" {
		c.repo = c.repoNamed(c.params["owner"], c.params["repo"])
		if c.repo == nil {
			return notFound()
		}
	}
	if refusal, refused := c.authorize(r.needs); refused {
		return refusal
	}
	if number := cmp.Or(c.id("issue_number"), c.id("pull_number")); number != 0 {
		c.issue = c.repo.numbered(int(number))
		if c.issue == nil || c.params["pull_number"] != "" && !c.issue.IsPull {
			return notFound()
		}
	}
	if len(c.body) > 0 && !json.Valid(c.body) {
		return refuse(http.StatusBadRequest, "Problems parsing JSON")
	}
	return r.handle(c)
}

func (c *call) send(r reply) {
	c.out.status = r.status
	if r.body != nil {
		c.out.header.Set("Content-Type", "application/json; charset=utf-8")
		check(json.NewEncoder(c.out).Encode(r.body))
	}
}

func (c *call) id(param string) int64 {
	id, _ := strconv.ParseInt(c.params[param], 10, 64)
	return id
}

func (c *call) query(name string) string { return c.request.URL.Query().Get(name) }

// decode reads the body. A field of the wrong type is a fault, and stays as it was.
func (c *call) decode(into any) {
	if err := json.Unmarshal(c.body, into); err != nil && len(c.body) > 0 {
		c.fault("%s: %v", c, err)
	}
}

func (c *call) perPage(usual, most int) int {
	size, _ := strconv.Atoi(c.query("per_page"))
	return min(cmp.Or(max(size, 0), usual), most, cmp.Or(c.options.PageSize, most))
}

// link adds to the Link header the request's own address with one parameter changed.
func (c *call) link(relation, name, value string) {
	query := c.request.URL.Query()
	query.Set(name, value)
	link := fmt.Sprintf(`<%s%s?%s>; rel="%s"`, c.URL, c.request.URL.EscapedPath(), query.Encode(), relation)
	c.out.header.Set("Link", strings.TrimPrefix(c.out.header.Get("Link")+", "+link, ", "))
}

// page shows the items that the request asks for, and links to the rest.
func page[T any](c *call, items []T, show func(T) object) []object {
	return pageOf(c, c.perPage(30, 100), items, show)
}

func pageOf[T any](c *call, size int, items []T, show func(T) object) []object {
	number, _ := strconv.Atoi(c.query("page"))
	number, last := max(number, 1), (len(items)+size-1)/size
	if number < last {
		c.link("next", "page", strconv.Itoa(number+1))
		c.link("last", "page", strconv.Itoa(last))
	}
	if number > 1 {
		c.link("prev", "page", strconv.Itoa(number-1))
		c.link("first", "page", "1")
	}
	return each(items[min((number-1)*size, len(items)):min(number*size, len(items))], show)
}
