package forge

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const logsPrefix = "/_logs/"

// A CheckRun is an App's verdict on a commit. One of Actions is also a job with the same id.
type CheckRun struct {
	ID                   int64
	App                  string // The slug.
	Name, HeadSHA        string
	Status, Conclusion   string
	ExternalID, Details  string
	Title, Summary, Text string
	Annotations          []Annotation
	Reruns               int // How often it has been asked to run again.

	repo               *Repo
	started, completed time.Time
	log, logKey        string
	busy               int
}

// An Annotation is what a check run says of some lines.
type Annotation struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Level     string `json:"annotation_level"`
	Title     string `json:"title"`
	Message   string `json:"message"`
}

// A Job is a run of CI that has ended.
type Job struct {
	Name        string
	Conclusion  string // Such as success or failure.
	Log         string // Only Actions has logs.
	Summary     string
	Annotations []Annotation
	App         string // The slug. By default Actions.
	// Busy is how often it cannot be run again, as other jobs of its workflow are still running.
	Busy int
}

// CI adds a completed check run to the commit that the ref names, and returns its id.
func (r *Repo) CI(ref string, job Job) int64 {
	defer r.hub.act()()
	run := r.addCheckRun(&CheckRun{
		App: cmp.Or(job.App, "github-actions"), Name: job.Name, HeadSHA: r.Git("rev-parse", "--verify", ref),
		Summary: job.Summary, Annotations: job.Annotations, log: job.Log, busy: job.Busy,
	})
	if job.App == "" {
		run.logKey = rand.Text()
	}
	run.complete(job.Conclusion)
	return run.ID
}

// Status adds a commit status, as a CI service does that posts no check runs.
func (r *Repo) Status(ref, context, state, description string) {
	defer r.hub.act()()
	r.emit("status", "", "other-ci", object{
		"id": r.hub.nextID(), "sha": r.Git("rev-parse", "--verify", ref), "context": context, "state": state,
		"description": description,
	})
}

// CheckRuns returns all of them, oldest first.
func (r *Repo) CheckRuns() []CheckRun {
	defer r.hub.lock()()
	return copies(r.checkRuns)
}

func (r *Repo) addCheckRun(run *CheckRun) *CheckRun {
	run.ID, run.repo, run.started = r.hub.nextID(), r, time.Now()
	r.checkRuns = append(r.checkRuns, run)
	return run
}

func (run *CheckRun) complete(conclusion string) {
	run.Status, run.Conclusion, run.completed = "completed", conclusion, time.Now()
	run.repo.emit("check_run", "completed", run.App+"[bot]", object{"check_run": run.show()})
}

func (c *call) withCheckRun(param string, use func(*CheckRun) reply) reply {
	if run := find(c.repo.checkRuns, func(run *CheckRun) bool { return run.ID == c.id(param) }); run != nil {
		return use(run)
	}
	return notFound()
}

func (c *call) createCheckRun() reply {
	return c.saveCheckRun(&CheckRun{App: strings.TrimSuffix(c.token.Login, "[bot]"), Status: "queued"},
		http.StatusCreated)
}

func (c *call) updateCheckRun() reply {
	return c.withCheckRun("check_run_id", func(run *CheckRun) reply { return c.saveCheckRun(run, http.StatusOK) })
}

