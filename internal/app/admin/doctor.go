package admin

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

	"temper/internal/app/catalog"
	"temper/internal/app/check"
	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/git"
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
// A failure of peek is one of its findings. The caller closes what peek returns.
func Doctor(ctx context.Context, c scope.Caller, peek func(context.Context) (*scope.User, error)) (Health, error) {
	h := Health{Ready: true}
	version, err := git.Version(ctx, c.Env)
	h.add("git", version, err, "broken")
	if err != nil {
		return h, nil
	}
	u, err := peek(ctx)
	if err != nil {
		h.add("state", "", err, "broken")
		return h, nil
	}
	h.add("state", u.Paths.State, nil, "")
	p, err := u.Project(ctx, scope.Source{})
	if err != nil {
		h.add("settings", "", err, "broken")
		return h, nil
	}
	h.add("settings", cmp.Or(p.Settings.File, "none in this project"), nil, "")
	for _, notice := range p.Settings.Notices {
		h.add("settings", "", errors.New(p.Mask(notice)), "missing")
	}
	examineTasks(ctx, p, &h)
	client, err := p.Client(p.Settings.Provider)
	provider := fmt.Sprintf("%s (%s), paid by %s", client.Service.Name, client.Model, client.Payer.Label)
	h.add("provider", p.Mask(provider), err, "missing")
	if u.Store != nil {
		chain, err := report.VerifyAudit(ctx, u, "", "")
		if err == nil && !chain.Valid {
			err = &task.Problem{Cause: chain.Faults[0].String(), Try: "temper history verify"}
		}
		h.add("audit chain", task.Count(int(chain.Entries), "line")+", intact", err, "broken")
	}
	examineGitHubApp(ctx, p.User, &h)
	examineTools(p.User, &h)
	h.Figures, err = projectFigures(ctx, u)
	return h, err
}

// examineTasks works out what a task would use here, as a dry run does.
func examineTasks(ctx context.Context, p *scope.Project, h *Health) {
	trial, err := coding.Try(ctx, p)
	if err != nil {
		h.add("tasks", "", err, "broken")
		return
	}
	spec := trial.Spec
	h.add("agent", p.Mask(coding.DescribeAgent(spec.Agent)+", paid by "+trial.Payer.Label), trial.Missing, "missing")
	if len(spec.Verify.Checks) == 0 {
		h.add("check", "", &task.Problem{
			Cause: "none was found, so only work that brings tests can be verified",
			Try:   "temper init, or name one under [verify]",
		}, "missing")
	}
	paths, err := p.Checkout.Files(ctx)
	if err != nil {
		h.add("tasks", "", err, "broken")
		return
	}
	project := stack.Project{Files: git.Listed(os.DirFS(p.Checkout.Root), paths), Home: p.Checkout.Root, Env: p.Env}
	for _, check := range spec.Verify.Checks {
		project.Dir = cmp.Or(spec.Verify.Detected[check].Dir, ".")
		interpreters := findInterpreters(p.Stacks, project, check)
		switch program := lackingProgram(p.User, check, interpreters); {
		case spec.Sandbox.Backend == task.SandboxDocker:
			h.add("check", p.Mask(check)+", if the image has its programs", nil, "")
		case program == "":
			h.add("check", p.Mask(check), nil, "")
		case spec.Workspace.Setup == nil && slices.ContainsFunc(interpreters, func(i stack.Interpreter) bool {
			return i.Program == program
		}):
			h.add("check", p.Mask(check)+", once set-up has fetched "+program, nil, "")
		case slices.ContainsFunc(interpreters, func(i stack.Interpreter) bool {
			return slices.Contains(i.Overlay.Tools, program)
		}):
			h.add("check", "", &task.Problem{
				Cause: p.Mask(check + " needs " + program + ", which is not on PATH"),
				Try:   "see that the project's requirements or set-up install it",
			}, "missing")
		case cmp.Or(spec.Verify.Detected[check].Kind, task.TestCheck) != task.TestCheck:
			cause := p.Mask(check + " is left out, as " + program + " is not on PATH")
			h.add("check", "", &task.Problem{Cause: cause, Try: "install it"}, "missing")
		default:
			h.add("check", "", &task.Problem{
				Cause: p.Mask(check + " cannot start, as " + program + " is not on PATH"),
				Try:   "install it, or name another check",
			}, "broken")
		}
	}
	var unconfined error
	if !spec.Sandbox.Confines() {
		problem := &task.Problem{
			Cause: coding.DescribeSandbox(spec.Sandbox), Try: "--sandbox, as the native one works here",
		}
		if sandbox.CheckNative(ctx, p.Env, p.Paths.State) != nil {
			problem.Try = "install bubblewrap and allow user namespaces, or see temper sandbox status for Docker"
		}
		unconfined = problem
	}
	h.add("sandbox", coding.DescribeSandbox(spec.Sandbox), unconfined, "missing")
}

