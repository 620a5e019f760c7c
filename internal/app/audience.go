package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"temper/internal/config"
	"temper/internal/engine"
	"temper/internal/hook"
	"temper/internal/notify"
	"temper/internal/proc"
	"temper/internal/task"
)

// Telling is what flags say of hooks and notifications.
type Telling struct {
	NoHooks, NoNotify bool
	// Notify sends to the addresses in the settings even where they are turned off, and NotifyURL to that address instead.
	Notify    bool
	NotifyURL string
}

const (
	// notifyPatience is how long notifications may keep Temper from exiting, once its result is out.
	notifyPatience = 5 * time.Second
	// hookVariable is set for a hook, so a task that a hook starts can tell that it must run none.
	hookVariable = "TEMPER_HOOK_TYPE"
)

// An audience is all that hears of a task from outside: its hooks, and the addresses that are notified.
type audience struct {
	job     *job
	hooks   map[hook.Point]string
	targets []notify.Target
}

// targets returns where notifications go.
func (a *App) targets() ([]notify.Target, error) {
	flags, settings := a.Telling, a.loaded.Notifications
	targets := settings.Targets()
	switch {
	case flags.NoNotify && (flags.Notify || flags.NotifyURL != ""):
		return nil, task.Invalid("--notify and --no-notify contradict each other", "leave one of them out")
	case flags.NotifyURL != "" && !config.IsAddress(flags.NotifyURL):
		return nil, task.Invalid("--notify takes an address that starts with http:// or https://", "")
	case flags.NotifyURL != "":
		targets = []notify.Target{{Kind: notify.KindOf(flags.NotifyURL), Address: flags.NotifyURL}}
	case flags.Notify && len(targets) == 0 && len(a.loaded.Loosening) > 0:
		return nil, task.Invalid("--notify has no address to send to; "+untrusted(a.loaded), "temper trust, or --notify URL")
	case flags.Notify && len(targets) == 0:
		return nil, task.Invalid("--notify has no address to send to", "--notify URL, or set one under [notifications]")
	case flags.NoNotify, !flags.Notify && !settings.Enabled:
		return nil, nil
	}
	for i := range targets {
		targets[i].Secret = a.Env["TEMPER_NOTIFY_SECRET"]
	}
	return targets, nil
}

// hooks returns the commands that will run.
func (a *App) hooks() map[hook.Point]string {
	if a.Telling.NoHooks || a.Env[hookVariable] != "" {
		return nil
	}
	return a.loaded.Hooks.Commands()
}

// pinHooks notes how each hook's scripts are, unless that has been done before: a watch's earlier tasks may have changed them since.
func (a *App) pinHooks() {
	for _, command := range a.hooks() {
		if _, known := a.pinned[command]; !known {
			if a.pinned == nil {
				a.pinned = map[string]string{}
			}
			a.pinned[command] = a.fingerprint(command)
		}
	}
}

// fingerprint identifies the project's scripts that a hook names, be it from its folder or by their whole paths.
func (a *App) fingerprint(command string) string {
	return config.Fingerprint(a.onDisk, a.loaded.Home, command) + config.Fingerprint(a.onDisk, ".", strings.ReplaceAll(command, a.project.Root+"/", ""))
}

// describeAudience names the hooks that would run, and the hosts that would be notified.
func (a *App) describeAudience() (hooks, hosts []string) {
	for point, command := range a.hooks() {
		hooks = append(hooks, string(point)+": "+a.Mask(command))
	}
	targets, _ := a.targets() // The flags were accepted with the settings.
	for _, target := range targets {
		hosts = append(hosts, target.Host())
	}
	return slices.Sorted(slices.Values(hooks)), hosts
}

