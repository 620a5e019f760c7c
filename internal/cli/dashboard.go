package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/app/tasks"
	"temper/internal/task"
	"temper/internal/tui"
)

const defaultRefresh = 500 * time.Millisecond

func (c *cli) dashboard() *cobra.Command {
	options := tui.Options{Refresh: defaultRefresh}
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "See what needs you, what is live and what it costs, and steer it",
		Long: `See what needs you, what is live and what it costs, and steer it.

It shows this project's tasks, whichever process started them. Leaving it stops none. Press ? for the keys.`,
		Example:     "  temper dashboard\n  temper dashboard --active-only --refresh 1000",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{noResult: "text"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := c.needTerminal(); err != nil {
				return err
			}
			return c.showDashboard(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.FuncP("refresh", "r", "look for news this often, in `milliseconds` or as a time such as 2s (default 500)", func(text string) (err error) {
		if options.Refresh, err = parseMilliseconds(text); err != nil || options.Refresh < 10*time.Millisecond {
			return errors.New("it must be 10 milliseconds or more")
		}
		return nil
	})
	flags.BoolVar(&options.ActiveOnly, "active-only", false, "list only the tasks that are live")
	flags.BoolVarP(&options.AllProjects, "all", "a", false, "list the tasks of every project")
	return cmd
}

func (c *cli) needTerminal() error {
	if !isTerminal(c.In) || !isTerminal(c.Out) || c.caller.Env["TERM"] == "dumb" {
		return task.Invalid("the dashboard needs a terminal", "temper list, or temper logs -f ID")
	}
	return nil
}

func (c *cli) showDashboard(ctx context.Context, options tui.Options) error {
	c.progress.close()
	options.In, options.Out, options.Colour = c.In, c.Out, bool(c.styled(c.Out))
	options.Describe = func(r record.Receipt) string { return showDocument(r).text(true, false) }
	p, err := c.project(ctx)
	if err != nil {
		return err
	}
	return tui.Run(ctx, p, options)
}

// runWatched starts a task in the background and opens the dashboard on it. Afterwards it reports the task as it then stands.
func (c *cli) runWatched(ctx context.Context, request coding.Request) error {
	if err := c.needTerminal(); err != nil {
		return err
	}
	r, err := within(ctx, c.open, func(u *scope.User) (record.Receipt, error) { return tasks.Detach(ctx, u, request) })
	if err != nil {
		return err
	}
	failure := c.showDashboard(ctx, tui.Options{Refresh: defaultRefresh, Watch: r.TaskID})
	return errors.Join(failure, c.dispatched(record.Show(context.WithoutCancel(ctx), c.user, r.TaskID)))
}
