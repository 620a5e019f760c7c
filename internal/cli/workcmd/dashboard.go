package workcmd

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/tasks"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/session"
	"temper/internal/cli/view"
	"temper/internal/task"
	"temper/internal/tui"
)

const defaultRefresh = 500 * time.Millisecond

// Dashboard returns the command temper dashboard.
func Dashboard(con *console.Console, sess *session.Session) *cobra.Command {
	options := tui.Options{Refresh: defaultRefresh}
	cmd := &cobra.Command{
		Use:   "dashboard",
		Short: "See what needs you, what is live and what it costs, and steer it",
		Long: `See what needs you, what is live and what it costs, and steer it.

It shows this project's tasks, whichever process started them. Leaving it stops none. Press ? for the keys.`,
		Example:     "  temper dashboard\n  temper dashboard --active-only --refresh 1000",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{console.NoResult: "text"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := needTerminal(con); err != nil {
				return err
			}
			return showDashboard(cmd.Context(), con, sess, options)
		},
	}
	flags := cmd.Flags()
	flags.FuncP("refresh", "r", "look for news this often, in `milliseconds` or as a time such as 2s (default 500)",
		func(text string) (err error) {
			options.Refresh, err = cmdflag.ParseMilliseconds(text)
			if err != nil || options.Refresh < 10*time.Millisecond {
				return errors.New("it must be 10 milliseconds or more")
			}
			return nil
		})
	flags.BoolVar(&options.ActiveOnly, "active-only", false, "list only the tasks that are live")
	flags.BoolVarP(&options.AllProjects, "all", "a", false, "list the tasks of every project")
	return cmd
}

func needTerminal(con *console.Console) error {
	if !console.IsTerminal(con.In) || !con.TakesEscapes(con.Out) {
		return task.Invalid("the dashboard needs a terminal", "temper list, or temper logs -f ID")
	}
	return nil
}

func showDashboard(ctx context.Context, con *console.Console, sess *session.Session, options tui.Options) error {
	con.Progress.Close()
	options.In, options.Out, options.Colour = con.In, con.Out, bool(con.Painter(con.Out))
	options.Describe = func(r record.Receipt) string { return view.ReceiptInFull(r).Text(true, false) }
	p, err := sess.Project(ctx)
	if err != nil {
		return err
	}
	return tui.Run(ctx, p, options)
}

// runWatched starts a task in the background and opens the dashboard on it.
// Afterwards it reports the task as it then stands.
func runWatched(ctx context.Context, con *console.Console, sess *session.Session, request coding.Request) error {
	if err := needTerminal(con); err != nil {
		return err
	}
	u, err := sess.Open(ctx)
	if err != nil {
		return err
	}
	r, err := tasks.Detach(ctx, u, request)
	if err != nil {
		return err
	}
	failure := showDashboard(ctx, con, sess, tui.Options{Refresh: defaultRefresh, Watch: r.TaskID})
	r, err = record.Show(context.WithoutCancel(ctx), u, r.TaskID)
	if err != nil {
		return errors.Join(failure, err)
	}
	return errors.Join(failure, reportDetached(con, r))
}
