package cli

import (
	"cmp"
	"context"
	"net"
	"time"

	"github.com/spf13/cobra"

	"temper/internal/config"
	"temper/internal/server"
)

// serving is what the flags of serve say.
type serving struct {
	working
	host, port string
}

func (c *cli) serve() *cobra.Command {
	var s serving
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App: label an issue, get a verified pull request",
		Long: `Run the GitHub App: label an issue, get a verified pull request.

It needs APP_ID, PRIVATE_KEY_PATH, WEBHOOK_SECRET and ALLOWED_ACCOUNTS, which temper app create
writes to a file. The flags for the agent, its limits and its sandbox hold for every job.`,
		Example: `  temper serve --env-file temper.env
  temper serve --env-file temper.env --workers 6 --budget 5`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.runServer(cmd.Context(), s) },
	}
	flags := cmd.Flags()
	flags.StringVar(&s.host, "host", "", "listen on this `address` (default all)")
	flags.StringVarP(&s.port, "port", "p", "", "listen on this `port` (default $PORT, else 4567)")
	c.addWorking(flags, &s.working)
	return cmd
}

func (c *cli) runServer(ctx context.Context, s serving) error {
	log, err := c.beginServing(s.working)
	if err != nil {
		return err
	}
	if _, err := config.ReadBot(c.app.Env, true); err != nil {
		return err
	}
	served := &server.Server{App: c.app, Log: log, Drain: time.Duration(s.drain), Address: net.JoinHostPort(s.host, cmp.Or(s.port, c.app.Env["PORT"], "4567"))}
	if served.Queue, served.Bot, err = c.openQueue(ctx, s.working, log); err != nil {
		return err
	}
	return served.Run(ctx)
}
