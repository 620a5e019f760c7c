package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/task"
)

func (c *cli) watch() *cobra.Command {
	w := coding.Watching{Debounce: 500 * time.Millisecond}
	var clearScreen bool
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
			if w.Goal = strings.Join(args, " "); strings.TrimSpace(w.Goal) == "" && w.Spec == "" && len(w.Checks) == 0 {
				return task.Invalid("say what to do after a change: with a goal, --spec or --check", `temper watch --check "make test"`)
			}
			if c.dryRun {
				u, err := c.peek(cmd.Context())
				if err != nil {
					return err
				}
				return shown(c, previewDocument)(coding.PreviewWatch(cmd.Context(), u, w))
			}
			w.Outputs = []string{c.output.file, "/dev/stdout", "/dev/stderr"}
			w.Begin = func() {
				if clearScreen && isTerminal(c.Err) {
					fmt.Fprint(c.Err, ansi.CursorHomePosition+ansi.EraseEntireScreen)
				}
				c.progress.reopen()
			}
			w.End = func(r *record.Receipt) error {
				if c.progress.close(); r == nil {
					return nil
				}
				return c.conclude(*r, nil)
			}
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			err = coding.WatchFiles(cmd.Context(), u, w)
			ending, ended := errors.AsType[task.Ending](err)
			if !ended {
				return err
			}
			// Stopping a watch is how it is meant to end.
			if c.exit = exitOK; ending.Status == task.BudgetExceeded {
				c.complain(ending.Reason, ending.Try)
				c.exit = exitNotDone
			}
			return nil
		},
	}
	flags := cmd.Flags()
	c.addWork(flags, &w.Request)
	flags.Lookup("auto-pr").Hidden, flags.Lookup("no-auto-merge").Hidden = true, true
	flags.Lookup("budget").Usage = "spend at most this many `dollars` on each task (default 1, and no limit on a subscription)"
	flags.Lookup("max-iterations").Usage = "give the agent at most this `number` of turns in each task (default 30)"
	flags.Lookup("check").Usage = "a `command` that must pass, and that spares the agent while it does; repeat for more"
	flags.Func("total-budget", "stop once all tasks have spent this many `dollars` (default 20, and no limit on a subscription)", dollarsInto(&w.TotalBudgetUSD))
	flags.StringVarP(&w.Spec, "spec", "s", "", "take the goal from this Markdown `file`, read anew each time")
	flags.StringArrayVarP(&w.Patterns, "pattern", "p", nil, "react only to files that match this `glob`; repeat for more (default all)")
	flags.StringArrayVarP(&w.Ignore, "ignore", "i", nil, "do not react to files that match this `glob`, besides those that git ignores")
	flags.StringVarP(&w.Dir, "dir", "d", ".", "the `folder` to watch")
	flags.Func("debounce", "wait until nothing has changed for this many `milliseconds` (default 500)", func(text string) (err error) {
		if w.Debounce, err = parseMilliseconds(text); err != nil || w.Debounce < 0 {
			return errors.New("it must be a number of milliseconds, or a time such as 2s")
		}
		return nil
	})
	flags.BoolVar(&clearScreen, "clear", false, "clear the screen before each task")
	flags.BoolVar(&w.RunInitial, "run-initial", false, "run once at the start, too")
	flags.BoolVar(&w.Flat, "no-recursive", false, "leave out the folders within the watched one")
	return cmd
}
