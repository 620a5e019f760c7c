package cli

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"time"

	"github.com/spf13/cobra"

	"temper/internal/app"
	"temper/internal/bot"
	"temper/internal/config"
	"temper/internal/server"
	"temper/internal/task"
)

// serving is what the flags of serve say.
type serving struct {
	work                app.Request
	host, port, envFile string
	workers             int
	drain               config.Duration
	unconfined          bool
}

func (c *cli) serve() *cobra.Command {
	s := serving{workers: 3, drain: config.Duration(20 * time.Second)}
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
	flags.StringVar(&s.envFile, "env-file", "", "take variables from this `file` too")
	flags.FuncP("workers", "w", "do at most this `number` of jobs at once (default 3)", countInto(&s.workers))
	flags.Var(&s.drain, "drain", "once stopped, give running jobs this much `time` before they are put back")
	flags.BoolVar(&s.unconfined, "no-sandbox", false, "let repositories' code run with all that this user has")
	c.addWorkBut(flags, &s.work, "readonly", "dry-run")
	return cmd
}

func (c *cli) runServer(ctx context.Context, s serving) (err error) {
	if s.envFile != "" {
		if err := c.app.ReadEnvFile(s.envFile); err != nil {
			return err
		}
	}
	log := c.logger()
	c.app.Ask, c.app.Watch = nil, func(event task.Event) { log.Info(event.Text) }
	settings, err := config.ReadBot(c.app.Env, true)
	if err != nil {
		return err
	}
	if s.work, err = c.app.ForStrangers(ctx, s.work, s.unconfined); err != nil {
		return err
	}
	served := &server.Server{App: c.app, Log: log, Drain: time.Duration(s.drain), Address: net.JoinHostPort(s.host, cmp.Or(s.port, c.app.Env["PORT"], "4567"))}
	if served.Bot, err = bot.New(ctx, c.app, settings, s.work, log); err != nil {
		return err
	}
	if served.Queue, err = c.app.Queue(ctx, log, served.Bot.Handlers(s.workers)...); err != nil {
		return err
	}
	served.Bot.Use(served.Queue)
	outliveReaders()
	return served.Run(ctx)
}

// logger returns the log of a process that runs until it is stopped: lines on standard error, as JSON with --format json.
func (c *cli) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: map[detail]slog.Level{silent: slog.LevelWarn, verbose: slog.LevelDebug, everything: slog.LevelDebug}[c.detail()]}
	if c.output.format == "json" {
		return slog.New(slog.NewJSONHandler(c.Err, options))
	}
	return slog.New(slog.NewTextHandler(c.Err, options))
}
