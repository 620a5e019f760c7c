package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/config"
	"temper/internal/host"
	"temper/internal/task"
)

func (c *cli) host() *cobra.Command {
	return group("host", "Run the GitHub App on a server, over SSH", c.hostConfig(), c.hostInstall(), c.hostDeploy(), c.hostLogs(),
		c.onHost(&cobra.Command{Use: "status", Short: "Show the service's state, version and jobs", Args: cobra.NoArgs},
			func(ctx context.Context, h host.Host, _ []string) error { return c.showService(h.Status(ctx)) }),
		c.onHost(&cobra.Command{
			Use: "ssh [-- COMMAND]", Short: "Open a shell on the server, or run a command there",
			Annotations: map[string]string{noResult: "text"},
		},
			func(ctx context.Context, h host.Host, command []string) (err error) {
				c.exit, err = h.Shell(ctx, command, c.In, c.Out, c.Err)
				return err
			}),
	)
}

// onHost completes a command that works on the host.
func (c *cli) onHost(cmd *cobra.Command, run func(ctx context.Context, h host.Host, args []string) error) *cobra.Command {
	destination := cmd.Flags().String("host", "", "use this `destination` in place of the one from temper host config")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h, err := admin.StoredHost(c.caller, *destination)
		if err != nil {
			return err
		}
		return run(cmd.Context(), h, args)
	}
	return cmd
}

func (c *cli) hostConfig() *cobra.Command {
	show := shown(c, func(h admin.Hosting) document { return document{raw: block{body: h.Host}} })
	return &cobra.Command{
		Use: "config [DESTINATION]", Short: "Say where the server is, or show that", Args: cobra.MaximumNArgs(2),
		Example: "  temper host config root@bot.example.com\n  temper host config ssh://admin@bot.example.com:2222",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 && strings.EqualFold(args[0], "vps_host") { // As Doobee takes it.
				args = args[1:]
			}
			if len(args) > 0 {
				return show(admin.SetHost(c.caller, strings.Join(args, " ")))
			}
			h, err := admin.StoredHost(c.caller, "")
			return show(admin.Hosting{Host: h.Destination}, err)
		},
	}
}

func (c *cli) hostInstall() *cobra.Command {
	cmd := &cobra.Command{Use: "install", Short: "Set up the service's user, its unit, git, bubblewrap and Claude Code", Args: cobra.NoArgs}
	envFile := cmd.Flags().String("env-file", "", "send the variables in this `file`, and the App's key that they name")
	return c.onHost(cmd, func(ctx context.Context, h host.Host, _ []string) error {
		return shown(c, func(h admin.Hosting) document {
			d := document{title: "Temper is installed on " + h.Host, colour: green}
			d.add("Next", h.Steps...)
			return d
		})(admin.InstallOn(ctx, h, *envFile))
	})
}

func (c *cli) hostDeploy() *cobra.Command {
	cmd := &cobra.Command{Use: "deploy", Short: "Put this binary into service, and go back if it is not healthy", Args: cobra.NoArgs}
	binary, patience := cmd.Flags().String("binary", "", "send this `file` in place of the running binary"), config.Duration(time.Minute)
	cmd.Flags().Var(&patience, "wait", "give the server this much `time` to become healthy")
	return c.onHost(cmd, func(ctx context.Context, h host.Host, _ []string) error {
		return c.showService(admin.DeployTo(ctx, h, *binary, time.Duration(patience)))
	})
}

func (c *cli) showService(s host.Status, err error) error {
	d := document{title: "Temper is not healthy on " + s.Host, colour: red}
	d.add("Service", strings.TrimSuffix(s.State+" since "+s.Since, " since "))
	if c.exit = exitError; s.Healthy {
		c.exit, d.title, d.colour = exitOK, "Temper is healthy on "+s.Host, green
		d.add("Version", s.Version)
		d.add("Jobs", fmt.Sprintf("%d running, %d waiting", s.Active, s.Pending))
	}
	return shown(c, func(host.Status) document { return d })(s, err)
}

func (c *cli) hostLogs() *cobra.Command {
	cmd := &cobra.Command{Use: "logs", Short: "Follow the service's log", Args: cobra.NoArgs}
	var last int
	cmd.Flags().FuncP("lines", "n", "show only this `number` of the last lines, and do not follow", countInto(&last))
	return c.onHost(cmd, func(ctx context.Context, h host.Host, _ []string) error {
		if last > 0 {
			lines := []string{}
			err := h.Logs(ctx, last, false, func(line string) { lines = append(lines, c.mask(line)) })
			return shown(c, func(lines []string) document { return document{raw: block{body: strings.Join(lines, "\n")}} })(lines, err)
		} else if c.output.file != "" || c.output.format != "text" {
			return task.Invalid("a log that is followed is text on standard output", "-n 100")
		}
		return h.Logs(ctx, 20, true, func(line string) { fmt.Fprintln(c.Out, task.Printable(c.mask(line))) })
	})
}
