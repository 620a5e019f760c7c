package askcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"temper/internal/app/advise"
	"temper/internal/app/check"
	"temper/internal/app/configs"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/view"
	"temper/internal/lazy"
	"temper/internal/task"
)

func slashHelp() string {
	return `  /agent [NAME]  pin a specialist; with auto or no name, choose one for each message
  /plan GOAL     generate config files for a goal, and show them
  /apply [ID]    write those, once you agree
  /scan          scan the project, and tell the model what was found
  /history       show the conversation
  /clear         forget its messages
  /save [NAME]   name it; every answer is saved anyway
  /exit          leave`
}

var errLeaving = errors.New("the user has left")

func unlessLeaving(err error) error {
	if errors.Is(err, errLeaving) {
		return nil
	}
	return err
}

// slashLine matches a command, and no message that starts with a path such as /etc/hosts.
var slashLine = lazy.Regexp(`(?s)^/([A-Za-z]+)(?:\s+(.*))?$`)

func slashIn(line string) (command, argument string, is bool) {
	found := slashLine().FindStringSubmatch(strings.TrimSpace(line))
	if found == nil {
		return "", "", false
	}
	return strings.ToLower(found[1]), found[2], true
}

func (t *conversation) slash(ctx context.Context, command, argument string) error {
	act, known := map[string]func(context.Context, string) error{
		"agent": t.pin, "plan": t.makePlan, "apply": t.applyPlan, "scan": t.scanProject, "history": t.showHistory,
		"clear": t.forget, "save": t.save,
	}[command]
	switch {
	case command == "exit" || command == "quit":
		return errLeaving
	case command == "help":
		fmt.Fprintln(t.con.Err, slashHelp())
		return nil
	case !known:
		return task.Invalid("there is no command /"+command, "/help; or put a word before it, to send it as a message")
	case argument != "" && (command == "clear" || command == "history"):
		return task.Invalid("/"+command+" takes nothing after it", "")
	}
	if err := t.keep(ctx); err != nil {
		return err
	}
	return act(ctx, argument)
}

func (t *conversation) pin(ctx context.Context, name string) error {
	err := t.update(advise.PinChat(ctx, t.project, t.chat.ID, cmp.Or(name, "auto")))
	t.answering = t.chat.Pinned
	if err == nil {
		t.aside(cmp.Or(t.chat.Pinned, "Whichever specialist fits") + " answers from now on.")
	}
	return err
}

// share shows a result, and lets the model know of it.
func (t *conversation) share(ctx context.Context, data any, d layout.Document) error {
	if err := t.con.Report(data, d); err != nil {
		return err
	}
	return t.update(advise.NoteInChat(ctx, t.project, t.chat.ID, d.Text(false, true)))
}

func (t *conversation) makePlan(ctx context.Context, goal string) error {
	if goal == "" {
		return task.Invalid("/plan needs a goal", "/plan add a CI workflow")
	}
	r, err := configs.Plan(ctx, t.project, configs.Generation{Prompt: goal, Specialist: t.chat.Pinned}, false)
	if err != nil {
		return err
	}
	d := view.Change(r)
	t.plan = r.TaskID
	if r.Status == task.AwaitingApproval {
		d.Add("Next", "or here, /apply")
	} else {
		t.con.Exit = exit.OfReceipt(r)
	}
	return t.share(ctx, r, d)
}

func (t *conversation) applyPlan(ctx context.Context, ref string) error {
	r, err := configs.Apply(ctx, t.project, cmp.Or(ref, t.plan, "last"), configs.ApplyOptions{})
	if err != nil {
		return err
	}
	d := view.Change(r)
	t.con.Exit, d.Blocks = exit.OfReceipt(r), nil
	return t.share(ctx, r, d)
}

func (t *conversation) scanProject(ctx context.Context, paths string) error {
	r, err := check.Scan(ctx, t.project, check.ScanRequest{Paths: strings.Fields(paths)})
	if err != nil {
		return err
	}
	t.con.Exit = exit.OfScan(r)
	shared := advise.FixedScan{ScanReport: r}
	return t.share(ctx, shared, view.Scan(shared))
}

func (t *conversation) showHistory(ctx context.Context, _ string) error {
	return console.Show(t.con, transcript)(advise.FindChat(ctx, t.project, t.chat.ID))
}

func (t *conversation) forget(ctx context.Context, _ string) error {
	err := t.update(advise.ClearChat(ctx, t.project, t.chat.ID))
	if err == nil {
		t.aside("The messages are forgotten.")
	}
	return err
}

func (t *conversation) save(ctx context.Context, name string) (err error) {
	if name != "" {
		err = t.update(advise.NameChat(ctx, t.project, t.chat.ID, name))
	}
	if err == nil {
		t.aside("Saved as " + cmp.Or(t.chat.Name, t.chat.ID) + "; --session takes that.")
	}
	return err
}
