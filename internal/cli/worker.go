package cli

import (
	"context"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/app/coding"
	"temper/internal/app/scope"
	"temper/internal/bot"
	"temper/internal/config"
	"temper/internal/queue"
	"temper/internal/task"
	"temper/internal/version"
)

// working is what flags say to a process that does the queue's jobs.
type working struct {
	work       coding.Request
	envFile    string
	workers    int
	drain      config.Duration
	unconfined bool
}

// onlyForApp is why a flag is refused where there is no GitHub App.
const onlyForApp = "is for the jobs of a GitHub App, and none is set up (--env-file can name its variables)"

func (c *cli) addWorking(flags *pflag.FlagSet, w *working) {
	w.workers, w.drain = 3, config.Duration(20*time.Second)
	flags.StringVar(&w.envFile, "env-file", "", "take variables from this `file` too")
	flags.FuncP("workers", "w", "do at most this `number` of tasks at once, and as many jobs from GitHub (default 3)", countInto(&w.workers))
	flags.Var(&w.drain, "drain", "once stopped, give running jobs this much `time` before they are put back")
	flags.BoolVar(&w.unconfined, "no-sandbox", false, "let repositories' code run with all that this user has")
	c.addWorkBut(flags, &w.work, "readonly", "dry-run", "auto-pr", "no-auto-merge")
}

func (c *cli) worker() *cobra.Command {
	var w working
	var forApp []string
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Do the tasks that were started with --queue, and the GitHub App's jobs",
		Long: `Do the tasks that were started with --queue, and the GitHub App's jobs.

With TEMPER_DATABASE_URL, workers on many machines share one PostgreSQL database. The flags for
the sandbox hold for all work. The others need a GitHub App, as a queued task brings its own.`,
		Example:     "  TEMPER_DATABASE_URL=postgres://temper@db/temper temper worker --workers 4",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{noResult: "text json"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			log, err := c.beginServing(w)
			if err != nil {
				return err
			}
			if !config.HasApp(c.caller.Env) {
				if err := refuseFlags(cmd.Flags(), onlyForApp+"; a queued task brings its own", forApp...); err != nil {
					return err
				}
			}
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			q, _, err := c.openQueue(cmd.Context(), u, w, log)
			if err != nil {
				return err
			}
			log.Info("working", "workers", w.workers, "version", version.Current())
			defer c.keepHouse(cmd.Context(), log)()
			return q.Run(cmd.Context(), time.Duration(w.drain))
		},
	}
	c.addWorking(cmd.Flags(), &w)
	confining := pflag.NewFlagSet("", pflag.ContinueOnError)
	addConfining(confining, new(coding.SandboxOptions))
	forApp = flagsBut(cmd.Flags(), append(flagsBut(confining), "env-file", "workers", "drain", "no-sandbox")...)
	return cmd
}

// beginServing readies a process that runs until it is stopped, and returns its log: lines on standard error, as JSON with --format json.
func (c *cli) beginServing(w working) (log *slog.Logger, err error) {
	options := &slog.HandlerOptions{Level: map[detail]slog.Level{silent: slog.LevelWarn, verbose: slog.LevelDebug, everything: slog.LevelDebug}[c.detail()]}
	if log = slog.New(slog.NewTextHandler(c.Err, options)); c.output.format == "json" {
		log = slog.New(slog.NewJSONHandler(c.Err, options))
	}
	c.caller.Ask, c.caller.Event = nil, func(event task.Event) { log.Info(event.Text) }
	if outliveReaders(); w.envFile != "" {
		c.caller, err = c.caller.WithEnvFile(w.envFile)
	}
	return log, err
}

// openQueue returns a queue that does tasks, and the jobs of the GitHub App if there is one.
func (c *cli) openQueue(ctx context.Context, u *scope.User, w working, log *slog.Logger) (_ *queue.Queue, b *bot.Bot, _ error) {
	hasApp := config.HasApp(u.Env)
	settings, err := config.ReadBot(u.Env, hasApp)
	if err != nil {
		return nil, nil, err
	}
	// The queue's work is other people's, so it gets a scope of its own.
	u, err = u.For(ctx, u.Unattended(u.Event))
	if err != nil {
		return nil, nil, err
	}
	u, work, err := coding.ForUntrusted(ctx, u, w.work, w.unconfined)
	if err != nil {
		return nil, nil, err
	}
	var handlers []queue.Handler
	if hasApp {
		b, err = bot.New(ctx, u, settings, work, log)
		if err != nil {
			return nil, nil, err
		}
		// The bot's scope hides its key and its clones, which no queued task may see either.
		u, _ = b.Terms()
		handlers = b.Handlers(w.workers)
	}
	handlers = append(handlers, coding.TaskHandler(u, w.workers, work.SandboxOptions, log))
	q, err := queue.Open(ctx, u.Store, log, handlers...)
	if hasApp {
		b.Use(q)
	}
	return q, b, err
}