func (c *call) saveCheckRun(run *CheckRun, status int) reply {
	var ask struct {
		Name, Status, Conclusion string
		HeadSHA                  string `json:"head_sha"`
		ExternalID               string `json:"external_id"`
		Details                  string `json:"details_url"`
		Output                   *struct {
			Title, Summary, Text string
			Annotations          []Annotation
		}
	}
	c.decode(&ask)
	sha, name, out := cmp.Or(run.HeadSHA, ask.HeadSHA), cmp.Or(ask.Name, run.Name), ask.Output
	switch {
	case c.token.Permissions == nil:
		return refuse(http.StatusForbidden, "You must authenticate via a GitHub App.")
	case c.token.Login != run.App+"[bot]":
		return c.forbidden()
	case name == "":
		return invalid("CheckRun", "name", "missing_field", "")
	case sha == "" || c.repo.SHA(sha) != sha:
		return refuse(http.StatusUnprocessableEntity, "No commit found for SHA: "+sha)
	case ask.Status == "completed" && ask.Conclusion == "":
		return invalid("CheckRun", "conclusion", "missing_field", "")
	case out != nil && len(out.Annotations) > 50:
		return invalid("CheckRun", "annotations", "invalid",
			fmt.Sprintf("No more than 50 items are allowed; %d were supplied.", len(out.Annotations)))
	case out != nil && max(len(out.Summary), len(out.Text)) >= maxBody:
		return invalid("CheckRun", "summary", "custom", "summary exceeds a maximum bytesize of 65535")
	}
	run.Name, run.HeadSHA, run.Status = name, sha, cmp.Or(ask.Status, run.Status)
	run.ExternalID, run.Details = cmp.Or(ask.ExternalID, run.ExternalID), cmp.Or(ask.Details, run.Details)
	if out != nil {
		run.Title, run.Summary, run.Text, run.Annotations = out.Title, out.Summary, out.Text,
			slices.Concat(run.Annotations, out.Annotations)
	}
	if run.ID == 0 {
		c.repo.addCheckRun(run)
	}
	if ask.Conclusion != "" {
		run.complete(ask.Conclusion)
	}
	return reply{status, run.show()}
}

func (c *call) getCheckRun() reply {
	return c.withCheckRun("check_run_id", func(run *CheckRun) reply { return ok(run.show()) })
}

func (c *call) listAnnotations() reply {
	return c.withCheckRun("check_run_id", func(run *CheckRun) reply {
		return ok(page(c, run.Annotations, func(a Annotation) object {
			return object{
				"path": a.Path, "start_line": a.StartLine, "end_line": a.EndLine,
				"annotation_level": orNull(a.Level), "title": a.Title, "message": a.Message,
				"blob_href": c.repo.web("/blob/%s/%s", run.HeadSHA, a.Path),
			}.
				set(nil, "start_column", "end_column", "raw_details")
		}))
	})
}

func (c *call) listCheckRuns() reply {
	sha := c.repo.SHA(c.params["ref"])
	if sha == "" {
		return refuse(http.StatusUnprocessableEntity, "No commit found for SHA: "+c.params["ref"])
	}
	asked := func(name, value string) bool { return c.query(name) == "" || c.query(name) == value }
	var runs []*CheckRun
	seen := map[[2]string]bool{}
	for _, run := range slices.Backward(c.repo.checkRuns) {
		key := [2]string{run.App, run.Name}
		if run.HeadSHA != sha || seen[key] {
			continue
		}
		seen[key] = c.query("filter") != "all"
		if asked("check_name", run.Name) && asked("status", run.Status) &&
			asked("app_id", fmt.Sprint(c.appID(run.App))) {
			runs = append(runs, run)
		}
	}
	return ok(object{"total_count": len(runs), "check_runs": page(c, runs, (*CheckRun).show)})
}

func (c *call) getLog() reply {
	return c.withCheckRun("job_id", func(run *CheckRun) reply {
		if run.logKey == "" {
			return notFound()
		}
		c.out.header.Set("Location", c.URL+logsPrefix+run.logKey)
		return reply{status: http.StatusFound}
	})
}

func (c *call) rerunJob() reply {
	return c.withCheckRun("job_id", func(run *CheckRun) reply {
		if run.logKey == "" {
			return notFound()
		}
		if run.busy > 0 {
			run.busy--
			return refuse(http.StatusForbidden, "The workflow run containing this job is already running")
		}
		run.Reruns++
		return created(object{})
	})
}

func (c *call) downloadLog(key string) {
	for _, r := range c.repos {
		if run := find(r.checkRuns, func(run *CheckRun) bool { return key != "" && run.logKey == key }); run != nil {
			c.out.header.Set("Content-Type", "text/plain")
			c.out.WriteString(run.log)
			return
		}
	}
	c.send(notFound())
}
