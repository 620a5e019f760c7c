// Package setup makes a checkout usable: it installs what its projects depend on, and remembers what that made.
//
// An installation is kept for as long as the files that it was made from stay the same. One that no agent can have
// touched is shared with the project's other checkouts, each of which gets a copy of its own.
package setup

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/task"
)

// A Request says what a checkout is to be set up for.
type Request struct {
	Stacks stack.Stacks
	// Origin is the task's project, in the tree that is checked out. It is always set up.
	Origin stack.Project
	// Projects are the folders of the others to set up.
	Projects []string
	// Checks are about to run. Those that Detection lacks were named.
	Checks []string
	task.Detection
	// Commands are the user's own, which take the place of what is detected. Nil has it detected.
	Commands []string
	// Slot is the folder that holds the checkout, and Root the checkout's top.
	Slot, Root string
	// Image identifies the container's image, if there is one.
	Image string
}

// A Plan is how to make a tree usable.
type Plan struct {
	request  Request
	projects []string
	overlays []stack.Interpreter
	jobs     []job
}

// A job is steps that are done, kept and done again as one.
type job struct {
	// id is the same for all jobs that install in the same place, and key only for those that do it in the same way.
	id, key string
	steps   []stack.Step
	// overlays are the folders that its first steps make, by their names within OverlaysDir.
	overlays []string
	// fetchesManager is true if the jobs that follow in its folder are done with its overlay's program.
	fetchesManager bool
}

// OverlaysDir returns the folder of a slot that holds its overlays.
func OverlaysDir(slot string) string { return filepath.Join(slot, "overlays") }

func overlayName(user stack.Interpreter) string { return user.Overlay.Kind + "-" + digest(user.Dir) }

// NewPlan reads the tree, and runs nothing.
func NewPlan(r Request) (Plan, error) {
	p := Plan{request: r, projects: []string{r.Origin.Dir}}
	if r.Commands == nil {
		p.projects = task.Union(p.projects, r.Projects)
		for _, check := range r.Checks {
			p.projects = task.Union(p.projects, []string{r.projectOf(check)})
		}
	}
	for _, dir := range p.projects {
		p.findOverlays(dir)
	}
	if r.Commands == nil {
		p.addDetected()
	} else {
		p.addUsers()
	}
	return p, r.Origin.Files.Err()
}

// projectOf returns the folder of the project that a check is for. A named one is for where it first goes.
func (r Request) projectOf(check string) string {
	if detected, found := r.Detected[check]; found {
		return detected.Dir
	}
	if calls, _ := proc.Calls(check); len(calls) > 1 && len(calls[0].Words) == 2 && calls[0].Words[0] == "cd" {
		way := calls[0].Words[1]
		if dir := path.Join(r.Origin.Dir, way); !path.IsAbs(way) && r.Origin.Files.IsDir(dir) {
			return dir
		}
	}
	return r.Origin.Dir
}

func (p *Plan) project(dir string) stack.Project {
	project := p.request.Origin
	project.Dir = dir
	return project
}

func (p *Plan) findOverlays(dir string) {
	r := p.request
	commands := slices.DeleteFunc(slices.Concat(r.Checks, r.Commands), func(command string) bool {
		return r.Commands == nil && r.projectOf(command) != dir
	})
	for _, user := range r.Stacks.Interpreters(p.project(dir), commands) {
		isSame := func(other stack.Interpreter) bool { return overlayName(other) == overlayName(user) }
		if !slices.ContainsFunc(p.overlays, isSame) && (user.Overlay.HoldsPackages || r.Commands == nil) {
			p.overlays = append(p.overlays, user)
		}
	}
}

func (p *Plan) create(user stack.Interpreter) stack.Step {
	r := p.request
	target := stack.Target{
		Folder: filepath.Join(OverlaysDir(r.Slot), overlayName(user)), Checkout: r.Root, Install: r.Commands == nil,
	}
	for _, check := range r.Detected {
		if task.Holds(user.Dir, check.Dir) {
			target.Tools = r.Tools
		}
	}
	return r.Stacks.CreateOverlay(r.Origin, user, target)
}

func (p *Plan) addDetected() {
	for _, user := range p.overlays {
		name := overlayName(user)
		p.add(job{
			id: name, steps: []stack.Step{p.create(user)}, overlays: []string{name},
			fetchesManager: !user.Overlay.HoldsPackages,
		}, user)
	}
	for _, dir := range p.projects {
		for _, step := range p.request.Stacks.Install(p.project(dir)) {
			id := digest(step.Dir, step.Name)
			if at := slices.IndexFunc(p.jobs, func(j job) bool { return j.id == id }); at >= 0 {
				// The members of a workspace share one installation.
				inputs := &p.jobs[at].steps[0].Inputs
				inputs.Copies = task.Union(inputs.Copies, step.Inputs.Copies)
			} else {
				p.add(job{id: id, steps: []stack.Step{step}})
			}
		}
	}
}

// usersJob is the id of the job with the user's own commands.
const usersJob = "commands"

// addUsers makes one job of the user's commands and the overlays, which those may install into.
func (p *Plan) addUsers() {
	r, j := p.request, job{id: usersJob}
	for _, user := range p.overlays {
		j.steps, j.overlays = append(j.steps, p.create(user)), append(j.overlays, overlayName(user))
	}
	for _, command := range r.Commands {
		j.steps = append(j.steps, stack.Step{Name: command, Script: p.Localise(command), Dir: r.Origin.Dir})
	}
	if len(j.steps) > 0 {
		j.steps[0].Inputs = stack.Inputs{Copies: r.Stacks.LocalDependencies(r.Origin)}
		p.add(j, p.overlays...)
	}
}

// add gives a job its key, which is the same in every slot.
func (p *Plan) add(j job, users ...stack.Interpreter) {
	r := p.request
	parts := []string{r.Stacks.Toolchain(r.Origin.Env, users), r.Image, filepath.Base(r.Root)}
	for _, step := range j.steps {
		parts = append(parts, step.Dir, strings.ReplaceAll(step.Script, slotMark(r.Slot), ""), step.Stdin)
	}
	j.key = digest(parts...)
	p.jobs = append(p.jobs, j)
}

// Toolchain sums up the tools that are installed, and those of the user's packages that the overlays show.
func (p *Plan) Toolchain() string {
	r := p.request
	return r.Stacks.Toolchain(r.Origin.Env, p.overlays) + r.Image + fmt.Sprint(r.Tools)
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
