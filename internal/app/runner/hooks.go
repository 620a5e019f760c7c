package runner

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/engine"
	"temper/internal/hook"
	"temper/internal/notify"
	"temper/internal/proc"
	"temper/internal/task"
)

// hookVariable is set for a hook, so a task that a hook starts can tell that it must run none.
const hookVariable = "TEMPER_HOOK_TYPE"

// hookCommands returns the commands that will run.
func hookCommands(p *scope.Project) map[hook.Point]string {
	if p.Notify.NoHooks || p.Env[hookVariable] != "" {
		return nil
	}
	return p.Settings.Hooks.Commands()
}

// DescribeHooks names the hooks that would run, and the hosts that would be notified.
func DescribeHooks(p *scope.Project) (hooks, hosts []string) {
	for point, command := range hookCommands(p) {
		hooks = append(hooks, string(point)+": "+p.Mask(command))
	}
	for _, target := range p.Targets {
		hosts = append(hosts, target.Host())
	}
	slices.Sort(hooks)
	return hooks, hosts
}

// Pins has, by a hook's command, the fingerprint of its scripts from before any agent worked. A hook runs outside
// the sandbox, so an agent that could rewrite its script would be outside too.
type Pins map[string]string

// Add notes how the scripts of the project's hooks are now, unless they have been noted before.
func (pins Pins) Add(p *scope.Project) {
	for _, command := range hookCommands(p) {
		if _, known := pins[command]; !known {
			pins[command] = fingerprint(p, command)
		}
	}
}

// fingerprint identifies the project's scripts that a hook names, be it from its folder or by their whole paths.
func fingerprint(p *scope.Project, command string) string {
	return config.Fingerprint(p.OpenFile, p.Settings.Home, command) +
		config.Fingerprint(p.OpenFile, ".", strings.ReplaceAll(command, p.Checkout.Root+"/", ""))
}

// A notifier tells the outside of one task: it runs the hooks, and posts the notifications.
type notifier struct {
	held  *Held
	hooks map[hook.Point]string
	pins  Pins
}

// WithHooks has work done between the hooks and notifications for its start and its end. work is told if a hook
// refuses it. The lease is given up before the last hooks run, so that those can merge or resume the task.
func (h *Held) WithHooks(
	ctx context.Context, work func(refusal error) (record.Receipt, error),
) (record.Receipt, error) {
	n := &notifier{held: h, hooks: hookCommands(h.Scope), pins: h.options.Pins}
	if n.pins == nil {
		n.pins = Pins{}
	}
	n.pins.Add(h.Scope)
	h.notifier = n
	n.post(notify.Started, h.Task)

	refusal := n.runHook(ctx, hook.PreRun, h, h.Task)
	if refusal != nil && ctx.Err() == nil {
		try := cmp.Or(task.Explain(refusal).Try, "mend that and use temper resume, or leave hooks out with --no-hooks")
		refusal = &task.Problem{Cause: refusal.Error(), Try: try}
	}
	receipt, err := work(refusal)
	if len(n.hooks)+len(h.Scope.Targets) == 0 {
		return receipt, err
	}

	h.Lease.Release()
	ended := *h.Task
	if err != nil {
		ended.Ending = engine.EndingOf(err)
	}
	n.post(notify.EventOf(ended.Status), &ended)
	ctx = context.WithoutCancel(ctx)
	if ended.Status == task.Errored {
		n.runOptionalHook(ctx, hook.OnError, h, &ended)
	} else if ended.Status.Done() {
		n.runOptionalHook(ctx, hook.OnComplete, h, &ended)
	}
	n.runOptionalHook(ctx, hook.PostRun, h, &ended)
	return receipt, err
}

// afterIteration runs the hook for an iteration of the task, which may be a step. A worker runs no hooks.
func (h *Held) afterIteration(ctx context.Context) {
	if h.notifier != nil {
		h.notifier.runOptionalHook(ctx, hook.OnIteration, h, h.Task)
	}
}

// runOptionalHook runs a hook whose failure changes nothing.
func (n *notifier) runOptionalHook(ctx context.Context, point hook.Point, h *Held, t *task.Task) {
	err := n.runHook(ctx, point, h, t)
	if err == nil || ctx.Err() != nil {
		return
	}
	problem := task.Explain(err)
	if problem.Try != "" {
		problem.Cause += "; try: " + problem.Try
	}
	h.logLate(task.Event{Kind: task.EventNotice, Text: problem.Cause})
}

