package servecmd

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/config"
	"temper/internal/host"
	"temper/internal/style"
	"temper/internal/task"
)

// Host returns the command temper host.
func Host(con *console.Console, sess *session.Session) *cobra.Command {
	return cmdflag.Group("host", "Run the GitHub App on a server, over SSH", hostConfig(con, sess),
		hostInstall(con, sess), hostDeploy(con, sess), hostLogs(con, sess),
		onHost(sess, &cobra.Command{
			Use: "status", Short: "Show the service's state, version and jobs", Args: cobra.NoArgs,
		}, func(ctx context.Context, h host.Host, _ []string) error {
			status, err := h.Status(ctx)
			if err != nil {
				return err
			}
			return showService(con, status)
		}),
		onHost(sess, &cobra.Command{
			Use: "ssh [-- COMMAND]", Short: "Open a shell on the server, or run a command there",
			Annotations: map[string]string{console.NoResult: "text"},
		}, func(ctx context.Context, h host.Host, command []string) (err error) {
			con.Exit, err = h.Shell(ctx, command, con.In, con.Out, con.Err)
			return err
		}),
	)
}

// onHost completes a command that works on the host.
func onHost(
	sess *session.Session, cmd *cobra.Command, run func(ctx context.Context, h host.Host, args []string) error,
) *cobra.Command {
	destination := cmd.Flags().String("host", "", "use this `destination` in place of the one from temper host config")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h, err := admin.StoredHost(sess.Caller, *destination)
		if err != nil {
			return err
		}
		return run(cmd.Context(), h, args)
	}
	return cmd
}

func hostConfig(con *console.Console, sess *session.Session) *cobra.Command {
	show := console.Show(con, func(h admin.Hosting) layout.Document { return layout.Raw(h.Host) })
	return &cobra.Command{
		Use: "config [DESTINATION]", Short: "Say where the server is, or show that", Args: cobra.MaximumNArgs(2),
		Example: "  temper host config root@bot.example.com\n  temper host config ssh://admin@bot.example.com:2222",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 && strings.EqualFold(args[0], "vps_host") { // As Doobee takes it.
				args = args[1:]
			}
			if len(args) > 0 {
				return show(admin.SetHost(sess.Caller, strings.Join(args, " ")))
			}
			h, err := admin.StoredHost(sess.Caller, "")
			return show(admin.Hosting{Host: h.Destination}, err)
		},
	}
}

func hostInstall(con *console.Console, sess *session.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Set up the service's user, its unit, git, bubblewrap and Claude Code",
		Args:  cobra.NoArgs,
	}
	envFile := cmd.Flags().String("env-file", "", "send the variables in this `file`, and the App's key that they name")
	return onHost(sess, cmd, func(ctx context.Context, h host.Host, _ []string) error {
		return console.Show(con, func(h admin.Hosting) layout.Document {
			d := layout.Document{Title: "Temper is installed on " + h.Host, Style: style.Good}
			d.Add("Next", h.Steps...)
			return d
		})(admin.InstallOn(ctx, h, *envFile))
	})
}

func hostDeploy(con *console.Console, sess *session.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use: "deploy", Short: "Put this binary into service, and go back if it is not healthy", Args: cobra.NoArgs,
	}
	binary := cmd.Flags().String("binary", "", "send this `file` in place of the running binary")
	patience := config.Duration(time.Minute)
	cmd.Flags().Var(&patience, "wait", "give the server this much `time` to become healthy")
	return onHost(sess, cmd, func(ctx context.Context, h host.Host, _ []string) error {
		status, err := admin.DeployTo(ctx, h, *binary, time.Duration(patience))
		if err != nil {
			return err
		}
		return showService(con, status)
	})
}

func showService(con *console.Console, s host.Status) error {
	d := layout.Document{Title: "Temper is not healthy on " + s.Host, Style: style.Bad}
	d.Add("Service", strings.TrimSuffix(s.State+" since "+s.Since, " since "))
	con.Exit = exit.Error
	if s.Healthy {
		con.Exit, d.Title, d.Style = exit.OK, "Temper is healthy on "+s.Host, style.Good
		d.Add("Version", s.Version)
		d.Add("Jobs", fmt.Sprintf("%d running, %d waiting", s.Active, s.Pending))
	}
	return con.Report(s, d)
}

func hostLogs(con *console.Console, sess *session.Session) *cobra.Command {
	cmd := &cobra.Command{Use: "logs", Short: "Follow the service's log", Args: cobra.NoArgs}
	var last int
	cmd.Flags().FuncP("lines", "n", "show only this `number` of the last lines, and do not follow",
		cmdflag.CountInto(&last))
	return onHost(sess, cmd, func(ctx context.Context, h host.Host, _ []string) error {
		if last > 0 {
			lines := []string{}
			err := h.Logs(ctx, last, false, func(line string) { lines = append(lines, sess.Mask(line)) })
			return console.Show(con, func(lines []string) layout.Document {
				return layout.Raw(strings.Join(lines, "\n"))
			})(lines, err)
		} else if con.Output.File != "" || con.Output.Format != "text" {
			return task.Invalid("a log that is followed is text on standard output", "-n 100")
		}
		return h.Logs(ctx, 20, true, func(line string) { fmt.Fprintln(con.Out, task.Printable(sess.Mask(line))) })
	})
}
