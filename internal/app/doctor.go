package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/lint"
	"temper/internal/proc"
	"temper/internal/sandbox"
	"temper/internal/scan"
	"temper/internal/stack"
	"temper/internal/task"
	"temper/internal/toolchain"
)

// Health is what works on this machine, and the project's figures.
type Health struct {
	// Ready is false if anything is broken without which no task can run.
	Ready   bool     `json:"ready"`
	Items   []Item   `json:"items"`
	Figures *Figures `json:"project,omitempty"`
}

// An Item is one thing that Temper needs, or can use.
type Item struct {
	Name string `json:"name"`
	// Status is "ok", "missing" for what Temper can do without, or "broken".
	Status string `json:"status"`
	Detail string `json:"detail"`
	Try    string `json:"try,omitempty"`
}

// Figures sum up what Temper has done in a project.
type Figures struct {
	Tasks    int     `json:"tasks"`
	Verified int     `json:"verified"`
	Running  int     `json:"running"`
	Waiting  int     `json:"awaiting_decision"`
	CostUSD  float64 `json:"cost_usd"`
	Scans    int     `json:"scans"`
	// LastScan is nil before the first.
	LastScan *scan.Summary `json:"last_scan,omitempty"`
}

func (h *Health) add(name, detail string, err error, otherwise string) {
	item := Item{Name: name, Status: "ok", Detail: detail}
	if err != nil {
		problem := task.Explain(err)
		item.Status, item.Detail, item.Try = otherwise, problem.Cause, problem.Try
	}
	h.Items, h.Ready = append(h.Items, item), h.Ready && item.Status != "broken"
}

// Doctor looks at what is installed and set up. It creates nothing, and contacts only GitHub, where an App is named.
func (a *App) Doctor(ctx context.Context) (Health, error) {
	h := Health{Ready: true}
	version, err := git.Version(ctx, a.Env)
	if h.add("git", version, err, "broken"); err != nil {
		return h, nil
	}
	err = a.look(ctx)
	if h.add("state", a.paths.State, err, "broken"); err != nil {
		return h, nil
	}
	err = a.configure(ctx, a.onDisk, false)
	if h.add("settings", cmp.Or(a.loaded.File, "none in this project"), err, "broken"); err != nil {
		return h, nil
	}
	for _, notice := range a.loaded.Notices {
		h.add("settings", "", errors.New(a.Mask(notice)), "missing")
	}
	a.examineTasks(ctx, &h)
	client, err := a.client(a.loaded.Provider)
	h.add("provider", a.Mask(fmt.Sprintf("%s (%s), paid by %s", client.Service.Name, client.Model, client.Payer.Label)), err, "missing")
	if a.store != nil {
		chain, err := a.VerifyAudit(ctx, "", "")
		if err == nil && !chain.Valid {
			err = &task.Problem{Cause: chain.Faults[0].String(), Try: "temper history verify"}
		}
		h.add("audit chain", task.Count(int(chain.Entries), "line")+", intact", err, "broken")
	}
	a.examineGitHubApp(ctx, &h)
	a.examineTools(&h)
	h.Figures, err = a.figures(ctx)
	return h, err
}