// runHook runs the hook for a point, if there is one. It is told of t, and what it prints goes into the log of h.
func (n *notifier) runHook(ctx context.Context, point hook.Point, h *Held, t *task.Task) error {
	command, p := n.hooks[point], h.Scope
	if command == "" {
		return nil
	}
	if fingerprint(p, command) != n.pins[command] {
		return fmt.Errorf("the %s hook was not run, because its script has changed since Temper started", point)
	}
	if around := n.held.options.AroundHook; around != nil {
		defer around(ctx)()
	}
	env := p.TaskEnv(t.Spec).With(p.Env.Only("TEMPER_HOME")).With(p.Passed(p.Settings.Hooks.Env...))
	output, err := hook.Hook{
		Command: command, Dir: hookDir(p), Timeout: time.Duration(p.Settings.Hooks.Timeout),
		Env: env.With(config.WithLegacyNames(h.hookVariables(point, command, t))),
	}.Run(ctx)
	h.logLate(task.Event{Kind: task.EventHook, Text: strings.TrimSuffix(string(point)+": "+output, ": ")})
	if err == nil {
		return nil
	}
	if masked := p.Mask(output); masked != "" {
		lastLine := masked[strings.LastIndexByte(masked, '\n')+1:]
		return fmt.Errorf("the %s hook failed: %w (%s)", point, err, task.Headline(lastLine, 200))
	}
	return fmt.Errorf("the %s hook failed: %w", point, err)
}

func hookDir(p *scope.Project) string { return filepath.Join(p.Checkout.Root, p.Settings.Home) }

// hookVariables returns what a hook is told.
func (h *Held) hookVariables(point hook.Point, command string, t *task.Task) proc.Env {
	const longestPrompt, longestReason = 1000, 4000
	r := record.ReceiptOf(h.Scope.User, t)
	if point == hook.PreRun {
		r.Status, r.Reason, r.Error = "starting", "", ""
	}
	if v := t.Verdict(); point == hook.OnIteration && v != nil {
		r.Verified, r.Reason = v.Verified(), h.Scope.Mask(v.Reason)
	}
	if t.Step == nil {
		r.Name = ""
	}
	text := func(value string, limit int) string { return task.Clip(task.Printable(value), limit) }
	return proc.Env{
		hookVariable:              string(point),
		"TEMPER_HOOK_COMMAND":     command,
		"TEMPER_WORKING_DIR":      hookDir(h.Scope),
		"TEMPER_TASK_ID":          r.TaskID,
		"TEMPER_PROMPT":           text(r.Prompt, longestPrompt),
		"TEMPER_MODEL":            r.Model,
		"TEMPER_ITERATION":        strconv.Itoa(h.iterationsOf(t)),
		"TEMPER_TOTAL_ITERATIONS": strconv.Itoa(r.MaxIterations),
		"TEMPER_COST_USD":         fmt.Sprintf("%.4f", r.CostUSD),
		"TEMPER_STATUS":           string(r.Status),
		"TEMPER_VERIFIED":         strconv.FormatBool(r.Verified),
		"TEMPER_PROOF":            string(r.Proof),
		"TEMPER_REASON":           text(r.Reason, longestReason),
		"TEMPER_ERROR":            text(r.Error, longestReason),
		"TEMPER_BRANCH":           r.Branch,
		"TEMPER_PULL_REQUEST":     r.PullRequest,
		"TEMPER_RUN_ID":           r.RunID,
		"TEMPER_STEP":             text(r.Name, longestPrompt),
	}
}

// iterationsOf counts a task's iterations, and for a run those of its steps.
func (h *Held) iterationsOf(t *task.Task) int {
	count := len(t.Iterations)
	for _, step := range h.steps {
		count += len(step.Iterations)
	}
	return count
}

// post sends an event to all that want it, without waiting.
func (n *notifier) post(event notify.Event, t *task.Task) {
	h, p := n.held, n.held.Scope
	if len(p.Targets) == 0 || !p.Settings.Notifications.Wants(event) {
		return
	}
	r := record.ReceiptOf(p.User, t)
	m := notify.Message{
		Event: event, TaskID: r.TaskID, Status: r.Status, Verified: r.Verified, Proof: r.Proof, Reason: r.Reason,
		Prompt: r.Prompt, Model: cmp.Or(r.Model, r.Agent), Iterations: h.iterationsOf(t),
		CostUSD: r.CostUSD, CostBasis: r.CostBasis, DurationMS: r.DurationMS, Branch: r.Branch,
		PullRequest: r.PullRequest,
		Timestamp:   time.Now().UTC().Truncate(time.Second),
		Metadata:    notify.Metadata{Project: filepath.Base(p.Checkout.Root)},
	}
	switch event {
	case notify.Started:
		m.Status, m.Reason = task.Running, ""
	case notify.Error:
		m.Error = &r.Reason
	}
	for _, target := range p.Targets {
		p.Outbox.Post(target, m, func(err error) { h.logLate(task.Event{Kind: task.EventNotice, Text: err.Error()}) })
	}
}