// findInterpreters returns those for a check of a project, whether or not its files call for them.
func findInterpreters(stacks stack.Stacks, project stack.Project, check string) []stack.Interpreter {
	var programs []string
	for _, overlay := range stacks.Overlays() {
		programs = append(programs, overlay.Programs...)
	}
	return stacks.Interpreters(project, append(programs, check))
}

// lackingProgram returns the first program that a check calls by name and that a task would not have, or "".
func lackingProgram(u *scope.User, check string, interpreters []stack.Interpreter) string {
	builtIn := []string{
		":", "[", "cd", "pushd", "popd", "echo", "printf", "test", "true", "false", "exit", "set", "unset", "export",
		"exec", "read", "wait", "trap", "umask", "ulimit", "shift", "pwd", "kill", "break", "continue", "return",
	}
	calls, _ := proc.Calls(check)
	if strings.Contains(check, "PATH=") {
		return ""
	}
	for _, call := range calls {
		program := call.Words[0]
		if program == "exec" && len(call.Words) > 1 {
			program = call.Words[1]
		}
		inOverlay := slices.ContainsFunc(interpreters, func(i stack.Interpreter) bool {
			_, installed := proc.Env{"PATH": filepath.Join(i.Environment, "bin")}.LookPath(program)
			return installed || slices.Contains(i.Overlay.Programs, program)
		})
		switch {
		// What comes after one of these may be anything that it has defined, or asked about.
		case slices.Contains([]string{".", "source", "eval", "command", "type", "which"}, program):
			return ""
		case inOverlay:
		case program == "", strings.Contains(program, "/"), strings.Contains(check, program+"()"),
			slices.Contains(builtIn, program):
		case !u.HasProgram(program):
			return program
		}
	}
	return ""
}

func examineTools(u *scope.User, h *Health) {
	hints := map[string]string{"npm": "install Node.js"}
	var programs []string
	for _, s := range u.Scanners {
		if s.Program != "" {
			programs, hints[s.Program] = append(programs, s.Program), cmp.Or(hints[s.Program],
				"pipx install "+s.Program)
		}
	}
	for _, t := range toolchain.Tools() {
		programs, hints[t.Name] = append(programs, t.Name), "temper toolchain install "+t.Name
	}
	for _, program := range slices.Sorted(slices.Values(task.Union(programs))) {
		var lacking error
		path, has := catalog.WithToolchain(u, u.Env).LookPath(program)
		if !has {
			lacking = &task.Problem{Cause: "not installed", Try: hints[program]}
		}
		h.add(program, path, lacking, "missing")
	}
}

// projectFigures returns nil for a project in which Temper has done nothing.
func projectFigures(ctx context.Context, u *scope.User) (*Figures, error) {
	if u.Store == nil || u.Checkout.ID() == "" {
		return nil, nil
	}
	receipts, err := record.List(ctx, u, record.Listing{})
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
		count(&f.Waiting, r.RunID == "" && r.Changed && !r.InPlace && r.Disposition == "" && !r.Status.Held())
		if r.RunReceipt == nil {
			f.Tasks, f.CostUSD = f.Tasks+1, task.RoundUSD(f.CostUSD+r.CostUSD)
			count(&f.Verified, r.Verified)
			count(&f.Running, r.Status.Held())
		}
	}
	stored, scans, err := u.Store.LastScan(ctx, u.Checkout.ID(), "")
	f.Scans = scans
	if err == nil && scans > 0 {
		var last check.ScanReport
		err, f.LastScan = json.Unmarshal(stored, &last), &last.Summary
	}
	return &f, err
}