// attend has work done on a task that this process holds, with its audience told before and after. Every kind of task
// passes through here. The task is let go of before the last hooks run, so that those can merge or resume it.
func (j *job) attend(ctx context.Context, work func(refusal error) (Receipt, error)) (Receipt, error) {
	au := &audience{job: j, hooks: j.hooks()}
	au.targets, _ = j.targets() // The flags were accepted with the settings.
	j.pinHooks()
	j.audience = au
	au.post(notify.Started, j.receipt(j.task))

	refusal := au.run(ctx, hook.PreRun, j.task, nil)
	if refusal != nil && ctx.Err() == nil {
		refusal = &task.Problem{Cause: refusal.Error(), Try: cmp.Or(task.Explain(refusal).Try, "mend that and use temper resume, or leave hooks out with --no-hooks")}
	}
	r, err := work(refusal)
	if len(au.hooks)+len(au.targets) == 0 {
		return r, err
	}

	j.release()
	ended := *j.task
	if err != nil {
		ended.Ending = engine.EndingOf(err)
	}
	au.post(notify.EventOf(ended.Status), j.receipt(&ended))
	ctx = context.WithoutCancel(ctx)
	if ended.Status == task.Errored {
		au.tell(ctx, hook.OnError, &ended, nil)
	} else if ended.Status.Done() {
		au.tell(ctx, hook.OnComplete, &ended, nil)
	}
	au.tell(ctx, hook.PostRun, &ended, nil)
	return r, err
}

// iterated runs the hook for an iteration of the job's task, which may be a step.
func (j *job) iterated(ctx context.Context) {
	if au := j.audience; au != nil {
		au.tell(ctx, hook.OnIteration, j.task, j)
	}
}

// tell runs a hook whose failure changes nothing.
func (au *audience) tell(ctx context.Context, point hook.Point, t *task.Task, step *job) {
	if err := au.run(ctx, point, t, step); err != nil && ctx.Err() == nil {
		problem := task.Explain(err)
		cmp.Or(step, au.job).record(task.Event{Kind: task.EventNotice, Text: strings.TrimSuffix(problem.Cause+"; try: "+problem.Try, "; try: ")})
	}
}

// run runs the hook for a point, if there is one. What it prints is logged with the step, or without one with the job.
func (au *audience) run(ctx context.Context, point hook.Point, t *task.Task, step *job) error {
	command, j := au.hooks[point], cmp.Or(step, au.job)
	if command == "" {
		return nil
	}
	// A hook runs outside the sandbox, so an agent that could rewrite its script would be outside too.
	if j.fingerprint(command) != j.pinned[command] {
		return fmt.Errorf("the %s hook was not run, because its script has changed since Temper started", point)
	}
	env := j.environment(t.Spec).With(j.Env.Only("TEMPER_HOME")).With(j.passed(j.loaded.Hooks.Env...)).With(config.WithTwins(j.variables(point, command, t)))
	if j.aroundHook != nil {
		defer j.aroundHook(ctx)()
	}
	output, err := hook.Hook{Command: command, Dir: filepath.Join(j.project.Root, j.loaded.Home), Env: env, Timeout: time.Duration(j.loaded.Hooks.Timeout)}.Run(ctx)
	j.record(task.Event{Kind: task.EventHook, Text: strings.TrimSuffix(string(point)+": "+output, ": ")})
	if masked := j.Mask(output); err != nil && masked != "" {
		return fmt.Errorf("the %s hook failed: %w (%s)", point, err, task.Headline(masked[strings.LastIndexByte(masked, '\n')+1:], 200))
	} else if err != nil {
		return fmt.Errorf("the %s hook failed: %w", point, err)
	}
	return nil
}