// examineTasks works out what a task would use here, as a dry run does.
func (a *App) examineTasks(ctx context.Context, h *Health) {
	rehearsal, forget, err := a.project.Rehearsal()
	var d *draft
	if err == nil {
		defer forget()
		d, err = a.draft(ctx, rehearsal, Request{Sources: Sources{Goal: "see what works"}})
	}
	if err != nil {
		h.add("tasks", "", err, "broken")
		return
	}
	spec := d.task.Spec
	h.add("agent", a.Mask(describeAgent(spec.Agent)+", paid by "+d.task.Payer.Label), d.ready(), "missing")
	if len(spec.Verify.Checks) == 0 {
		h.add("check", "", &task.Problem{Cause: "none was found, so only work that brings tests can be verified", Try: "temper init, or name one under [verify]"}, "missing")
	}
	python := stack.Project{Files: git.Listed(os.DirFS(a.project.Root), nil), Dir: ".", Home: a.project.Root, Env: a.Env}.Python(append([]string{"python"}, spec.Verify.Checks...))
	for _, check := range spec.Verify.Checks {
		switch program := a.lackingProgram(check, python); {
		case spec.Sandbox.Backend == task.SandboxDocker:
			h.add("check", a.Mask(check)+", if the image has its programs", nil, "")
		case program == "":
			h.add("check", a.Mask(check), nil, "")
		case python.Program != "" && stack.Fits(program, "pytest", "ruff", "mypy", "black", "flake8", "pylint", "pyright", "coverage", "tox", "nox"):
			h.add("check", "", &task.Problem{Cause: a.Mask(check + " needs " + program + ", which is not on PATH"), Try: "see that the project's requirements or set-up install it"}, "missing")
		default:
			h.add("check", "", &task.Problem{Cause: a.Mask(check + " cannot start, as " + program + " is not on PATH"), Try: "install it, or name another check"}, "broken")
		}
	}
	var unconfined error
	if !spec.Sandbox.Confines() {
		problem := &task.Problem{Cause: describeSandbox(spec.Sandbox), Try: "--sandbox, as the native one works here"}
		if sandbox.CheckNative(ctx, a.Env, a.paths.State) != nil {
			problem.Try = "install bubblewrap and allow user namespaces, or see temper sandbox status for Docker"
		}
		unconfined = problem
	}
	h.add("sandbox", describeSandbox(spec.Sandbox), unconfined, "missing")
}

// lackingProgram returns the first program that a check calls by name and that a task would not have, or "".
func (a *App) lackingProgram(check string, python stack.Python) string {
	const builtIn = ": [ cd pushd popd echo printf test true false exit set unset export exec read wait trap umask ulimit shift pwd kill break continue return"
	calls, _ := proc.Calls(check)
	if strings.Contains(check, "PATH=") {
		return ""
	}
	for _, call := range calls {
		program := call.Words[0]
		if program == "exec" && len(call.Words) > 1 {
			program = call.Words[1]
		}
		_, inVenv := proc.Env{"PATH": filepath.Join(python.Venv, "bin")}.LookPath(program)
		switch {
		// What comes after one of these may be anything that it has defined, or asked about.
		case lint.Among(program, ". source eval command type which"):
			return ""
		// A task's own virtualenv has python, whatever the user's is called.
		case inVenv, python.Program != "" && lint.Among(program, "python python3"):
		case program == "", strings.Contains(program, "/"), strings.Contains(check, program+"()"), lint.Among(program, builtIn):
		case !a.has(program):
			return program
		}
	}
	return ""
}

func (a *App) examineTools(h *Health) {
	hints := map[string]string{"npm": "install Node.js"}
	var programs []string
	for _, s := range a.Scanners {
		if s.Program != "" {
			programs, hints[s.Program] = append(programs, s.Program), cmp.Or(hints[s.Program], "pipx install "+s.Program)
		}
	}
	for _, t := range toolchain.Tools() {
		programs, hints[t.Name] = append(programs, t.Name), "temper toolchain install "+t.Name
	}
	for _, program := range slices.Sorted(slices.Values(union(programs))) {
		var lacking error
		path, has := a.withShelf(a.Env).LookPath(program)
		if !has {
			lacking = &task.Problem{Cause: "not installed", Try: hints[program]}
		}
		h.add(program, path, lacking, "missing")
	}
}

// figures returns nil for a project in which Temper has done nothing.
func (a *App) figures(ctx context.Context) (*Figures, error) {
	if a.store == nil || a.project.ID() == "" {
		return nil, nil
	}
	receipts, err := a.List(ctx, Listing{})
	if err != nil {
		return nil, err
	}
	var f Figures
	count := func(n *int, counts bool) {
		if counts {
			*n++
		}
	}
	for _, r := range receipts {
		count(&f.Waiting, r.RunID == "" && r.Changed && !r.InPlace && r.Fate == "" && !r.Status.Held())
		if r.RunReceipt == nil {
			f.Tasks, f.CostUSD = f.Tasks+1, round(f.CostUSD+r.CostUSD)
			count(&f.Verified, r.Verified)
			count(&f.Running, r.Status.Held())
		}
	}
	stored, scans, err := a.store.LastScan(ctx, a.project.ID(), "")
	if f.Scans = scans; err == nil && scans > 0 {
		var last ScanReport
		err, f.LastScan = json.Unmarshal(stored, &last), &last.Summary
	}
	return &f, err
}
