package workcmd

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/app"
	"temper/internal/app/record"
	"temper/internal/app/tasks"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/cli/view"
	"temper/internal/style"
)

// Detached is the command that a detached process runs.
func Detached(con *console.Console, sess *session.Session) *cobra.Command {
	return &cobra.Command{
		Use: tasks.DetachedCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			exit.IgnoreBrokenPipe()
			return tasks.RunDetached(cmd.Context(), sess.Caller, app.Open, con.In, con.Out)
		},
	}
}

// reportDetached reports a task that another process has begun.
func reportDetached(con *console.Console, r record.Receipt) error {
	if !r.Status.Held() {
		return view.Conclude(con, r)
	}
	d := layout.Document{Title: r.TaskID + " is running in the background", Style: style.Bold}
	d.Add("Follow", "temper logs -f "+r.TaskID)
	d.Add("Result", "temper show "+r.TaskID)
	d.Add("Stop", "temper cancel "+r.TaskID)
	return con.Report(r, d)
}

func addDetach(flags *pflag.FlagSet, detach *bool) {
	flags.BoolVarP(detach, "detach", "d", false, "go on in the background, and print the id at once")
}
