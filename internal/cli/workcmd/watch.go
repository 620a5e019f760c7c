package workcmd

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/session"
	"temper/internal/cli/view"
	"temper/internal/task"
)

// Watch returns the command temper watch.
func Watch(con *console.Console, sess *session.Session) *cobra.Command {
	w := coding.Watching{Debounce: 500 * time.Millisecond}
	var clearScreen, dryRun bool
	cmd := &cobra.Command{
		Use:   "watch [GOAL]",
		Short: "Run a task each time that files change, and write its work into them",
		Long: `Run a task each time that files change, and write its work into them.

The agent is told what changed. Its work reaches your files once the checks pass, and never
overwrites what you have edited meanwhile. With --check, no agent is called while that passes.`,
		Example: `  temper watch --check "go test ./..."
  temper watch "keep the docs in step with the code" -p "src/**/*.go"
  temper watch --spec task.md --run-initial --total-budget 5`,
		RunE: func(cmd *cobra.Command, args []string) error {
			w.Goal = strings.Join(args, " ")
			if strings.TrimSpace(w.Goal) == "" && w.Spec == "" && len(w.Checks) == 0 {
				return task.Invalid("say what to do after a change: with a goal, --spec or --check",
					`temper watch --check "make test"`)
			}
			if dryRun {
				u, err := sess.Peek(cmd.Context())
				if err != nil {
					return err
				}
				return console.Show(con, previewDocument)(coding.PreviewWatch(cmd.Context(), u, w))
			}
			w.Outputs = []string{con.Output.File, "/dev/stdout", "/dev/stderr"}
			w.Begin = func() {
				if clearScreen && console.IsTerminal(con.Err) {
					fmt.Fprint(con.Err, ansi.CursorHomePosition+ansi.EraseEntireScreen)
				}
				con.Progress.Reopen()
			}
			w.End = func(r *record.Receipt) error {
				con.Progress.Close()
				if r == nil {
					return nil
				}
				return view.Conclude(con, *r)
			}
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			err = coding.WatchFiles(cmd.Context(), u, w)
			ending, ended := errors.AsType[task.Ending](err)
			if !ended {
				return err
			}
			// Stopping a watch is how it is meant to end.
			con.Exit = exit.OK
			if ending.Status == task.BudgetExceeded {
				con.Complain(ending.Reason, ending.Try)
				con.Exit = exit.NotDone
			}
			return nil
		},
	}
	flags := cmd.Flags()
	cmdflag.AddWork(flags, &sess.Caller, &w.Request)
	addDryRun(flags, &dryRun)
	flags.Lookup("auto-pr").Hidden, flags.Lookup("no-auto-merge").Hidden = true, true
	flags.Lookup("budget").Usage = "spend at most this many `dollars` on each task " +
		"(default 1, and no limit on a subscription)"
	flags.Lookup("max-iterations").Usage = "give the agent at most this `number` of turns in each task (default 30)"
	flags.Lookup("check").Usage = "a `command` that must pass, and that spares the agent while it does; repeat for more"
	flags.Func("total-budget",
		"stop once all tasks have spent this many `dollars` (default 20, and no limit on a subscription)",
		cmdflag.DollarsInto(&w.TotalBudgetUSD))
	flags.StringVarP(&w.Spec, "spec", "s", "", "take the goal from this Markdown `file`, read anew each time")
	flags.StringArrayVarP(&w.Patterns, "pattern", "p", nil,
		"react only to files that match this `glob`; repeat for more (default all)")
	flags.StringArrayVarP(&w.Ignore, "ignore", "i", nil,
		"do not react to files that match this `glob`, besides those that git ignores")
	flags.StringVarP(&w.Dir, "dir", "d", ".", "the `folder` to watch")
	flags.Func("debounce", "wait until nothing has changed for this many `milliseconds` (default 500)",
		func(text string) (err error) {
			w.Debounce, err = cmdflag.ParseMilliseconds(text)
			if err != nil || w.Debounce < 0 {
				return errors.New("it must be a number of milliseconds, or a time such as 2s")
			}
			return nil
		})
	flags.BoolVar(&clearScreen, "clear", false, "clear the screen before each task")
	flags.BoolVar(&w.RunInitial, "run-initial", false, "run once at the start, too")
	flags.BoolVar(&w.Flat, "no-recursive", false, "leave out the folders within the watched one")
	return cmd
}