// variables returns what a hook is told.
func (j *job) variables(point hook.Point, command string, t *task.Task) proc.Env {
	const longestPrompt, longestReason = 1000, 4000
	r := j.receipt(t)
	if point == hook.PreRun {
		r.Status, r.Reason, r.Error = "starting", "", ""
	}
	if v := t.Verdict(); point == hook.OnIteration && v != nil {
		r.Verified, r.Reason = v.Verified(), j.Mask(v.Reason)
	}
	text := func(value string, limit int) string { return task.Clip(task.Printable(value), limit) }
	env := proc.Env{
		hookVariable: string(point), "TEMPER_HOOK_COMMAND": command, "TEMPER_WORKING_DIR": filepath.Join(j.project.Root, j.loaded.Home),
		"TEMPER_TASK_ID": r.TaskID, "TEMPER_PROMPT": text(r.Prompt, longestPrompt), "TEMPER_MODEL": r.Model,
		"TEMPER_ITERATION": strconv.Itoa(j.iterationsOf(t)), "TEMPER_TOTAL_ITERATIONS": strconv.Itoa(r.MaxIterations), "TEMPER_COST_USD": fmt.Sprintf("%.4f", r.CostUSD),
		"TEMPER_STATUS": string(r.Status), "TEMPER_VERIFIED": strconv.FormatBool(r.Verified), "TEMPER_PROOF": string(r.Proof),
		"TEMPER_REASON": text(r.Reason, longestReason), "TEMPER_ERROR": text(r.Error, longestReason),
		"TEMPER_BRANCH": r.Branch, "TEMPER_PULL_REQUEST": r.PullRequest, "TEMPER_RUN_ID": r.RunID, "TEMPER_STEP": "",
	}
	if t.Step != nil {
		env["TEMPER_STEP"] = text(r.Name, longestPrompt)
	}
	return env
}

// iterationsOf counts a task's iterations, and for the job's run those of its steps.
func (j *job) iterationsOf(t *task.Task) int {
	count := len(t.Iterations)
	for _, step := range j.steps {
		count += len(step.Iterations)
	}
	return count
}

// post sends an event to all that want it, without waiting.
func (au *audience) post(event notify.Event, r Receipt) {
	j := au.job
	if len(au.targets) == 0 || !j.loaded.Notifications.Wants(event) {
		return
	}
	m := notify.Message{
		Event: event, TaskID: r.TaskID, Status: r.Status, Verified: r.Verified, Proof: r.Proof, Reason: r.Reason, Prompt: r.Prompt, Model: cmp.Or(r.Model, r.Agent),
		Iterations: j.iterationsOf(j.task), CostUSD: r.CostUSD, CostBasis: r.CostBasis, DurationMS: r.DurationMS, Branch: r.Branch, PullRequest: r.PullRequest,
		Timestamp: time.Now().UTC().Truncate(time.Second), Metadata: notify.Metadata{Project: filepath.Base(j.project.Root)},
	}
	switch event {
	case notify.Started:
		m.Status, m.Reason = task.Running, ""
	case notify.Error:
		m.Error = &r.Reason
	}
	for _, target := range au.targets {
		j.outbox.Post(target, m, func(err error) { j.keep(task.Event{Kind: task.EventNotice, Text: err.Error()}) })
	}
}

// record is log for an event that may come after the task has been let go of.
func (j *job) record(event task.Event) {
	event.Text = j.Mask(event.Text)
	j.keep(event)
}

// keep stores an event, or only shows it if another process has taken the task.
func (j *job) keep(event task.Event) {
	if j.lease.Log(event) != nil {
		j.Watch(event)
	}
}

// journal returns what is to see a task's events: Watch, and the log file if there is one.
func (j *job) journal() func(task.Event) {
	file, id := j.loaded.Logging.File, j.task.ID
	if file == "" {
		return j.Watch
	}
	file = j.absolute(file)
	write := func(line string) error {
		log, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		_, err = log.WriteString(line)
		return errors.Join(err, log.Close())
	}
	err := os.MkdirAll(filepath.Dir(file), 0o755)
	if err == nil {
		err = write("")
	}
	if err != nil {
		j.notify("nothing is logged to a file: " + err.Error())
		return j.Watch
	}
	return func(event task.Event) {
		if j.Watch(event); event.Text != "" {
			_ = write(fmt.Sprintf("%s %s %s %q\n", time.Now().Format(time.RFC3339), strings.TrimSpace(id+" "+task.Printable(event.Step)), event.Kind, event.Text)) // The store has it too.
		}
	}
}
